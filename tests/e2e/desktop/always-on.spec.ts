import { once } from 'node:events'
import { saveHarness } from '@core/harness/save'
import { updateSettings } from '@core/store/settings'
import { gate } from '../../support/gate'
import {
  closeWindows,
  launchAgain,
  pageCount,
  soon,
  statuses,
  windowCount,
} from '../support/desktop'
import { openDrawer } from '../support/drawer'
import { expect, test, windowOf } from '../support/fixtures'

test('with always-on, a repeating prompt uses the calculator while every window is closed', async ({
  launch,
  profile,
  provider,
}) => {
  provider.answer(({ toolResults: [result] }) =>
    result
      ? `The answer is ${result}.`
      : { toolCalls: [{ name: 'calculator', arguments: { expression: '17 * 23' } }] },
  )
  const app = await launch()
  let page = await windowOf(app)
  const { begin, mode, field, drawer, save } = await openDrawer(page)
  await begin('What is 17 times 23?')
  await mode('Repeat')
  await field('Every').fill('1')
  await field('Unit').selectOption({ label: 'seconds' })
  await expect(drawer.getByRole('checkbox', { name: 'Always-on' })).toBeChecked()
  await save()
  await expect.poll(() => profile.rows('settings')).toMatchObject([{ alwaysOn: true }])

  await closeWindows(app)
  await expect.poll(windowCount(app)).toBe(0)
  const closedAt = Date.now()
  const unseen = async () =>
    (await profile.rows('runs')).filter((run) => run.dueAt > closedAt && run.status === 'done')
  await expect.poll(async () => (await unseen()).length).toBeGreaterThanOrEqual(2)
  await updateSettings(profile.store, { pausedUntil: Date.now() + 3_600_000 })
  const runs = await unseen()
  for (const run of runs) expect(run).toMatchObject({ runner: 'main', reply: 'The answer is 391.' })

  await launchAgain(app, profile)
  page = await windowOf(app)
  expect(new Set(runs.map((run) => run.sessionId)).size).toBe(runs.length)
  for (const { sessionId } of runs) {
    await app.evaluate(({ BrowserWindow }, sessionId) => {
      BrowserWindow.getAllWindows()[0]!.webContents.send('navigate', { page: 'chat', sessionId })
    }, sessionId)
    const unread = async () => (await profile.store.get('sessions', sessionId!))!.value.unread
    await expect.poll(unread).toBe(false)
    await expect(page.getByRole('main').getByText('The answer is 391.')).toBeVisible()
  }
})

test('without always-on the worker is the runner, and closing lets its run finish, then quits', async ({
  launch,
  profile,
  provider,
}) => {
  const answer = gate()
  provider.answer(() => answer.opened.then(() => 'Finished after all.'))
  await updateSettings(profile.store, { firstPickMs: 60_000 })
  await profile.addTask({ prompt: 'Take your time', schedule: soon() })
  const app = await launch()
  await expect.poll(() => provider.requests.length).toBe(1)

  const exited = once(app.process(), 'exit')
  await closeWindows(app)
  const visible = () =>
    app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.isVisible())
  await expect.poll(visible).toBe(false)
  expect(await statuses(profile)()).toEqual(['running'])
  answer.open()

  expect(await exited).toEqual([0, null])
  expect(await profile.rows('runs')).toMatchObject([
    { status: 'done', runner: 'worker', reply: 'Finished after all.' },
  ])
  expect(provider.requests).toHaveLength(1)
})

