import { deliver, openHooks } from '../../events/support'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test('a webhook task is made and tested, and its events wait for a tab', async ({
  app,
  web,
  profile,
  provider,
}) => {
  await openHooks(profile)
  const { begin, mode, field, button, drawer } = await openDrawer(app)
  await begin('Triage the failure')
  await mode('Webhook')
  await field('Only with these fields').fill('run.conclusion=failure')
  await button('Save and test').click()

  const dialog = app.getByRole('dialog')
  const shown = (name: string) => dialog.getByRole('group', { name }).locator('code').innerText()
  const hook = { url: await shown('Address'), secret: await shown('Secret') }
  await dialog.getByRole('button', { name: 'Done' }).click()
  await expect(dialog.getByLabel('Body')).toHaveValue(/"conclusion": "failure"/)
  await dialog.getByRole('button', { name: 'Run' }).click()
  await expect(drawer.getByText('Hello from the test provider.').first()).toBeVisible()

  await deliver(hook, 1, '{"title":"Passed","run":{"conclusion":"success"}}')
  await app.close()
  await deliver(hook, 2, '{"title":"Broke","run":{"conclusion":"failure"}}')
  const next = await openDrawer(await web.open())
  await next.row('Triage the failure').getByRole('button', { name: 'Triage the failure' }).click()
  await expect(
    next.drawer.getByRole('list', { name: 'Last events' }).getByRole('listitem'),
  ).toHaveText([
    /Broke.*Done/,
    /Passed.*Filtered out · Its run.conclusion is "success"/,
    /Test:.*Done/,
  ])
  expect(provider.requests).toHaveLength(2)
})

test('a manual task takes text and a file', async ({ app, provider }) => {
  const { begin, mode, save, runNow, drawer } = await openDrawer(app)
  await begin('Compare {{input}}')
  await mode('Manual')
  await save()
  await runNow('Compare {{input}}')
  const dialog = app.getByRole('dialog')
  await dialog.getByLabel('Input').fill('these offers')
  const chooser = app.waitForEvent('filechooser')
  await dialog.getByRole('button', { name: 'Add file' }).click()
  await (
    await chooser
  ).setFiles({ name: 'offer.txt', mimeType: 'text/plain', buffer: Buffer.from('Tea: 4') })
  await expect(dialog.getByRole('list', { name: 'Files' })).toContainText('offer.txt')
  await dialog.getByRole('button', { name: 'Run' }).click()
  await expect(drawer.getByText('Hello from the test provider.').first()).toBeVisible()
  expect(provider.requests[0]!.prompt).toContain('Compare these offers')
  expect(provider.requests[0]!.prompt).toContain('Tea: 4')
})
