import { randomBytes } from 'node:crypto'
import { readdirSync, rmSync } from 'node:fs'
import { mkdtemp, realpath } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expectAccessible } from '../support/axe'
import { expect, test } from '../support/fixtures'

test('the app copies backups to a second folder, and a restore repeats no run', async ({
  app,
  profile,
  provider,
}) => {
  const second = await realpath(await mkdtemp(join(tmpdir(), 'zod-')))
  await profile.addTask({
    name: 'Beat',
    prompt: 'Hi',
    catchUp: 'all',
    schedule: { kind: 'every', everyMs: 1_000 },
  })
  await profile.zod('backup', 'folder', second)
  await app.keyboard.press('ControlOrMeta+k')
  await app.getByRole('combobox', { name: 'Search' }).fill('data')
  await app.getByRole('option', { name: /Data/ }).click()
  await app.getByRole('button', { name: 'Back up now' }).click()
  const made = app.getByRole('listitem').filter({ hasText: 'Made by you · Copied' })
  await expect(made).toBeVisible()
  expect(readdirSync(second)).toContainEqual(expect.stringMatching(/^manual-.*\.gz$/))
  await expectAccessible(app)

  const asked = provider.requests.length
  await expect.poll(() => provider.requests.length).toBeGreaterThan(asked + 1)
  const before = await profile.rows('runs')
  rmSync(second, { recursive: true })
  await made.getByRole('button').click()
  await app.getByRole('dialog').getByRole('button', { name: 'Restore' }).click()
  const told = app.getByRole('dialog', { name: 'The backup was restored' })
  await expect(told).toContainText('skipped, not run again: "Beat"')
  await told.getByRole('button', { name: 'Done' }).click()

  const lastDueAt = Math.max(...before.map(({ dueAt }) => dueAt))
  const ranLater = async () =>
    (await profile.rows('runs')).some((run) => run.status === 'done' && run.dueAt > lastDueAt)
  await expect.poll(ranLater).toBe(true)
  const restartedRuns = (await profile.rows('runs')).filter(
    ({ dueAt, createdAt, status }) =>
      status !== 'skipped' &&
      dueAt <= lastDueAt &&
      createdAt > Math.max(...before.map((run) => run.createdAt)),
  )
  expect(restartedRuns).toEqual([])

  await expect(
    app.getByRole('alert').filter({ hasText: 'Is its disk connected?' }).first(),
  ).toBeVisible()
  await app.getByRole('button', { name: 'Stop copying' }).click()
  await app.getByLabel('Second folder').fill(second)
  await app.getByRole('button', { name: 'Use folder' }).click()
  await expect(app.getByText(`There is no folder at ${second}.`)).toBeVisible()
})

test('the app and the command show what takes the space', async ({ app, profile, provider }) => {
  provider.answer(({ prompt }) =>
    prompt.includes('Long') ? randomBytes(100_000).toString('hex') : 'Done.',
  )
  for (const name of ['Short', 'Long']) {
    await profile.addTask({
      name,
      prompt: name,
      schedule: { kind: 'daily', time: '09:00' },
      enabled: false,
    })
    await profile.zod('task', 'run', name)
  }
  await app.keyboard.press('ControlOrMeta+k')
  await app.getByRole('combobox', { name: 'Search' }).fill('data')
  await app.getByRole('option', { name: /Data/ }).click()
  const parts = app.getByRole('list', { name: 'Space by task' }).getByRole('listitem')
  await expect(parts.first()).toHaveText(/Long\s*\d+ kB/)
  await expect(parts.filter({ hasText: 'Short' })).toBeVisible()

  await app.getByRole('button', { name: 'Back up now' }).click()
  await expect(app.getByText(/and \d{3} kB of backups/)).toBeVisible()
  expect(await profile.zod('usage')).toMatch(/Long +\d+ kB[^]*and \d{3} kB of backups/)
})
