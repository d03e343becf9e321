import { expect, test } from 'vitest'
import { decide } from '@core/actions/runs'
import { setWebhook } from '@core/api/calls'
import { takeNotices } from '@core/delivery/channels/notification'
import { UNTIL_RESUMED, type Timer } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { transact } from '@core/store/transact'
import { serve } from './serve'
import { call, DAY, every, HOUR, MINUTE, rounds, SECOND, testWorld, type World } from './world'

const YEAR = 365 * DAY
const asksFirst = rounds(call('write_file', { path: 'a.txt', content: 'x' }), 'Done.')

const summary = async (world: World) =>
  (await world.runs()).map(({ status, count }) => `${status} ${count}`)

/** Starts a runner, and returns a function that moves the clock under it. */
async function moving(world: World) {
  const runner = await world.startRunner()
  return async (ms: number) => {
    world.clock.jump(ms)
    await runner.tick()
    await world.settle()
  }
}

function addTimer(world: World, inMs: number, everyMs: Timer['everyMs'] = null) {
  const setAt = world.clock.now()
  const timer = {
    id: `in-${inMs}`,
    message: 'Tea',
    setAt,
    dueAt: setAt + inMs,
    everyMs,
    sessionId: null,
  }
  return transact(world.store, (tx) => tx.put('timers', timer))
}

const rings = async (world: World) =>
  (await takeNotices(world.store)).filter(({ kind }) => kind === 'reminder').length

test.each(['latest', 'skip', 'all'] as const)(
  'tasks that a clock a year ahead used up are due again when it returns, with catch-up "%s"',
  async (catchUp) => {
    const world = await testWorld()
    const start = world.clock.now()
    const once = await world.addTask({
      catchUp,
      schedule: { kind: 'once', at: start + 90 * MINUTE },
    })
    const ending = await world.addTask({ catchUp, endsAt: start + 3 * HOUR })
    const move = await moving(world)
    await move(YEAR)
    expect(await world.rows('progress')).toMatchObject([{ finished: true }, { finished: true }])
    await move(-YEAR)
    await world.advance(5 * HOUR)

    const onTime = (await world.runs()).filter((run) => run.startedAt === run.dueAt)
    expect(
      onTime.map(({ taskId, dueAt, status }) => [taskId, (dueAt - start) / HOUR, status]),
    ).toEqual([
      [ending.id, 1, 'done'],
      [once.id, 1.5, 'done'],
      [ending.id, 2, 'done'],
      [ending.id, 3, 'done'],
    ])
    expect(await world.rows('progress')).toMatchObject([{ finished: true }, { finished: true }])
  },
)

test.each([90 * MINUTE, YEAR])(
  'a quiet run does not keep the due time that a clock %i ms ahead gave it',
  async (offset) => {
    const world = await testWorld(() => call('end_run', { outcome: 'quiet' }))
    await world.addTask({ onlyIfNews: true })
    const move = await moving(world)
    await world.advance(2 * HOUR)
    await move(offset)
    await move(-offset)
    expect(world.provider.requests).toHaveLength(3)
    await world.advance(2 * HOUR)
    expect(world.provider.requests).toHaveLength(5)
  },
)

test('a clock that was a year behind for a moment repeats nothing, even with the history gone', async () => {
  const world = await testWorld()
  await world.addTask({ schedule: { kind: 'once', at: world.clock.now() + MINUTE } })
  await world.addTask({ schedule: { kind: 'daily', time: '09:00' }, catchUp: 'all' })
  const move = await moving(world)
  await world.advance(2 * HOUR)
  for (const { id } of await world.runs())
    await transact(world.store, (tx) => tx.delete('runs', id))
  await move(-YEAR)
  await move(YEAR)
  expect(await summary(world)).toEqual([])
  await world.advance(DAY)
  expect(await summary(world)).toEqual(['done 1'])
})

test('timers follow a clock that was set back, and a repeating one keeps its beat', async () => {
  const world = await testWorld()
  await addTimer(world, 10 * MINUTE)
  await addTimer(world, 25 * MINUTE, 25 * MINUTE)
  const move = await moving(world)
  await move(-HOUR)
  const waits = (await world.rows('timers')).map(
    ({ dueAt }) => (dueAt - world.clock.now()) / MINUTE,
  )
  expect(waits).toEqual([10, 10])
  await world.advance(10 * MINUTE)
  expect(await rings(world)).toBe(2)
})

