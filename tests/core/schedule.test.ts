import { expect, test, vi } from 'vitest'
import { runNow } from '@core/actions/runs'
import { UNTIL_RESUMED } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { transact } from '@core/store/transact'
import { deleteTask, saveTask, setTaskEnabled } from '@core/tasks/save'
import { taskView } from '@core/tasks/view'
import { DAY, every, HOUR, MINUTE, SECOND, testWorld, type World } from './world'

const summary = async (world: World) =>
  (await world.runs()).map(({ status, count }) => `${status} ${count}`)

/** The clock moves on while no timer fires. */
async function sleepFor(world: World, ms: number) {
  const runner = await world.startRunner()
  world.clock.jump(ms)
  await runner.tick()
  await world.settle()
  return runner
}

test('a repeating task first runs after one interval, and never drifts', async () => {
  const world = await testWorld()
  const { createdAt } = await world.addTask({ schedule: every(5 * SECOND) })
  await world.startRunner()
  await world.advance(22 * SECOND)
  const runs = await world.runs()
  expect(runs.map((run) => run.dueAt - createdAt)).toEqual([5_000, 10_000, 15_000, 20_000])
  expect(runs.map((run) => [run.status, run.reply, run.startedAt])).toEqual(
    runs.map((run) => ['done', 'Done.', run.dueAt]),
  )
  expect(await world.rows('sessions')).toHaveLength(4)
})

test('a one-time task runs once, disables itself, and cannot be enabled again', async () => {
  const world = await testWorld()
  const task = await world.addTask({ schedule: { kind: 'once', at: world.clock.now() + 40 * DAY } })
  await world.startRunner()
  await world.advance(50 * DAY)
  expect(await summary(world)).toEqual(['done 1'])
  expect(taskView(task, await world.progress(task.id))).toMatchObject({
    enabled: false,
    status: 'done',
    nextRunAt: null,
    lastResult: 'Done.',
  })
  await expect(setTaskEnabled(world, task.id, true)).rejects.toThrow('no time left')
  expect((await saveTask(world, { ...task, name: 'Renamed' })).name).toBe('Renamed')
})

test.each([
  ['latest', ['done 14']],
  ['skip', ['skipped 14']],
  ['all', ['skipped 4', ...Array(10).fill('done 1')]],
] as const)(
  'after a night asleep, catch-up "%s" accounts for every due time',
  async (catchUp, expected) => {
    const world = await testWorld()
    await world.addTask({ catchUp })
    await sleepFor(world, 14 * HOUR + 30 * MINUTE)
    expect(await summary(world)).toEqual(expected)
  },
)

test('a late run is told the time, how late it is, and that nobody is watching', async () => {
  const world = await testWorld()
  await world.addTask({ timeZone: 'Asia/Tokyo' })
  await sleepFor(world, HOUR + 30 * MINUTE)
  const [request] = world.provider.requests
  expect(request!.prompt).toMatch(/18:30 \(Asia\/Tokyo\)\. This run is 30 ?m.* late/)
  expect(request!.messages[0]!.content).toContain('nobody is watching')
})

test('a 1 s task catches up on ten years with one run, and goes on when the clock is put right', async () => {
  const world = await testWorld()
  await world.addTask({ schedule: every(SECOND) })
  const runner = await sleepFor(world, 3_650 * DAY)
  expect(await summary(world)).toEqual([`done ${3_650 * 86_400}`])
  world.clock.jump(-3_650 * DAY)
  await runner.tick()
  await world.advance(2 * SECOND)
  expect(world.provider.requests).toHaveLength(3)
})

test('when the clock moves back, a due time that ran does not run again', async () => {
  const world = await testWorld()
  await world.addTask({ schedule: { kind: 'daily', time: '09:00' } })
  const runner = await world.startRunner()
  await world.advance(2 * HOUR)
  world.clock.jump(-90 * MINUTE)
  await runner.tick()
  await world.advance(2 * HOUR)
  expect(await summary(world)).toEqual(['done 1'])
  await world.advance(DAY)
  expect(await summary(world)).toEqual(['done 1', 'done 1'])
})

test.each([
  ['skip', ['running 1', 'skipped 3']],
  ['queue', ['running 1', 'queued 1', 'skipped 2']],
] as const)('overlap "%s" never lets two runs of a task go at once', async (overlap, expected) => {
  const world = await testWorld(() => ({ stall: true }))
  await world.addTask({ schedule: every(5 * SECOND), overlap })
  await world.startRunner()
  await world.advance(21 * SECOND)
  expect(await summary(world)).toEqual(expected)
})

test('ten tasks due together run once each, three at a time, across three runners', async () => {
  let mostAtOnce = 0
  const world = await testWorld(async () => {
    mostAtOnce = Math.max(
      mostAtOnce,
      (await world.runs()).filter(({ status }) => status === 'running').length,
    )
    return 'Done.'
  })
  for (let n = 0; n < 10; n++) await world.addTask()
  for (const runner of ['page', 'worker', 'main'] as const) await world.startRunner({ runner })
  await world.advance(HOUR)
  expect(await summary(world)).toEqual(Array(10).fill('done 1'))
  expect([world.provider.requests.length, mostAtOnce]).toEqual([10, 3])
})

