import { expectAccessible } from '../support/axe'
import { openDrawer } from '../support/drawer'
import { expect, test } from '../support/fixtures'

test("a well-known model shows its built-in figures, and only the user's own are saved", async ({
  app,
  provider,
  profile,
}) => {
  await app.getByRole('button', { name: 'Settings' }).click()
  await app.getByRole('button', { name: 'Models' }).click()
  await app.getByRole('button', { name: 'Add provider' }).click()
  const dialog = app.getByRole('dialog')
  const protocol = dialog.getByLabel('Protocol')
  await expect(protocol.locator(':checked')).toHaveText('Automatic (OpenAI Responses)')
  await dialog.getByLabel('Base URL').fill(provider.baseUrl)
  await expect(protocol.locator(':checked')).toHaveText('Automatic (OpenAI Chat)')
  await protocol.selectOption('Anthropic Messages')
  for (const name of ['claude-sonnet-4-6', 'gpt-5.2']) {
    await dialog.getByLabel('Model name').fill(name)
    await dialog.getByRole('button', { name: 'Add', exact: true }).click()
  }
  await expect(dialog.getByLabel('Context size of gpt-5.2')).toHaveAttribute(
    'placeholder',
    '400000',
  )
  await expect(dialog.getByLabel('Cached price of gpt-5.2')).toHaveAttribute('placeholder', '0.175')
  await expect(dialog).toContainText(/Zod's own from \d+ \w+ 20\d\d/)
  await dialog.getByLabel('Context size of gpt-5.2').fill('50000')
  await dialog.getByLabel('Reasoning effort of claude-sonnet-4-6').selectOption('Low')
  await expectAccessible(app)
  await dialog.getByRole('button', { name: 'Save' }).click()
  await expect(dialog).toBeHidden()
  const [saved] = await profile.rows('providers')
  expect(saved!.protocol).toBe('anthropic')
  expect(saved!.models).toEqual([
    { id: 'claude-sonnet-4-6', effort: 'low' },
    { id: 'gpt-5.2', contextTokens: 50_000 },
  ])
})

test("a task's effort reaches the model, and its run shows cached tokens and a cut answer", async ({
  app,
  provider,
}) => {
  const usage = {
    prompt_tokens: 4_000,
    completion_tokens: 200,
    prompt_tokens_details: { cached_tokens: 3_000 },
    cost: 0.01,
  }
  provider.answer(() => ({
    events: [
      {
        choices: [{ delta: { content: 'Three items slipped, and' }, finish_reason: 'length' }],
        usage,
      },
    ],
  }))
  const { drawer, begin, field, save, runNow, openLastRun, mode } = await openDrawer(app)
  await begin('Digest')
  await mode('Daily')
  await drawer.getByText('Model and tools').click()
  await field('Reasoning effort').selectOption('High')
  await save()
  await runNow('Digest')
  await openLastRun('Digest')
  await expect(drawer).toContainText(/Cached input\s*3K read/)
  await expect(drawer).toContainText('The answer is incomplete.')
  expect(provider.requests[0]!.reasoning_effort).toBe('high')
  await app.getByRole('button', { name: 'Usage' }).click()
  await expect(app.getByRole('list', { name: 'Use by task' })).toContainText(
    '4.2K tokens (3K cached)',
  )
})

test("a task's effort can go back to the default", async ({ app, profile }) => {
  await profile.addTask({
    name: 'Digest',
    prompt: 'Hi',
    effort: 'high',
    schedule: { kind: 'daily', time: '09:00' },
  })
  const { drawer, choose, field, save } = await openDrawer(app)
  await choose('Digest', 'Edit')
  await drawer.getByText('Model and tools').click()
  await field('Reasoning effort').selectOption('Default')
  await save()
  expect((await profile.rows('tasks'))[0]).not.toHaveProperty('effort')
})
