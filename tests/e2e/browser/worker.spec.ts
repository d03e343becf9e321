import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { newId } from '@core/util/ids'
import { saveHarness } from '@core/harness/save'
import { runNow } from '@core/actions/runs'
import { updateSettings } from '@core/store/settings'
import type { Page } from '@playwright/test'
import { expect, test } from '../support/fixtures'

const soon = () => ({ kind: 'once', at: Date.now() + 4_000 }) as const
const never = { kind: 'every', everyMs: 86_400_000 } as const

const workerIsInControl = (page: Page) =>
  page.waitForFunction(() => navigator.serviceWorker.controller !== null)

test('a task and a three-step harness that fall due after the tab closed are run by the worker', async ({
  app,
  web,
  profile,
  provider,
}) => {
  provider.answer(({ prompt, toolResults }) => {
    if (!prompt.startsWith('Multiply')) return `${prompt.split('\n')[0]}, done`
    const call = { name: 'calculator', arguments: { expression: '6 * 7' } }
    return toolResults.length > 0 ? `It is ${toolResults[0]}.` : { toolCalls: [call] }
  })
  const harnessId = newId()
  await saveHarness(profile, {
    id: harnessId,
    name: 'Essay',
    description: '',
    updatedAt: 0,
    steps: [
      { kind: 'agent', name: 'draft', prompt: 'Draft {{input}}' },
      { kind: 'agent', name: 'critique', prompt: 'Critique {{previous}}' },
      { kind: 'agent', name: 'revise', prompt: 'Revise {{previous}}' },
    ],
  })
  await workerIsInControl(app)
  await profile.addTask({ name: 'Sums', prompt: 'Multiply 6 by 7', schedule: soon() })
  await profile.addTask({ name: 'Essay on bees', prompt: 'bees', harnessId, schedule: soon() })
  await app.close()

  const outcomes = async () => (await profile.rows('runs')).map((r) => `${r.status} by ${r.runner}`)
  await expect.poll(outcomes).toEqual(['done by worker', 'done by worker'])

  const page = await web.open()
  await page.getByRole('button', { name: 'Scheduler' }).click()
  await expect(page.getByRole('article', { name: 'Sums' })).toContainText('It is 42.')
  const essay = (await profile.rows('runs')).find(({ title }) => title === 'Essay on bees')!
  const card = (await profile.rows('messages')).find(({ id }) => id === essay.messageId)
  expect(card).toMatchObject({
    text: 'Revise Critique Draft bees, done, done, done',
    report: {
      harness: {
        name: 'Essay',
        steps: ['draft', 'critique', 'revise'].map((name) => ({ name, status: 'done' })),
      },
    },
  })
})

test('a run whose worker is stopped is finished, and only the call in flight is repeated', async ({
  app,
  context,
  profile,
  provider,
}) => {
  provider.answer(({ toolResults }, index) => {
    if (index === 2) return { stall: true }
    const call = { name: 'memory_save', arguments: { text: `Fact ${toolResults.length}` } }
    return toolResults.length < 2 ? { toolCalls: [call] } : 'Both are saved.'
  })
  await workerIsInControl(app)
  await updateSettings(profile.store, { firstPickMs: 60_000 })
  const task = await profile.addTask({ prompt: 'Save two facts', schedule: soon() })
  await expect.poll(() => provider.requests.length).toBe(3)
  expect(await profile.rows('runs')).toMatchObject([{ status: 'running', runner: 'worker' }])

  const devtools = await context.newCDPSession(app)
  await devtools.send('ServiceWorker.enable')
  await devtools.send('ServiceWorker.stopAllWorkers')
  await expect.poll(() => provider.requests[2]!.aborted).toBe(true)
  await updateSettings(profile.store, { firstPickMs: 0 })

  await expect
    .poll(() => profile.rows('runs'), { timeout: 60_000 })
    .toMatchObject([{ taskId: task.id, status: 'done', reply: 'Both are saved.' }])
  expect(provider.requests.map(({ toolResults }) => toolResults.length)).toEqual([0, 1, 2, 2])
  expect((await profile.rows('memory')).map(({ text }) => text).sort()).toEqual([
    'Fact 0',
    'Fact 1',
  ])
  expect((await profile.rows('messages')).filter(({ role }) => role === 'assistant')).toHaveLength(
    1,
  )
})

test('the shell loads with the server gone, says so, and goes on when it is back', async ({
  app,
  web,
  profile,
  context,
}) => {
  const task = await profile.addTask({ name: 'Water the ferns', prompt: 'Go', schedule: never })
  await workerIsInControl(app)
  await web.stop()
  const devtools = await context.newCDPSession(app)
  await devtools.send('Network.clearBrowserCache')
  await app.reload()

  await app.getByRole('button', { name: 'Scheduler' }).click()
  await expect(app.getByText('Water the ferns')).toBeVisible()
  await expect(app.getByText('Nothing can run until zod web is started again')).toBeVisible()

  await web.start()
  await expect(app.getByText('Runs while a Zod tab is open')).toBeVisible()
  await expect.poll(profile.hasRunner).toBe(true)
  await runNow(profile, task.id)
  await expect.poll(() => profile.rows('runs')).toMatchObject([{ status: 'done' }])
})

test('a new build takes the place of the cached one, online and then offline', async ({
  app,
  web,
}) => {
  const build = test.info().outputPath('out')
  cpSync('out', build, { recursive: true })
  const edit = (name: string, change: (text: string) => string) => {
    const file = join(build, 'renderer', name)
    writeFileSync(file, change(readFileSync(file, 'utf8')))
  }
  edit('index.html', (text) => text.replace('<body', '<body data-build="new"'))

  await workerIsInControl(app)
  await web.stop()
  await web.start(join(build, 'cli', 'main.js'))
  await app.reload()
  await expect(app.locator('body')).toHaveAttribute('data-build', 'new')

  // Under a debugger, a request that meets the old worker as it stops is never answered. So the
  // workers change places behind a page that asks for nothing.
  await app.goto(`${web.origin}/sw.js`)
  edit('sw.js', (text) => `${text}\n// The new build`)
  await app.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()))
  const cachedPage = () => app.evaluate(async () => (await caches.match('/'))?.text())
  await expect.poll(cachedPage).toContain('data-build="new"')
  const workerState = () =>
    app.evaluate(async () => {
      const { installing, waiting, active } = await navigator.serviceWorker.ready
      return (installing ?? waiting ?? active)?.state
    })
  await expect.poll(workerState).toBe('activated')

  await web.stop()
  await app.goto(web.origin)
  await expect(app.locator('body')).toHaveAttribute('data-build', 'new')
  await expect(app.getByRole('button', { name: 'Scheduler' })).toBeVisible()
})

test('with permission, the browser tells of a finished run once, however many tabs are open', async ({
  app,
  web,
  context,
  profile,
  provider,
}) => {
  provider.answer(() => 'Rain at <noon>.')
  await context.grantPermissions(['notifications'])
  await workerIsInControl(app)
  await web.open()
  const task = await profile.addTask({ name: 'Weather', prompt: 'Look outside', schedule: never })
  await runNow(profile, task.id)

  const shown = () =>
    app.evaluate(async () => {
      const notifications = await (await navigator.serviceWorker.ready).getNotifications()
      return notifications.map(({ title, body }) => ({ title, body }))
    })
  await expect.poll(shown).toEqual([{ title: 'Weather', body: 'Rain at <noon>.' }])
  expect(await profile.rows('notices')).toEqual([])
})
