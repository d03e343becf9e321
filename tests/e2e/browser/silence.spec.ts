import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test('a task asks for an alert in the form, and its page and the Alerts session show it', async ({
  app,
  profile,
}) => {
  const { begin, button, field, drawer, row, save, choose } = await openDrawer(app)
  const alertAfter = field('Alert me if it has not succeeded for')
  await begin('Digest')
  await drawer.getByText('Notifications and webhook').click()
  await alertAfter.fill('soonish')
  await button('Save').click()
  await expect(drawer.getByText('must be a length such as')).toBeVisible()
  await alertAfter.fill('1s')
  await save()
  await expect(app.getByRole('navigation').getByText('Alerts')).toBeVisible()

  await choose('Digest', 'Edit')
  await drawer.getByText('Notifications and webhook').click()
  await expect(alertAfter).toHaveValue('1 second')
  await button('Cancel').click()
  await row('Digest').getByRole('button', { name: 'Digest' }).click()
  await expect(drawer.getByText('No run has succeeded for more than 1 second.')).toBeVisible()
  await expect(drawer.getByText('After 1 second without a success')).toBeVisible()

  await button('Task actions').click()
  await app.getByRole('menuitem', { name: 'Edit' }).click()
  await drawer.getByText('Notifications and webhook').click()
  await alertAfter.fill('')
  await button('Save').click()
  await expect.poll(() => profile.rows('tasks')).toMatchObject([{ alertAfterMs: null }])
})

test('the heartbeat is set in Settings, which shows the last ping', async ({ app, serve }) => {
  let status = 200
  const { origin } = await serve((_, response) => response.writeHead(status).end())
  await app.getByRole('button', { name: 'Settings' }).click()
  await app.getByText('Background', { exact: true }).click()
  await app.getByLabel('Address to ping').fill(`${origin}/s3cret`)
  await app.getByLabel('Interval').fill('1s')
  await app.getByRole('button', { name: 'Save' }).click()
  await expect(app.getByText('Answered just now')).toBeVisible()
  await expect(app.getByLabel('Address to ping')).toHaveValue('')
  status = 500
  await expect(app.getByText('answered with status 500')).toBeVisible()
  await app.getByRole('button', { name: 'Turn off' }).click()
  await expect(app.getByText('answered with status 500')).toBeHidden()
})

test('with zod web stopped nothing starts, and catch-up applies when it is back', async ({
  app,
  web,
  profile,
}) => {
  const { drawer, begin, mode, field, save } = await openDrawer(app)
  // The form loads on first use, which needs the server.
  await begin('Often')
  await web.stop()
  await mode('Repeat')
  await field('Every').fill('1')
  await field('Unit').selectOption({ label: 'seconds' })
  await save()
  await expect(drawer.getByText('Due now')).toBeVisible()
  await app.waitForTimeout(5_000)
  await web.start()

  const runs = () => profile.rows('runs', { index: 'created' })
  await expect.poll(async () => (await runs())[0]?.status).toBe('done')
  expect((await runs())[0]!.count).toBeGreaterThanOrEqual(5)
  expect((await runs()).filter(({ status }) => status === 'failed')).toEqual([])
})