test.each([
  ['ahead', YEAR, 2],
  ['behind', -YEAR, 0],
])('timers ring at their own times after a clock that was a year %s', async (_, offset, early) => {
  const world = await testWorld()
  await addTimer(world, 2 * HOUR)
  await addTimer(world, 5 * HOUR, HOUR)
  const before = await world.rows('timers')
  const move = await moving(world)
  await move(offset)
  await move(-offset)
  expect(await rings(world)).toBe(early)
  expect(await world.rows('timers')).toEqual(before)
  await world.advance(6 * HOUR)
  expect(await rings(world)).toBe(3)
})

test('an approval expires a day after the clock was set back', async () => {
  const world = await testWorld(asksFirst)
  await world.runNow((await world.addTask({ enabled: false })).id)
  const move = await moving(world)
  await move(-30 * DAY)
  await world.advance(DAY - SECOND)
  expect(await summary(world)).toEqual(['waiting 1'])
  await world.advance(SECOND)
  expect(await summary(world)).toEqual(['cancelled 1'])
})

test('an approval outlasts a clock that was behind for a moment', async () => {
  const world = await testWorld(asksFirst)
  const { waiting } = await world.runNow((await world.addTask({ enabled: false })).id)
  const move = await moving(world)
  await move(-YEAR)
  await move(YEAR)
  expect(await world.runs()).toMatchObject([{ status: 'waiting', waiting }])
})

test("a webhook's next try does not wait for a clock that was set back", async () => {
  const world = await testWorld()
  let posts = 0
  const url = await serve((_, response) => response.writeHead(posts++ === 0 ? 503 : 200).end())
  const task = await world.addTask({ enabled: false, webhook: { format: 'json' } })
  await setWebhook(world.host.fetch, task.id, url)
  await world.runNow(task.id)
  const move = await moving(world)
  await move(-10 * MINUTE)
  expect(await world.runs()).toMatchObject([{ webhook: { state: 'sent', attempts: 2 } }])
})

test('the wait after waking does not grow when the clock is set back', async () => {
  const world = await testWorld()
  await world.addTask({ schedule: every(MINUTE) })
  const runner = await world.startRunner()
  runner.suspendUntil(world.clock.now() + 20 * SECOND)
  world.clock.jump(-HOUR)
  await world.advance(2 * MINUTE)
  expect(await summary(world)).toEqual(['done 1', 'done 1'])
})

test.each([
  ['latest', ['done 1', 'done 8']],
  ['skip', ['done 1', 'skipped 8']],
  ['all', Array(9).fill('done 1')],
] as const)(
  'after a stop with a run in flight, catch-up "%s" applies',
  async (catchUp, expected) => {
    const world = await testWorld((_, index) => (index === 0 ? { stall: true } : 'Done.'))
    await world.addTask({ catchUp })
    const runner = await world.startRunner()
    await world.advance(HOUR)
    await runner.close()
    await expect.poll(() => world.provider.requests[0]!.aborted).toBe(true)
    world.clock.jump(8.5 * HOUR)
    await world.startRunner()
    expect(await summary(world)).toEqual(expected)
  },
)

test('catch-up runs do not pile up behind a run that keeps being cut off', async () => {
  const world = await testWorld(() => ({ stall: true }))
  await world.addTask()
  for (let n = 0; n < 4; n++) {
    world.clock.jump(2.1 * HOUR)
    await (await world.startRunner()).close()
    await expect.poll(() => world.provider.requests.at(-1)!.aborted).toBe(true)
  }
  expect(await summary(world)).toEqual(['queued 2', 'queued 2', 'skipped 4'])
})

test('while the host is away nothing starts, reminders ring, and then catch-up applies', async () => {
  const world = await testWorld()
  await world.addTask({ schedule: every(10 * SECOND) })
  await addTimer(world, 15 * SECOND)
  let isUp = false
  await world.startRunner({ isHostUp: async () => isUp })
  await world.advance(55 * SECOND)
  expect([await summary(world), await rings(world)]).toEqual([[], 1])
  isUp = true
  await world.advance(SECOND)
  expect(await summary(world)).toEqual(['done 5'])
})

test('a run that is approved during Pause all finishes, however many paused runs are ahead', async () => {
  const world = await testWorld(asksFirst)
  await world.addTask({ schedule: { kind: 'once', at: world.clock.now() + MINUTE } })
  for (let n = 0; n < 6; n++) await world.addTask()
  const runner = await world.startRunner()
  await world.advance(MINUTE)
  const [waiting] = await world.runs()
  // With no slot, the six stay queued.
  await updateSettings(world.store, { maxActiveRuns: 0 })
  await world.advance(HOUR)
  await updateSettings(world.store, { maxActiveRuns: 3, pausedUntil: UNTIL_RESUMED })
  await decide(world, waiting!.id, 'once')
  await runner.tick()
  await world.settle()
  expect(await summary(world)).toEqual(['done 1', ...Array(6).fill('queued 1')])
})
