import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { cancelRun, decide, retryRun } from '@core/actions/runs'
import { takeNotices } from '@core/delivery/channels/notification'
import type { Store } from '@core/store/port'
import { setTaskEnabled } from '@core/tasks/save'
import { gate } from '../support/gate'
import { call, DAY, every, HOUR, MINUTE, rounds, SECOND, testWorld, type World } from './world'

const LAPSE = 16 * SECOND
const only = async (world: World) => {
  const runs = await world.runs()
  expect(runs).toHaveLength(1)
  return runs[0]!
}

async function appendingTask() {
  const world = await testWorld()
  const path = join(world.folder, 'log.txt')
  world.state.script = rounds(
    call('write_file', { path, content: 'x', append: true }),
    call('notify', { message: 'Hi' }),
    'Done.',
  )
  await world.addTask({ grants: ['write_file'] })
  return { world, written: () => readFileSync(path, 'utf8') }
}

// Due, claim, three model calls, an intent and two results. The delivery is in the last.
const COMMITS = Array.from({ length: 8 }, (_, n) => n + 1)

test.each(COMMITS.flatMap((n) => [[n, 'before'] as const, [n, 'after'] as const]))(
  'a crash at commit %i, %s it lands, repeats at most the call in flight',
  async (fatal, when) => {
    const { world, written } = await appendingTask()
    let commits = 0
    const commit: Store['commit'] = async (batch) => {
      if (++commits === fatal) doomed.crash()
      return commits === fatal && when === 'before' ? false : world.store.commit(batch)
    }
    const doomed = await world.startRunner({ store: { ...world.store, commit } })
    await world.advance(HOUR)
    expect(commits).toBe(fatal)
    await world.startRunner()
    await world.advance(LAPSE)

    const run = await only(world)
    expect([run.status, run.reply, written()]).toEqual(['done', 'Done.', 'x'])
    const lostCall = when === 'before' && [3, 6, 8].includes(fatal)
    expect(world.provider.requests).toHaveLength(lostCall ? 4 : 3)
    expect((await takeNotices(world.store)).map(({ kind }) => kind).sort()).toEqual([
      'done',
      'message',
    ])
    expect(await world.rows('messages')).toHaveLength(2)
  },
)

test('a commit that went through but got no answer is not made twice', async () => {
  const { world, written } = await appendingTask()
  const commit: Store['commit'] = async (batch) => {
    const done = await world.store.commit(batch)
    if (batch.writes.some(({ table }) => table === 'steps'))
      throw new Error('The connection was lost.')
    return done
  }
  await world.startRunner({ store: { ...world.store, commit } })
  await world.advance(HOUR + 2 * SECOND)
  expect(await only(world)).toMatchObject({ status: 'done', usage: { inputTokens: 30 } })
  expect([written(), (await takeNotices(world.store)).length]).toEqual(['x', 2])
})

test.each([
  ['once', 'done', 'xx'],
  ['done', 'done', 'x'],
  ['reject', 'cancelled', 'x'],
] as const)(
  'an action of unknown outcome waits for the user, who can answer "%s"',
  async (decision, status, content) => {
    const { world, written } = await appendingTask()
    const hostTools = { ...world.hostTools }
    hostTools.call = async (...input) => {
      hostTools.call = world.hostTools.call
      await world.hostTools.call(...input)
      return { unknown: true }
    }
    const runner = await world.startRunner({
      hostTools: { ...hostTools, call: (...input) => hostTools.call(...input) },
    })
    await world.advance(HOUR + 10 * MINUTE)
    const run = await only(world)
    expect(run.waiting?.asks).toMatchObject([{ kind: 'unknown', name: 'write_file' }])
    await decide(world, run.id, decision)
    await runner.tick()
    await world.settle()
    expect([(await only(world)).status, written()]).toEqual([status, content])
  },
)

test('a run fails at its fifth crash on one step, but sleep and hand-backs do not count', async () => {
  const world = await testWorld(() => ({ stall: true }))
  await world.addTask({ schedule: every(30 * DAY) })
  world.clock.jump(30 * DAY)
  for (let n = 0; n < 6; n++) await (await world.startRunner()).close()

  let runner = await world.startRunner()
  for (let n = 0; n < 6; n++) {
    const other = await world.startRunner()
    runner.crash()
    world.clock.jump(HOUR)
    await other.tick()
    await world.settle()
    runner = other
  }
  expect(await only(world)).toMatchObject({ status: 'running', crashes: 0 })

  for (let n = 0; n < 5; n++) {
    runner.crash()
    runner = await world.startRunner()
    await world.advance(LAPSE)
  }
  expect(await only(world)).toMatchObject({
    status: 'failed',
    error: { message: expect.stringContaining('5 times') },
  })
})

