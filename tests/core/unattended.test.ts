import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { setWebhook } from '../../src/core/host-tools'
import { takeNotices } from '../../src/core/runs/notices'
import { tokensOf } from '../../src/core/runs/spend'
import { updateSettings } from '../../src/core/settings'
import { transact } from '../../src/core/store/transact'
import { call, DAY, every, HOUR, MINUTE, rounds, SECOND, testWorld, type World } from './world'

async function serve(listener: RequestListener) {
  const server = createServer(listener)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`
}

async function watching(stopAfterReport = false) {
  const world = await testWorld()
  const page = { status: 200, text: 'Price: 10' }
  const url = await serve((_, response) =>
    response.writeHead(page.status, { 'content-type': 'text/plain' }).end(page.text),
  )
  const task = await world.addTask({
    schedule: every(MINUTE),
    watch: { source: { kind: 'url', url }, stopAfterReport },
  })
  return { world, page, task }
}

const spent = async (world: World) =>
  (await world.rows('spend')).find(({ scope }) => scope === 'all')!

test('100 checks of an unchanged page make one model call, one session and one notice', async () => {
  const { world } = await watching()
  await world.startRunner()
  await world.advance(100 * MINUTE)
  expect((await world.runs()).map(({ status }) => status)).toEqual([
    'done',
    ...Array(99).fill('quiet'),
  ])
  const made = [
    world.provider.requests,
    await world.rows('sessions'),
    await takeNotices(world.store),
  ]
  expect(made.map(({ length }) => length)).toEqual([1, 1, 1])
})

test('a failed check is no change, and a change whose run failed is offered again', async () => {
  const { world, page, task } = await watching(true)
  const check = async () => (await world.runNow(task.id)).status
  await check()
  page.status = 404
  expect(await check()).toBe('failed')
  page.status = 200
  expect(await check()).toBe('quiet')

  page.text = 'Price: 8'
  world.state.script = () => ({ status: 401 })
  expect(await check()).toBe('failed')
  expect((await world.progress(task.id)).finished).toBe(false)
  world.state.script = () => 'Cheaper.'
  expect(await check()).toBe('done')
  expect(world.provider.requests.at(-1)!.prompt).toContain('-Price: 10\n+Price: 8')
  expect(await world.progress(task.id)).toMatchObject({ finished: true, nextDueAt: null })
})

test('a run sees the previous result, and the note of the last run that succeeded', async () => {
  const world = await testWorld(
    rounds(call('keep_note', { note: 'Seen item 7.' }), 'Item 7 is new.'),
  )
  const task = await world.addTask()
  const first = await world.runNow(task.id)
  world.state.script = rounds(call('keep_note', { note: 'Seen item 8.' }), { status: 401 })
  await world.runNow(task.id)
  world.state.script = () => 'Done.'
  expect((await world.runNow(task.id)).previousRunId).toBe(first.id)
  expect(world.provider.requests.at(-1)!.prompt).toMatch(/Item 7 is new\.[^]*Seen item 7\./)
})

test('three tasks that loop for ever stay under the daily cap, are stopped once, and start again next day', async () => {
  const world = await testWorld()
  // The provider bills exactly what Zod estimated, so that any excess is Zod's.
  const models = { ...world.models }
  models.call = async (request, ...rest) => {
    const reply = await world.models.call(request, ...rest)
    const { inputTokens } = await world.models.quote(request)
    return { ...reply, usage: { inputTokens, outputTokens: request.maxOutputTokens! } }
  }
  world.state.script = () => call('current_time')
  await updateSettings(world.store, { dailyBudget: { tokens: 60_000 } })
  for (let n = 0; n < 3; n++) await world.addTask({ schedule: every(MINUTE) })
  const runner = await world.startRunner({ models })
  await world.advance(8 * MINUTE)

  expect(tokensOf(await spent(world))).toBeLessThanOrEqual(60_000)
  expect(tokensOf(await spent(world))).toBeGreaterThan(55_000)
  expect(world.provider.requests.every((request) => request.max_tokens! > 0)).toBe(true)
  expect((await world.runs()).at(-1)!.error).toMatchObject({
    fix: 'budget',
    message: expect.stringContaining('60,000 tokens'),
  })
  expect((await takeNotices(world.store)).filter(({ kind }) => kind === 'failed')).toHaveLength(1)

  const calls = world.provider.requests.length
  world.clock.jump(DAY)
  await runner.tick()
  await world.settle()
  expect(world.provider.requests.length).toBeGreaterThan(calls)
})

test("a run's budget in money stops it before the call that would pass it", async () => {
  const world = await testWorld(() => ({
    ...call('current_time'),
    usage: { inputTokens: 2_000, outputTokens: 0 },
  }))
  const models = [{ id: 'priced', prices: { inputPerMillion: 10, outputPerMillion: 10 } }]
  await transact(world.store, (tx) =>
    tx.put('providers', {
      id: 'p',
      name: 'P',
      preset: 'custom',
      baseUrl: world.provider.baseUrl,
      models,
    }),
  )
  const task = await world.addTask({
    model: { providerId: 'p', model: 'priced' },
    runBudget: { usd: 0.05 },
  })
  const run = await world.runNow(task.id)
  expect(run).toMatchObject({ status: 'failed', error: { fix: 'budget' } })
  expect(run.usage.costUsd).toBeCloseTo(0.04)
})

test('a call lost in a crash counts as spent', async () => {
  const world = await testWorld((_, index) => (index === 0 ? { stall: true } : 'Done.'))
  await world.addTask({ dailyBudget: { tokens: 100_000 } })
  const doomed = await world.startRunner()
  await world.advance(HOUR)
  const reserved = tokensOf(await spent(world))
  doomed.crash()
  await world.startRunner()
  await world.advance(16 * SECOND)
  expect(reserved).toBeGreaterThan(1_000)
  expect(tokensOf(await spent(world))).toBe(reserved + 15)
})

test('a rehearsal reads for real, changes nothing, and lists the grants that it needs', async () => {
  const world = await testWorld()
  const path = join(world.folder, 'out.txt')
  const toolCalls = [
    { name: 'calculator', arguments: { expression: '6 * 7' } },
    { name: 'write_file', arguments: { path, content: 'x' } },
    { name: 'fetch_url', arguments: { url: world.provider.baseUrl } },
    { name: 'memory_save', arguments: { text: 'x' } },
    { name: 'set_timer', arguments: { message: 'x', in: '1 minute' } },
    { name: 'notify', arguments: { message: 'x' } },
    { name: 'keep_note', arguments: { note: 'x' } },
  ]
  world.state.script = rounds({ toolCalls }, 'Done.')
  const task = await world.addTask()
  const before = await world.progress(task.id)
  const run = await world.runNow(task.id, { rehearse: true })

  expect(run).toMatchObject({
    status: 'done',
    neededGrants: ['write_file', `fetch_url:${new URL(world.provider.baseUrl).host}`],
  })
  expect(world.provider.requests[1]!.toolResults[0]).toContain('42')
  expect([existsSync(path), await world.progress(task.id)]).toEqual([false, before])
  for (const table of ['memory', 'timers', 'notices', 'sessions', 'carryover'] as const)
    expect(await world.rows(table)).toEqual([])
})

test("a webhook is retried under one key, and its outcome is apart from the run's", async () => {
  const world = await testWorld()
  const keys: unknown[] = []
  const url = await serve((request, response) =>
    response.writeHead(keys.push(request.headers['idempotency-key']) < 3 ? 503 : 200).end(),
  )
  const task = await world.addTask({ webhook: { format: 'json' } })
  await setWebhook(world.host.fetch, task.id, url)
  await world.startRunner()
  await world.advance(HOUR + SECOND)
  expect(await world.runs()).toMatchObject([
    { status: 'done', webhook: { state: 'pending', attempts: 1 } },
  ])
  await world.advance(MINUTE)
  expect(await world.runs()).toMatchObject([
    { status: 'done', webhook: { state: 'sent', attempts: 3 } },
  ])
  expect(keys).toEqual(Array(3).fill(expect.stringContaining(task.id)))
  expect(new Set(keys).size).toBe(1)
})