test('page, worker and main with no first pick run ten tasks once each, three at a time', async ({
  launch,
  profile,
  provider,
}) => {
  const three = gate()
  const calls = { open: 0, most: 0 }
  provider.answer(async () => {
    calls.most = Math.max(calls.most, ++calls.open)
    if (calls.open === 3) three.open()
    await three.opened
    await new Promise((resolve) => setTimeout(resolve, 200))
    calls.open--
    return 'Done.'
  })
  await updateSettings(profile.store, { alwaysOn: true, firstPickMs: 0, pausedUntil: 2 ** 52 })
  const schedule = soon(2_000)
  const prompts = Array.from({ length: 10 }, (_, number) => `Task ${number}`)
  for (const prompt of prompts) await profile.addTask({ prompt, schedule })

  const page = await windowOf(await launch())
  await page.evaluate(async () => {
    const silent = new Set(['page', 'worker'])
    await new Promise<void>((resolve) => {
      new BroadcastChannel('zod-ticks').onmessage = ({ data }) => {
        if (silent.delete(data.runner) && silent.size === 0) resolve()
      }
    })
  })
  await expect
    .poll(() => page.evaluate(() => window.zod!.status().then((s) => s.lastTickAt)))
    .not.toBeNull()
  await updateSettings(profile.store, { pausedUntil: null })

  await expect.poll(statuses(profile)).toEqual(Array(10).fill('done'))
  expect(provider.requests.map(({ prompt }) => prompt.split('\n')[0]).sort()).toEqual(prompts)
  expect(calls.most).toBe(3)
})

test('a task from the command line runs under --hidden, and a later one appears with no reload', async ({
  launch,
  profile,
}) => {
  await profile.zod('task', 'add', '--prompt', 'Before the first start', '--every', '1s')
  const app = await launch({ args: ['--hidden'] })
  await expect
    .poll(() => profile.rows('runs'))
    .toContainEqual(expect.objectContaining({ status: 'done', runner: 'main' }))
  expect(await windowCount(app)()).toBe(0)
  expect(await profile.rows('settings')).not.toMatchObject([{ alwaysOn: true }])

  await launchAgain(app, profile)
  const page = await windowOf(app)
  const { row } = await openDrawer(page)
  await expect(page.getByText('Runs with the window open or closed')).toBeVisible()
  const loadedAt = await page.evaluate(() => performance.timeOrigin)
  await profile.zod('task', 'add', '--prompt', 'Added while open', '--every', '2h')
  await expect(row('Added while open')).toBeVisible()
  expect(await page.evaluate(() => performance.timeOrigin)).toBe(loadedAt)
})

test('a harness saved just before the window closes is run by main, with no page open in between', async ({
  launch,
  profile,
  provider,
}) => {
  provider.answer(({ prompt }) => `${prompt.split('\n')[0]}, done`)
  await updateSettings(profile.store, { alwaysOn: true })
  const steps = [
    { kind: 'agent', name: 'gather', prompt: 'Gather {{input}}' },
    { kind: 'agent', name: 'weigh', prompt: 'Weigh {{previous}}' },
    { kind: 'agent', name: 'write', prompt: 'Write {{previous}}' },
  ] as const
  const harness = { id: 'brief', name: 'Brief', description: '', steps: [...steps], updatedAt: 0 }
  await saveHarness(profile, harness)
  const app = await launch()
  await (await windowOf(app)).getByRole('textbox', { name: 'Message' }).waitFor()

  const schedule = soon(12_000)
  await profile.addTask({ prompt: 'heat pumps', harnessId: 'brief', schedule })
  await closeWindows(app)
  // Reading the profile would open the bridge, so only main and the provider are asked.
  await expect.poll(pageCount(app), { intervals: [100] }).toBe(0)
  expect(provider.requests).toHaveLength(0)
  await expect.poll(() => provider.requests.length, { intervals: [100] }).toBe(3)
  await expect.poll(statuses(profile)).toEqual(['done'])
  expect(await profile.rows('runs')).toMatchObject([
    { runner: 'main', dueAt: schedule.at, notes: [] },
  ])

  await launchAgain(app, profile)
  const page = await windowOf(app)
  await page.getByRole('navigation').getByRole('button', { name: 'heat pumps' }).click()
  await page.getByRole('group', { name: 'heat pumps' }).getByRole('button').click()
  const chat = page.getByRole('main')
  for (const { name } of steps) await expect(chat.getByText(name, { exact: true })).toBeVisible()
  await expect(
    chat.getByText('Write Weigh Gather heat pumps, done, done, done').last(),
  ).toBeVisible()
})
