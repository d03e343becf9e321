import { readSettings } from '@core/store/settings'
import { expectAccessible } from '../support/axe'
import { expect, test } from '../support/fixtures'

test('usage shows what a task spent, and a budget set there stops the next run', async ({
  app,
  provider,
  profile,
}) => {
  provider.answer(() => ({
    text: 'Done',
    usage: { inputTokens: 4000, outputTokens: 200, costUsd: 0.25 },
  }))
  await app.getByRole('button', { name: 'Usage' }).click()
  await expect(app.getByText('Nothing used in the last 30 days')).toBeVisible()

  const task = await profile.addTask({
    prompt: 'Digest',
    schedule: { kind: 'every', everyMs: 3_600_000 },
  })
  const run = () => profile.run(task.id)
  await run()
  await expect(app.getByRole('list', { name: 'Use by task' })).toHaveText(
    /Digest\s*4.2K tokens · \$0.25/,
  )
  const days = app.getByRole('list', { name: 'Use by day' }).getByRole('listitem')
  await app.getByRole('radio', { name: '7 days' }).check()
  await expect(days).toHaveCount(7)
  await expect(days.filter({ hasText: '4.2K tokens' })).toHaveCount(1)
  await expectAccessible(app)

  const limit = app.getByLabel('Tokens a day')
  await limit.fill('-5')
  await limit.blur()
  await expect(limit).toHaveAccessibleDescription(/above zero/)
  await limit.fill('100')
  await limit.blur()
  await expect
    .poll(async () => (await readSettings(profile.store)).dailyBudget)
    .toEqual({ tokens: 100 })
  expect(await run()).toMatchObject({ status: 'failed', error: { fix: 'budget' } })
})
