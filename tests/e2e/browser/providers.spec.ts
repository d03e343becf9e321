import { expectAccessible } from '../support/axe'
import { say } from '../support/chat'
import { expect, test } from '../support/fixtures'

const KEY = 'sk-a-key-that-stays-with-the-host'

test.use({ demo: true })

test('a provider is added from the demo, tested, priced, used and removed', async ({
  app,
  provider,
  profile,
}) => {
  provider.answer(({ headers }) =>
    headers.authorization === `Bearer ${KEY}` ? 'A real answer.' : { status: 401 },
  )
  await say(app, 'Who won the cup?')
  await app.getByRole('button', { name: 'Connect a model' }).click()
  await app.getByRole('button', { name: 'Add provider' }).click()
  const dialog = app.getByRole('dialog')
  const press = (name: string) => dialog.getByRole('button', { name, exact: true }).click()
  await dialog.getByLabel('Provider').selectOption('Custom')
  await press('Save')
  await expect(dialog.getByLabel('Base URL')).toHaveAccessibleDescription(/http or https/)

  await dialog.getByLabel('Name', { exact: true }).fill('Acme')
  await dialog.getByLabel('Base URL').fill(` ${provider.baseUrl}/chat/completions `)
  await dialog.getByLabel('API key').fill('wrong')
  await press('Test connection')
  await expect(dialog.getByRole('alert')).toContainText('Acme rejected the API key')
  await dialog.getByLabel('API key').fill(KEY)
  await press('Test connection')
  await expect(dialog.getByRole('status')).toHaveText('Connected: test-model answered.')
  await expectAccessible(app)

  await dialog.getByLabel('Input price of test-model').fill('2')
  await press('Save')
  await expect(dialog.getByRole('alert')).toContainText('two prices')
  await dialog.getByLabel('Output price of test-model').fill('8')
  await press('Save')
  await expect(app.getByLabel('Default model')).toHaveValue(/\/test-model$/)
  const [saved] = await profile.rows('providers')
  expect(saved!.models[0]!.prices).toEqual({ inputPerMillion: 2, outputPerMillion: 8 })
  expect(
    JSON.stringify(saved) + (await app.evaluate(() => JSON.stringify(localStorage))),
  ).not.toContain(KEY)

  await app.getByRole('button', { name: 'Edit Acme' }).click()
  await expect(dialog.getByLabel('API key')).toHaveAttribute('placeholder', /Saved/)
  await press('Save')
  await expect(dialog).toBeHidden()
  expect(await profile.zod('ask', 'Hello')).toContain('A real answer.')

  const model = { providerId: saved!.id, model: 'test-model' }
  await profile.addTask({
    prompt: 'Digest',
    schedule: { kind: 'every', everyMs: 3_600_000 },
    model,
  })
  await app.getByRole('button', { name: 'Remove Acme' }).click()
  await expect(dialog).toContainText('used by "Digest"')
  await press('Remove')
  await expect(app.getByText('No model is connected')).toBeVisible()
})

test('the first start offers a local server once it is asked to look', async ({
  web,
  provider,
  profile,
}) => {
  const { origin } = new URL(provider.baseUrl)
  await web.stop()
  Object.assign(profile.env, { OLLAMA_HOST: origin, LM_STUDIO_HOST: origin })
  await web.start()
  const page = await web.open()

  await expect(page.getByText('A scripted demo is answering')).toBeVisible()
  await expect(page.getByRole('button', { name: 'Use Ollama' })).toBeHidden()
  await page.getByRole('button', { name: 'Look on this computer' }).click()
  await page.getByRole('button', { name: 'Use Ollama' }).click()
  await expect(page.getByText('A scripted demo is answering')).toBeHidden()
  await say(page, 'Hi')
  await expect(page.getByRole('main').getByText('Hello from the test provider.')).toBeVisible()
})
