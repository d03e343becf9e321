import { expect, test } from 'vitest'
import { takeNotices } from '@core/delivery/channels/notification'
import { healthProblem } from '@core/runner/health'
import { startHousekeeping, type HousekeepingOptions } from '@core/runner/housekeeping'
import { updateSettings } from '@core/store/settings'
import { dayOf } from '@core/util/format'
import { DAY, HOUR, MINUTE, SECOND, testWorld, type World } from './world'

/** A profile with one run, which is kept for two days. */
async function withHistory() {
  const world = await testWorld()
  await updateSettings(world.store, { keepRunsDays: 2, keepRunSessionsDays: 2 })
  await world.runNow((await world.addTask({ enabled: false })).id)
  await world.advance(SECOND)
  return world
}

function start(world: World, options: Partial<HousekeepingOptions> = {}) {
  const backedUpOn = new Set<string>()
  const housekeeping = startHousekeeping({
    ...{ store: world.store, clock: world.clock, onError: (error) => world.errors.push(error) },
    backUp: async (now) => void backedUpOn.add(dayOf(now)),
    ...options,
  })
  return { ...housekeeping, backedUpOn }
}

const stayAwake = (world: World, minutes: number) => world.advance(minutes * MINUTE)

const runCount = (world: World) => async () => (await world.runs()).length

test('starts with the clock a year ahead delete nothing, and retention goes on when it returns', async () => {
  const world = await withHistory()
  world.clock.jump(365 * DAY)
  for (let n = 0; n < 3; n++) {
    const notes: string[] = []
    const housekeeping = start(world, { onNote: (note) => notes.push(note) })
    await stayAwake(world, 30)
    await housekeeping.runAll()
    housekeeping.stop()
    expect(notes).toEqual(n === 0 ? [expect.stringContaining('365 days later')] : [])
    await world.chat('This is dated a year ahead.')
  }
  expect(await runCount(world)()).toBe(4)

  world.clock.jump(-362 * DAY)
  start(world)
  await stayAwake(world, 35)
  await expect.poll(runCount(world)).toBe(3)
})

test('after days asleep the backup is made at once, and retention follows', async () => {
  const world = await withHistory()
  const { backedUpOn } = start(world)
  await stayAwake(world, 1)
  world.clock.jump(3 * DAY)
  await stayAwake(world, 1)
  expect(backedUpOn).toContain(dayOf(world.clock.now()))
  await stayAwake(world, 28)
  expect(await runCount(world)()).toBe(1)
  await stayAwake(world, 3)
  await expect.poll(runCount(world)).toBe(0)
})

test('a computer that is on for a quarter of an hour a day gets its backups and its retention', async () => {
  const world = await withHistory()
  for (let day = 0; day < 6; day++) {
    world.clock.jump(DAY - 15 * MINUTE)
    const { backedUpOn, stop } = start(world)
    await stayAwake(world, 15)
    stop()
    expect(backedUpOn).toContain(dayOf(world.clock.now() - 10 * MINUTE))
  }
  await expect.poll(runCount(world)).toBe(0)
})

test('a backup that fails is told once a day and tried hourly, and retention runs all the same', async () => {
  const world = await withHistory()
  world.clock.jump(3 * DAY)
  await world.chat('Today.')
  await takeNotices(world.store)
  await world.advance(SECOND)
  const errors: unknown[] = []
  const backUp = () => Promise.reject(new Error('The folder is read-only'))
  start(world, { backUp, onError: (error) => errors.push(error) })
  await stayAwake(world, 1)
  await expect.poll(runCount(world)).toBe(1)
  await stayAwake(world, 70)
  expect(errors).toHaveLength(2)
  expect(await takeNotices(world.store)).toMatchObject([
    {
      title: 'The daily backup had a problem',
      body: expect.stringContaining('read-only'),
      sessionId: 'alerts',
    },
  ])
})

test('retention that fails is told, and backups go on', async () => {
  const world = await withHistory()
  await takeNotices(world.store)
  const scan: World['store']['scan'] = (query) =>
    query.table === 'notices' ? Promise.reject(new Error('Unreadable.')) : world.store.scan(query)
  const { backedUpOn } = start(world, { store: { ...world.store, scan }, onError() {} })
  await stayAwake(world, 1)
  await expect
    .poll(() => takeNotices(world.store))
    .toMatchObject([{ title: 'Old history could not be deleted' }])
  world.clock.jump(DAY)
  await stayAwake(world, 1)
  expect(backedUpOn).toContain(dayOf(world.clock.now()))
})

test('a profile is healthy only if due work starts and commits go through', async () => {
  const world = await testWorld()
  await world.addTask()
  world.clock.jump(2 * HOUR)
  expect(await healthProblem(world)).toContain('overdue')
  await world.startRunner()
  expect(await healthProblem(world)).toBeUndefined()
  const store = { ...world.store, commit: () => Promise.reject(new Error('The disk is full.')) }
  expect(await healthProblem({ ...world, store })).toContain('The disk is full.')
})