test('a runner without first pick takes a run only after it has waited 3 s', async () => {
  const world = await testWorld()
  await world.addTask()
  await world.startRunner({ runner: 'page', isPreferred: () => false })
  await world.advance(HOUR + 2_999)
  expect(await summary(world)).toEqual(['queued 1'])
  await world.advance(1)
  expect(await world.runs()).toMatchObject([{ status: 'done', runner: 'page' }])
})

test('a runner without first pick stands back after a commit, and still takes the run up', async () => {
  const world = await testWorld()
  const task = await world.addTask()
  const scan = vi.fn(world.store.scan)
  const store = { ...world.store, scan } as World['store']
  const page = await world.startRunner({ runner: 'page', isPreferred: () => false, store })
  scan.mockClear()
  await runNow(world, task.id)
  page.nudge()
  await world.advance(100)
  expect(scan).not.toHaveBeenCalled()
  await world.advance(2_900)
  expect(await world.runs()).toMatchObject([{ status: 'done', runner: 'page' }])
})

test('Run now works on a disabled task, heads the queue, and leaves the cadence alone', async () => {
  const world = await testWorld()
  await updateSettings(world.store, { maxActiveRuns: 1 })
  const scheduled = await world.addTask({ prompt: 'Scheduled.' })
  const off = await world.addTask({ prompt: 'By hand.', enabled: false })
  world.clock.jump(HOUR + SECOND)
  await runNow(world, off.id)
  await world.startRunner()
  await world.runNow(scheduled.id)
  expect(world.provider.requests.map(({ prompt }) => prompt.split('.')[0])).toEqual([
    'By hand',
    'Scheduled',
    'Scheduled',
  ])
  expect((await world.progress(scheduled.id)).nextDueAt).toBe(scheduled.createdAt + 2 * HOUR)
})

test('after an edit only the new schedule fires, and what was overdue is accounted for', async () => {
  const world = await testWorld()
  const task = await world.addTask({ schedule: every(MINUTE) })
  world.clock.jump(150 * SECOND)
  await saveTask(world, { ...task, schedule: every(HOUR) })
  await world.startRunner()
  await world.advance(HOUR)
  expect(await summary(world)).toEqual(['skipped 2', 'done 1'])
})

test('a finishing run neither overwrites an edit nor brings a deleted task back', async () => {
  const world = await testWorld(async ({ prompt }) => {
    if (prompt.startsWith('Edit')) await saveTask(world, { ...edited, prompt: 'New.' })
    else await deleteTask(world, deleted.id)
    return 'Done.'
  })
  const edited = await world.addTask({ prompt: 'Edit me.' })
  const deleted = await world.addTask({ prompt: 'Delete me.' })
  expect((await world.runNow(edited.id)).status).toBe('done')
  expect((await world.runNow(deleted.id)).status).toBe('cancelled')
  expect((await world.rows('tasks')).map(({ prompt }) => prompt)).toEqual(['New.'])
  expect(await world.rows('progress')).toHaveLength(1)
  expect(await world.rows('leases')).toEqual([])
})

test('Pause all holds due times, and catch-up applies on resuming', async () => {
  const world = await testWorld()
  await world.addTask()
  await updateSettings(world.store, { pausedUntil: UNTIL_RESUMED })
  const runner = await world.startRunner()
  await world.advance(3 * HOUR)
  expect(await summary(world)).toEqual([])
  await updateSettings(world.store, { pausedUntil: world.clock.now() + MINUTE })
  await runner.tick()
  await world.advance(MINUTE)
  expect(await summary(world)).toEqual(['done 3'])
})

test('a task can follow another, with its result as input, but not in a loop', async () => {
  const world = await testWorld(({ prompt }) =>
    prompt.startsWith('First') ? 'Forty-two.' : 'Done.',
  )
  const first = await world.addTask({ prompt: 'First.' })
  const second = await world.addTask({
    prompt: 'Second.',
    schedule: { kind: 'after', taskId: first.id },
  })
  await world.startRunner()
  await world.advance(HOUR)
  expect(world.provider.requests[1]!.prompt).toMatch(/^Second\.[^]*Forty-two\./)
  await expect(
    saveTask(world, { ...first, schedule: { kind: 'after', taskId: second.id } }),
  ).rejects.toThrow('loop')
  await expect(deleteTask(world, first.id)).rejects.toThrow('"Second." runs after')
})

test('input past a limit is refused, and nothing is saved', async () => {
  const world = await testWorld()
  await expect(world.addTask({ prompt: 'é'.repeat(50_001) })).rejects.toThrow('100 kB')
  await expect(world.addTask({ prompt: ' ' })).rejects.toMatchObject({ field: 'prompt' })
  await expect(world.addTask({ schedule: every(999) })).rejects.toMatchObject({ field: 'every' })
  await expect(world.addTask({ runBudget: { tokens: 0 } })).rejects.toMatchObject({
    field: 'runBudget',
  })
  await transact(world.store, (tx) => tx.put('counters', { id: 'tasks', count: 10_000 }))
  await expect(world.addTask()).rejects.toThrow('10,000 tasks')
  expect(await world.rows('tasks')).toEqual([])
})

test('an idle runner commits nothing', async () => {
  const world = await testWorld()
  await world.addTask()
  let commits = 0
  const commit: World['store']['commit'] = (batch) => (commits++, world.store.commit(batch))
  const runner = await world.startRunner({ store: { ...world.store, commit } })
  await world.advance(59 * MINUTE)
  await runner.tick()
  expect([commits, runner.nextWakeAt()]).toEqual([0, world.clock.now() + MINUTE])
})