test('a runner that lost its lease can write nothing', async () => {
  const world = await testWorld((_, index) => `Answer ${index}.`)
  await world.addTask()
  const { open: wake, opened: asleep } = gate()
  const models = {
    ...world.models,
    call: (...input: Parameters<World['models']['call']>) =>
      world.models.call(...input).finally(() => asleep),
  }
  world.clock.jump(HOUR)
  await world.startRunner({ models, clock: { now: world.clock.now, after: () => () => {} } })
  await world.startRunner({ runner: 'worker' })
  await world.advance(LAPSE)
  wake()
  await world.settle()
  expect(await only(world)).toMatchObject({
    reply: 'Answer 1.',
    runner: 'worker',
    usage: { inputTokens: 10 },
  })
  expect(await world.rows('messages')).toHaveLength(2)
})

test('only time spent running, awake, counts toward the deadline', async () => {
  const world = await testWorld(() => ({ stall: true }))
  await world.addTask({ schedule: every(30 * DAY), deadlineMs: 20 * SECOND })
  world.clock.jump(30 * DAY)
  await world.startRunner()
  await world.advance(10 * SECOND)
  world.clock.jump(HOUR)
  await world.advance(9 * SECOND)
  expect((await only(world)).status).toBe('running')
  await world.advance(7 * SECOND)
  expect(await only(world)).toMatchObject({
    status: 'failed',
    error: { message: expect.stringContaining('deadline') },
  })
})

test('cancelling a run from elsewhere frees its slot and hangs up on the provider', async () => {
  const world = await testWorld(() => ({ stall: true }))
  await world.addTask()
  await world.startRunner()
  await world.advance(HOUR)
  await cancelRun(world, (await only(world)).id)
  await world.advance(6 * SECOND)
  await expect.poll(() => world.provider.requests[0]!.aborted).toBe(true)
  expect([(await only(world)).status, await world.rows('leases')]).toEqual(['cancelled', []])
})

test('a scheduled run backs off from a busy provider without holding a slot', async () => {
  const world = await testWorld((_, index) =>
    index === 0 ? { status: 429, headers: { 'retry-after': '90' } } : 'Done.',
  )
  await world.addTask()
  await world.startRunner()
  await world.advance(HOUR + 89 * SECOND)
  expect([(await only(world)).status, await world.rows('leases')]).toEqual(['queued', []])
  await world.advance(SECOND)
  expect(await only(world)).toMatchObject({ status: 'done', retries: [{ stepKey: 'main/0' }] })
})

test('Run now gives up after three quick tries, and a retry delivers in its place', async () => {
  const world = await testWorld(rounds(call('current_time'), { status: 503 }))
  const failed = await world.runNow((await world.addTask()).id)
  expect([failed.status, world.provider.requests.length]).toEqual(['failed', 4])
  world.state.script = () => 'Done.'
  const retried = await world.finish(await retryRun(world, failed.id))
  expect([retried.status, world.provider.requests.length]).toEqual(['done', 5])
  expect((await world.messages(retried.sessionId)).map(({ text }) => text)).toEqual([
    'Report.',
    'Done.',
  ])
})

test('the first run after waking waits for the network', async () => {
  const world = await testWorld()
  await world.addTask({ schedule: every(DAY) })
  world.state.online = false
  await world.startRunner()
  await world.advance(DAY + 20 * MINUTE)
  world.state.online = true
  await world.advance(MINUTE)
  expect((await only(world)).status).toBe('done')
})

test('an offline run gives way to the next due time, pauses nothing, and is told once', async () => {
  const world = await testWorld()
  const task = await world.addTask({ schedule: every(10 * SECOND) })
  world.state.online = false
  await world.startRunner()
  await world.advance(75 * SECOND)
  expect((await world.runs()).map(({ status }) => status)).toEqual([
    ...Array(6).fill('failed'),
    'queued',
  ])
  expect((await world.progress(task.id)).pausedByFailures).toBe(false)
  expect(await takeNotices(world.store)).toHaveLength(1)
})

test('a task that keeps failing says that it is paused, and stays so until it is enabled again', async () => {
  const world = await testWorld(() => ({ status: 401 }))
  const task = await world.addTask()
  await world.startRunner()
  await world.advance(12 * HOUR)
  expect(world.provider.requests).toHaveLength(5)
  expect((await takeNotices(world.store)).at(-1)!.body).toContain('Paused after 5')
  await setTaskEnabled(world, task.id, true)
  expect(await world.progress(task.id)).toMatchObject({
    pausedByFailures: false,
    nextDueAt: world.clock.now() + HOUR,
  })
})
