import { readFileSync } from 'node:fs'
import { conversation, messageField, say, sidebar } from '../support/chat'
import { drawerOf, openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test.use({ timezoneId: 'Europe/Paris' })

test('a harness, a task edit, a new task and an attachment outlive the tab', async ({
  app,
  web,
  profile,
}) => {
  await profile.addTask({ name: 'Papers', prompt: 'Look', schedule: { kind: 'manual' } })
  const first = await openDrawer(app)
  await first.choose('Papers', 'Edit')
  await first.field('Prompt').fill('Look harder')
  await first.button('Back').click()
  await first.begin('Water the plants')
  await app.locator('input[type=file]').first().setInputFiles('tests/readers/samples/maths.md')
  await expect(app.getByRole('button', { name: 'Remove maths.md' })).toBeVisible()
  await messageField(app).fill('Sum this up')
  await app.getByRole('button', { name: 'Schedule this' }).click()
  await expect(first.drawer).toContainText('it will not get maths.md')
  await first.button('Cancel').click()
  await sidebar(app).getByRole('button', { name: 'Harnesses' }).click()
  await app.getByRole('button', { name: 'New harness' }).click()
  await app.getByRole('main').getByLabel('Name', { exact: true }).first().fill('Half made')
  await expect(app.getByText('Unsaved changes')).toBeVisible()
  await app.close()

  const page = await web.open()
  await expect(page.getByRole('button', { name: 'Remove maths.md' })).toBeVisible()
  const { button, field, choose } = await openDrawer(page)
  await button('New task').click()
  await expect(field('Prompt')).toHaveValue('Water the plants')
  await button('Cancel').click()
  await choose('Papers', 'Edit')
  await expect(field('Prompt')).toHaveValue('Look harder')
  await sidebar(page).getByRole('button', { name: 'Harnesses' }).click()
  await expect(page.getByRole('list', { name: 'Harnesses' })).toContainText('Half madeUnsaved')
  await expect(page.getByRole('region', { name: 'Starters' })).toBeVisible()
})

test('a double click acts once, a failed Retry keeps the answer, and maths is typeset', async ({
  app,
  provider,
  profile,
}) => {
  provider.answer(() => readFileSync('tests/readers/samples/maths.md', 'utf8'))
  await app.getByRole('button', { name: 'What can you do for me?' }).dblclick()
  await expect(conversation(app).locator('.katex')).toHaveCount(2)
  provider.answer(() => ({ status: 401 }))
  await app.getByRole('button', { name: 'Retry' }).dblclick()
  await expect(conversation(app)).toContainText('this is the earlier answer')
  await expect(conversation(app)).toContainText('The area is')
  expect(await profile.rows('sessions')).toHaveLength(1)
  expect(provider.requests).toHaveLength(2)
})

test('Stop in another tab, and Delete with Undo, keep the text and its status', async ({
  app,
  web,
  provider,
}) => {
  provider.answer((_, index) => ({ text: `Half of answer ${index}`, stall: true }))
  await say(app, 'Go on')
  await expect(conversation(app)).toContainText('Half of answer 0')
  const other = await web.open()
  await sidebar(other).getByText('Go on').click()
  await expect(conversation(other)).toContainText('Half of answer 0')
  await other.getByRole('button', { name: 'Stop' }).click()
  await expect(conversation(other)).toContainText(/Half of answer 0\s*You stopped it/)

  await say(other, 'Again')
  await expect(conversation(other)).toContainText('Half of answer 1')
  await other.getByRole('button', { name: 'Session actions' }).first().click()
  await other.getByRole('menuitem', { name: 'Delete' }).click()
  await other.getByRole('button', { name: 'Undo' }).click()
  await sidebar(other).getByText('Go on').click()
  await expect(conversation(other)).toContainText(/Half of answer 1\s*You stopped it/)
})

test('a zone does not move "in 20 minutes", and a new time turns a one-time task on', async ({
  app,
  profile,
}) => {
  const { begin, field, save, choose, mode, button } = await openDrawer(app)
  await begin('Tea')
  const from = Date.now()
  await field('When').fill('in 20 minutes')
  await field('Zone').selectOption('Asia/Kolkata')
  await save()
  const [task] = await profile.rows('tasks')
  const { at } = task!.schedule as { at: number }
  expect([task!.timeZone, at > from + 19 * 60_000, at < Date.now() + 21 * 60_000]).toEqual([
    'Asia/Kolkata',
    true,
    true,
  ])

  await profile.zod('task', 'disable', 'Tea')
  await choose('Tea', 'Edit')
  await expect(drawerOf(app)).toContainText('It stays off when you save.')
  await field('Date and time').fill('2040-07-01T09:00')
  await save()
  expect(await profile.rows('tasks')).toMatchObject([{ enabled: true }])

  await begin('Coffee')
  await mode('Repeat')
  await button('Hours and missed runs').click()
  await expect(field('Zone')).toHaveValue('Europe/Paris')
})

test('the provider form keeps what was typed, and takes back what no longer holds', async ({
  app,
  provider,
  profile,
}) => {
  await app.goto(`${new URL(app.url()).origin}/#/settings/providers`)
  await app.getByRole('button', { name: 'Add provider' }).click()
  const dialog = app.getByRole('dialog')
  const press = (name: string) => dialog.getByRole('button', { name, exact: true }).click()
  await dialog.getByLabel('Name', { exact: true }).fill('Acme')
  await dialog.getByLabel('Base URL').fill(provider.baseUrl)
  await dialog.getByLabel('Provider').selectOption('Custom')
  await expect(dialog.getByLabel('Base URL')).toHaveValue(provider.baseUrl)
  await dialog.getByLabel('Model name').fill('typed-model')
  await press('Test connection')
  await expect(dialog).toContainText('Connected')
  await dialog.getByLabel('API key').fill('another')
  await expect(dialog).not.toContainText('Connected')
  await press('Save')
  await expect(dialog).toBeHidden()
  expect((await profile.rows('providers')).find(({ name }) => name === 'Acme')!.models).toEqual([
    { id: 'typed-model' },
  ])

  await app.getByRole('button', { name: 'Edit Acme' }).click()
  await dialog.getByLabel('Base URL').fill('http://127.0.0.1:9/v1')
  await expect(dialog.getByLabel('API key')).toHaveAccessibleDescription(/for the old address/)
})

test('an HTML card with fixed colours is drawn on a light page in the dark theme', async ({
  app,
  provider,
}) => {
  await app.emulateMedia({ colorScheme: 'dark' })
  provider.answer(() => '[html]<p class="bg-white">Plain</p>')
  await say(app, 'Show it')
  await expect(app.frameLocator('iframe').getByText('Plain')).toHaveCSS('color', 'rgb(27, 28, 31)')
})
