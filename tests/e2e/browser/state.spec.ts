import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { runNow } from '@core/actions/runs'
import { saveMemory } from '@core/agent/tools/memory'
import type { Page } from '@playwright/test'
import { expect, test } from '../support/fixtures'

const daily = { kind: 'every', everyMs: 86_400_000 } as const
const documentOf = (page: Page) => page.evaluate(() => localStorage.getItem('zod-document') ?? '')
const openDrawer = (page: Page) => page.getByRole('button', { name: 'Scheduler' }).click()

test('a task added by the command appears in every tab with no reload', async ({
  app,
  web,
  profile,
}) => {
  const second = await web.open()
  for (const page of [app, second]) await openDrawer(page)
  await profile.zod('task', 'add', '--name', 'From the shell', '--prompt', 'Hi', '--every', '2h')
  for (const page of [app, second]) await expect(page.getByText('From the shell')).toBeVisible()

  await second.close()
  await profile.zod('task', 'delete', 'From the shell')
  await expect(app.getByText('From the shell')).toBeHidden()
})

test('a tab that opens in the middle of an answer shows all that has been streamed', async ({
  app,
  web,
  provider,
}) => {
  provider.answer(() => ({ text: ['The first half ', 'of an answer'], stall: true }))
  await app.getByRole('textbox', { name: 'Message' }).fill('Tell me slowly')
  await app.keyboard.press('Enter')
  await expect(app.getByText('The first half of an answer')).toBeVisible()

  const second = await web.open()
  await second.getByText('Tell me slowly').first().click()
  await expect(second.getByText('The first half of an answer')).toBeVisible()
})

test('the document holds no message or key, and brings tasks back when all else is lost', async ({
  app,
  web,
  profile,
  provider,
  context,
}) => {
  provider.answer(() => `${'A long preview. '.repeat(40)} The end of the message.`)
  const task = await profile.addTask({ name: 'Survivor', prompt: 'Report', schedule: daily })
  await saveMemory(profile, { text: 'Likes ferns' })
  await runNow(profile, task.id)
  await expect.poll(() => profile.rows('runs')).toMatchObject([{ status: 'done' }])
  await expect.poll(() => documentOf(app)).toContain('A long preview.')
  expect(await documentOf(app)).not.toMatch(/The end of the message|test-key/)

  const devtools = await context.newCDPSession(app)
  await app.goto('about:blank')
  await web.stop()
  for (const name of readdirSync(profile.home)) {
    if (name !== 'web-token') rmSync(join(profile.home, name), { recursive: true })
  }
  const storageTypes = 'service_workers,indexeddb'
  await devtools.send('Storage.clearDataForOrigin', { origin: web.origin, storageTypes })
  await web.start()
  await app.goto(web.url)

  await expect.poll(profile.hasRunner).toBe(true)
  await expect.poll(() => profile.rows('tasks')).toEqual([task])
  expect(await profile.rows('memory')).toMatchObject([{ text: 'Likes ferns' }])
  expect(await profile.rows('runs')).toEqual([])
  expect(await profile.rows('progress')).toMatchObject([
    { nextDueAt: task.anchorAt + daily.everyMs, open: [], lastRun: null },
  ])
})

test('a damaged document is ignored, and the page reads the tables afresh', async ({
  app,
  profile,
}) => {
  await profile.addTask({ name: 'Still here', prompt: 'Report', schedule: daily })
  await app.addInitScript(() => localStorage.setItem('zod-document', '{"version":1,"rows":{"tas'))
  await app.reload()
  await openDrawer(app)
  await expect(app.getByText('Still here')).toBeVisible()
  await expect.poll(() => documentOf(app)).toContain('Still here')
})
