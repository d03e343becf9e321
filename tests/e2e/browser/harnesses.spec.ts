import { readFileSync } from 'node:fs'
import { saveHarness } from '@core/harness/save'
import { expectAccessible } from '../support/axe'
import { drawerOf } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test('the editor explains problems at the step, follows a rename, keeps edits, and runs a test', async ({
  app,
  provider,
  profile,
}) => {
  provider.answer(({ prompt }) => `Heard: ${prompt}`)
  const press = (name: string) => app.getByRole('button', { name, exact: true }).click()
  const step = (place: number) =>
    app.getByRole('list', { name: 'Steps' }).getByRole('listitem').nth(place)
  await press('Harnesses')
  await expect(app.getByText('Draft, critique, revise')).toBeVisible()
  await press('New harness')
  await press('Save')
  await expect(step(0).getByRole('alert')).toHaveText('The prompt is empty.')
  await app.getByLabel('Name', { exact: true }).fill('Sums')
  await step(0).getByLabel('Prompt').fill('Explain {{steps.tool}} and {{nothing}}')

  await press('Tool step')
  await step(1).getByLabel('Tool', { exact: true }).selectOption('calculator')
  await expect(step(1).getByLabel('Arguments')).toHaveValue(/"expression"/)
  await step(1).getByLabel('Arguments').fill('{expression')
  await expect(step(1).getByRole('alert')).toContainText('must be a JSON object')
  await step(1).getByLabel('Arguments').fill('{"expression": "{{input}}"}')
  await expect(step(0).getByRole('alert')).toHaveText([/does not wait for/, /nothing.* is unknown/])

  await step(0).getByRole('button', { name: 'Options' }).click()
  await step(0).getByRole('checkbox', { name: 'tool', exact: true }).check()
  await expect(step(1).getByRole('alert')).toContainText('wait for each other')
  await expectAccessible(app)
  await step(1).getByRole('button', { name: 'Move up' }).click()
  await step(1).getByLabel('Prompt').fill('Explain ')
  await step(1).getByRole('button', { name: '{{steps.tool}}' }).click()
  await step(0).getByLabel('Step name').fill('sum')
  await expect(step(1).getByLabel('Prompt')).toHaveValue('Explain {{steps.sum}}')

  await press('Usage')
  await press('Harnesses')
  await app.getByRole('button', { name: /Sums Unsaved/ }).click()
  await press('Save and test')
  await app.getByRole('dialog').getByLabel('Input').fill('6 * 7')
  await press('Run')
  await expect(app.getByRole('main').getByText('Heard: Explain 42').last()).toBeVisible()
  expect((await profile.rows('harnesses'))[0]!.steps).toMatchObject([
    { name: 'sum' },
    { needs: ['sum'] },
  ])
})

test('a harness is copied, exported, scheduled and deleted, but not while a task uses it', async ({
  app,
  profile,
}) => {
  const steps = [{ kind: 'approval' as const, name: 'gate', prompt: 'Go on?' }]
  const { id } = await saveHarness(profile, { name: 'Gate', description: '', steps })
  await profile.addTask({
    prompt: 'Nightly',
    schedule: { kind: 'every', everyMs: 3_600_000 },
    harnessId: id,
  })
  async function choose(menu: string, item: string) {
    await app.getByRole('button', { name: menu, exact: true }).click()
    await app.getByRole('menuitem', { name: item }).click()
  }
  const names = async () => (await profile.rows('harnesses')).map(({ name }) => name).sort()
  await app.getByRole('button', { name: 'Harnesses', exact: true }).click()

  await choose('More for Gate', 'Delete')
  await expect(app.getByRole('alert')).toContainText('used by "Nightly"')
  await app.getByRole('button', { name: 'Dismiss' }).click()
  const saving = app.waitForEvent('download')
  await choose('More for Gate', 'Export as YAML')
  expect(readFileSync(await (await saving).path(), 'utf8')).toContain('approval: Go on?')

  await choose('More for Gate', 'Duplicate')
  await expect(app.getByRole('heading', { name: 'Gate copy' })).toBeVisible()
  await choose('More', 'Delete')
  await expect.poll(names).toEqual(['Gate'])
  await app.getByRole('button', { name: 'Undo' }).click()
  await expect.poll(names).toEqual(['Gate', 'Gate copy'])

  await choose('More for Gate', 'Schedule')
  await expect(drawerOf(app).getByLabel('Harness')).toHaveValue(id)
})
