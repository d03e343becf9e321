import { readFileSync } from 'node:fs'
import { runNow } from '@core/actions/runs'
import { saveHarness } from '@core/harness/save'
import { gate } from '../../support/gate'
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

test('a list is set up in the editor, and its graph fills in during a run', async ({
  app,
  provider,
  profile,
}) => {
  const products = Array.from({ length: 10 }, (_, index) => `p${index + 1}`)
  const rest = gate()
  provider.answer(async ({ prompt }) => {
    if (prompt.startsWith('List')) return JSON.stringify({ products, total: 40 })
    if (Number(/p(\d+)/.exec(prompt)![1]) > 6) await rest.opened
    return 'Fine.'
  })
  const press = (name: string) => app.getByRole('button', { name, exact: true }).click()
  const step = (place: number) =>
    app.getByRole('list', { name: 'Steps' }).getByRole('listitem').nth(place)
  const nodes = app.getByRole('toolbar', { name: 'Graph' }).getByRole('button')
  async function fillIn(place: number, name: string, prompt: string, section: string) {
    await step(place).getByLabel('Step name').fill(name)
    await step(place).getByLabel('Prompt').fill(prompt)
    await step(place).getByRole('button', { name: section }).click()
  }
  await press('Harnesses')
  await press('New harness')
  await app.getByLabel('Name', { exact: true }).fill('Prices')
  await fillIn(0, 'shop', 'List {{input}}', 'Data')
  await step(0).getByRole('radio', { name: 'Fields' }).check()
  await step(0).getByLabel('Field name').fill('products')
  await step(0).getByLabel('Type').selectOption('List of texts')
  await press('Add a field')
  await app.keyboard.type('total')
  await step(0).getByLabel('Type').last().selectOption('Number')

  await press('Agent step')
  await fillIn(1, 'each', 'Describe {{item.name}}', 'Data')
  await step(1).getByRole('radio', { name: 'For each item' }).check()
  await expect(step(1).getByRole('alert')).toContainText('item has no field "name"')
  await step(1).getByLabel('Prompt').fill('Describe {{item}}')

  await press('Agent step')
  await fillIn(2, 'alert', 'Sum up {{previous}}', 'Options')
  await step(2).getByLabel('Runs').selectOption('shop')
  await step(2).getByLabel('Field to test').fill('total')
  await step(2).getByLabel('Test', { exact: true }).selectOption('is above')
  await step(2).getByLabel('Number to compare with').fill('100')
  await step(0).getByLabel('Step name').fill('list')
  await expect(nodes).toHaveText(['list', /each\s*products/, /alert\s*total > 100/])
  await nodes.first().press('ArrowRight')
  await app.keyboard.press('Enter')
  await expect(step(1).getByLabel('Prompt')).toBeFocused()

  await press('Save and test')
  await press('Run')
  await expect(nodes).toHaveText([/Done/, /Running.*6 of 10/, /Pending/])
  await nodes.nth(1).click()
  await expect(app.getByRole('list', { name: 'Items' }).getByRole('listitem')).toHaveCount(9)
  await expectAccessible(app)
  rest.open()
  await expect(nodes).toHaveText([/Done/, /Done.*10 of 10/, /Skipped/])

  const [harness] = await profile.rows('harnesses')
  expect(harness!.steps).toMatchObject([
    { output: { required: ['products', 'total'], properties: { total: { type: 'number' } } } },
    { forEach: '{{steps.list.products}}' },
    { when: { step: 'list', field: 'total', test: 'above', text: '100' } },
  ])
  const task = await profile.addTask({
    prompt: 'All',
    schedule: { kind: 'manual' },
    harnessId: harness!.id,
  })
  await runNow(profile, task.id)
  await press('Activity')
  await app.getByRole('main').getByRole('button', { name: /All/ }).last().click()
  await expect(drawerOf(app).getByRole('button', { name: /^each, Done, 10 of 10/ })).toBeVisible()
})
