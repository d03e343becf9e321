import { readFileSync } from 'node:fs'
import type { Page } from '@playwright/test'
import { expectAccessible } from '../support/axe'
import { expect, test } from '../support/fixtures'

test.use({ demo: true })

async function choose(app: Page, name: string, content: string | Buffer) {
  const chooser = app.waitForEvent('filechooser')
  await app.getByRole('main').getByRole('button', { name: 'Import' }).click()
  await (await chooser).setFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(content) })
  return app.getByRole('dialog', { name: `Import ${name}` })
}

test('starters, task files and exports come in through the app', async ({ app, profile }) => {
  await test.step('a starter asks for its page, and explains a bad one', async () => {
    await app.getByRole('button', { name: /^Page watcher/ }).click()
    const dialog = app.getByRole('dialog', { name: 'Page watcher' })
    await dialog.getByLabel('Page address').fill('nonsense')
    await app.keyboard.press('Enter')
    await expect(dialog.getByRole('alert')).toContainText('https://')
    await dialog.getByLabel('Page address').fill('http://127.0.0.1:9/prices')
    await dialog.getByRole('button', { name: 'Add' }).click()
    await expect(app.getByRole('heading', { name: 'Watch 127.0.0.1' })).toBeVisible()
    expect(await profile.rows('tasks')).toMatchObject([
      { watch: { source: { url: 'http://127.0.0.1:9/prices' } } },
    ])
  })

  await app.getByRole('button', { name: 'Settings' }).first().click()
  await app.getByText('Data', { exact: true }).click()

  await test.step('a bad file is explained', async () => {
    const dialog = await choose(app, 'bad.yaml', 'tasks: [{ name: x, prompt: Go, daily: soon }]')
    await expect(dialog.getByRole('alert')).toContainText('task "x": daily: "soon"')
    await dialog.getByRole('button', { name: 'Cancel' }).click()
  })

  await test.step('an export is shown first, and its grants need a tick', async () => {
    const old = JSON.parse(readFileSync('tests/transfer/export-v1.json', 'utf8'))
    // Once its date has passed, the sample's reminder would be delivered during the test.
    old.tables.timers[0].dueAt = Date.now() + 86_400_000
    const dialog = await choose(app, 'old.json', JSON.stringify(old))
    await expect(dialog).toContainText('2 tasks, 1 harness, 3 sessions')
    await expect(dialog).toContainText('“Sums” could use write_file')
    await expectAccessible(app)
    expect(await profile.rows('tasks')).toHaveLength(1)
    await dialog.getByRole('button', { name: 'Import' }).click()
    await expect(dialog).toBeHidden()
    expect((await profile.rows('tasks')).map(({ grants }) => grants)).toEqual([[], [], []])
  })

  await test.step('the export holds all of it', async () => {
    const saving = app.waitForEvent('download')
    await app.getByRole('button', { name: 'Export', exact: true }).click()
    const { tables } = JSON.parse(readFileSync(await (await saving).path(), 'utf8'))
    expect([tables.tasks.length, tables.messages.length]).toEqual([3, 6])
  })

  await test.step('zod runs an imported task through the open app', async () => {
    const run = JSON.parse(await profile.zod('task', 'run', 'Sums', '--json'))
    expect(run.steps).toMatchObject([{ name: 'sum', output: '391' }, { status: 'done' }])
  })
})

test("a webhook starter shows its secret, and other schedulers' jobs are previewed", async ({
  app,
  profile,
}) => {
  await app.getByRole('button', { name: /^Triage a CI failure/ }).click()
  await app.getByRole('dialog').getByRole('button', { name: 'Add' }).click()
  const secret = app.getByRole('dialog', { name: 'Your webhook' })
  await expect(secret.getByRole('group', { name: 'Secret' })).toContainText(/\S{24}/)
  await secret.getByRole('button', { name: 'Done' }).click()

  await app.getByRole('button', { name: 'Settings' }).first().click()
  await app.getByText('Data', { exact: true }).click()
  for (const [name, sample, difference] of [
    ['crontab', 'crontab.txt', 'Line 21: Left out'],
    ['jobs.json', 'openclaw-jobs.json', '"After the build": Left out'],
  ] as const) {
    const dialog = await choose(app, name, readFileSync(`tests/transfer/${sample}`))
    await expect(dialog.getByRole('list', { name: 'What has no equal' })).toContainText(difference)
    await expectAccessible(app)
    await dialog.getByRole('button', { name: 'Import' }).click()
    await expect(dialog).toBeHidden()
  }
  const off = (await profile.rows('tasks')).filter(({ enabled }) => !enabled)
  expect(off).toHaveLength(9)
})
