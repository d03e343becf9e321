import { openDrawer } from '../support/drawer'
import { expect, test, windowOf } from '../support/fixtures'

test('always-on is offered once, already ticked, with the first task', async ({
  launch,
  profile,
}) => {
  const { drawer, begin, field, save } = await openDrawer(await windowOf(await launch()))
  await expect(drawer).toContainText('Runs while Zod is open')
  await begin('First')
  await expect(field('Always-on')).toBeChecked()
  await expect(field('Launch at login')).not.toBeChecked()
  await save()
  await expect(drawer).toContainText('Runs with the window open or closed')
  expect(await profile.rows('settings')).toMatchObject([{ alwaysOn: true }])

  await begin('Second')
  await expect(field('Always-on')).toBeHidden()
})
