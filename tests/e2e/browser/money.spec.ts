import { readSettings } from '@core/store/settings'
import { expectAccessible } from '../support/axe'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test('a budget is read as it was meant, or refused, and one with no price warns', async ({
  app,
  provider,
  profile,
}) => {
  provider.answer(() => 'Done')
  const { drawer, begin, button, field, save } = await openDrawer(app)
  await begin('Digest')
  await button('Budget and deadline').click()
  await field('Dollars a run').pressSequentially('0,50')
  await field('Tokens a run').pressSequentially('10k')
  await field('Dollars a day').pressSequentially('1-2')
  await field('Deadline in minutes').fill('1,5')
  await button('Save').click()
  await expect(field('Dollars a day')).toHaveAccessibleDescription(/"1-2" is not an amount/)
  await expect(drawer.getByText('Zod has no price for test-model')).toBeVisible()
  await field('Dollars a day').fill('')
  await save()
  await expect
    .poll(() => profile.rows('tasks'))
    .toMatchObject([{ runBudget: { usd: 0.5, tokens: 10_000 }, deadlineMs: 90_000 }])

  await app.getByRole('button', { name: 'Usage' }).click()
  await app.getByLabel('Dollars a day').pressSequentially('0,50')
  await app.getByLabel('Dollars a day').blur()
  await expect(app.getByText('Zod has no price for test-model')).toBeVisible()
  await expect
    .poll(async () => (await readSettings(profile.store)).dailyBudget)
    .toEqual({ usd: 0.5 })
})

test('the drawer lists timers, and cancels one', async ({ app, profile }) => {
  const { drawer } = await openDrawer(app)
  const schedule = { kind: 'every', everyMs: 3_600_000 } as const
  const { id: taskId } = await profile.addTask({ prompt: 'Digest', schedule })
  const timer = { dueAt: Date.now() + 3_000_000, sessionId: null }
  await profile.put(
    'timers',
    { ...timer, id: 'a', message: 'Stretch', everyMs: 3_600_000, taskId },
    { ...timer, id: 'b', message: 'Take the bread out', everyMs: null },
  )
  const rows = drawer.getByRole('region', { name: 'Timers' }).getByRole('listitem')
  await expect(rows).toHaveText([/Stretch.*Every 1 hour · set by Digest/, /bread out.*Once/])
  await expectAccessible(app)
  await rows.first().getByRole('button', { name: 'Cancel timer' }).click()
  await expect(rows).toHaveCount(1)
  await expect.poll(() => profile.rows('timers')).toMatchObject([{ id: 'b' }])
})
