import { saveHarness } from '@core/harness/save'
import { updateSettings } from '@core/store/settings'
import { expectAccessible } from '../support/axe'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

const schedule = { kind: 'daily', time: '09:00' } as const

test("an import lists the sites that a task implies, and the task's page can allow a declined one", async ({
  app,
  profile,
}) => {
  const { drawer, button, row } = await openDrawer(app)
  const picking = app.waitForEvent('filechooser')
  await button('Import').click()
  const yaml =
    'tasks: [{ name: Prices, prompt: "Compare with shop.example.org", daily: 9, watch: "https://example.com/a", allow: write_file }]'
  await (
    await picking
  ).setFiles({ name: 'prices.yaml', mimeType: 'text/yaml', buffer: Buffer.from(yaml) })
  const dialog = app.getByRole('dialog')
  await expect(dialog).toContainText(
    'use write_file, fetch shop.example.org, fetch example.com, read the files in every allowed folder',
  )
  await dialog.getByRole('button', { name: 'Import' }).click()

  await row('Prices').getByRole('button', { name: 'Prices' }).click()
  await button('Allow fetch_url:example.com').click()
  await expect(button('Take back fetch_url:example.com')).toBeVisible()
  await expect(drawer).toContainText(
    /Declined on import.*shop\.example\.org.*every allowed folder/s,
  )
  await expectAccessible(app)
  const { access } = JSON.parse(await profile.zod('task', 'show', 'Prices', '--json'))
  expect(access).toEqual([{ id: 'fetch_url:example.com', source: 'grant' }])
})

test('an open task form takes in changes from elsewhere, and says so when both changed one field', async ({
  app,
  profile,
}) => {
  await profile.addTask({ name: 'Papers', prompt: 'Look', schedule, grants: ['write_file'] })
  const { drawer, choose, field, save } = await openDrawer(app)
  await choose('Papers', 'Edit')
  await field('Prompt').fill('Mine')
  await profile.zod('task', 'revoke', 'Papers', 'write_file')
  await profile.zod('task', 'edit', 'Papers', '--name', 'Reading')
  await expect(field('Name')).toHaveValue('Reading')
  await expect(drawer.getByRole('alert')).toHaveCount(0)

  await profile.zod('task', 'edit', 'Reading', '--prompt', 'Theirs')
  await expect(drawer.getByRole('alert')).toContainText('the prompt changed somewhere else')
  await save()
  expect(await profile.rows('tasks')).toMatchObject([
    { name: 'Reading', prompt: 'Mine', grants: [] },
  ])
})

test('the harness editor and the system prompt do the same', async ({ app, profile }) => {
  const press = (name: string | RegExp) => app.getByRole('button', { name, exact: true }).click()
  const steps = [{ kind: 'agent', name: 'a', prompt: 'Go' } as const]
  const harness = await saveHarness(profile, { name: 'Sums', description: '', steps })
  await press('Harnesses')
  await app.getByRole('button', { name: /^Sums/ }).first().click()
  await app.getByLabel('Description').fill('Mine')
  await saveHarness(profile, { ...harness, name: 'Totals', description: 'Theirs' })
  await expect(app.getByRole('alert')).toContainText('the description changed somewhere else')
  await press('Save mine')
  await expect
    .poll(() => profile.rows('harnesses'))
    .toMatchObject([{ name: 'Totals', description: 'Mine' }])

  await press('Settings')
  const prompt = app.getByRole('textbox', { name: 'System prompt' })
  await updateSettings(profile.store, { systemPrompt: 'Be brief.' })
  await expect(prompt).toHaveValue('Be brief.')
  // Too long to be saved, so it is still unsaved when the other change arrives.
  await prompt.fill('x'.repeat(100_001))
  await updateSettings(profile.store, { systemPrompt: 'Theirs' })
  await expect(app.getByText('the system prompt changed somewhere else')).toBeVisible()
  await prompt.fill('Mine')
  await press('Save mine')
  await expect.poll(() => profile.rows('settings')).toMatchObject([{ systemPrompt: 'Mine' }])
})
