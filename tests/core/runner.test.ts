import { expect, test } from 'vitest'
import { decide, runNow } from '@core/actions/runs'
import { UNTIL_RESUMED } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { transact } from '@core/store/transact'
import { detailsOf } from '@core/util/errors'
import { call, HOUR, rounds, testWorld } from './world'

test('a task that cannot be read is reported, and holds up no other', async () => {
  const world = await testWorld()
  const daily = { kind: 'daily', time: '09:00' } as const
  const [broken, sound] = [
    await world.addTask({ schedule: daily }),
    await world.addTask({ schedule: daily }),
  ]
  await transact(world.store, (tx) => tx.put('tasks', { ...broken, timeZone: 'Mars/Olympus' }))
  const errors: unknown[] = []
  await world.startRunner({ onError: (error) => errors.push(error) })
  await world.advance(HOUR)
  expect(await world.runs()).toMatchObject([{ taskId: sound.id, status: 'done' }])
  expect(String(errors[0])).toContain('Mars/Olympus')
})

test('a run that the user approves goes on during Pause all', async () => {
  const world = await testWorld(
    rounds(call('write_file', { path: 'a.txt', content: 'x' }), 'Done.'),
  )
  await world.addTask()
  const runner = await world.startRunner()
  await world.advance(HOUR)
  await updateSettings(world.store, { pausedUntil: UNTIL_RESUMED })
  const { id } = await decide(world, (await world.runs())[0]!.id, 'once')
  await runner.tick()
  await world.settle()
  expect((await world.run(id)).status).toBe('done')
})

test('an ended run that still has questions is cleared, and does not make the tick spin', async () => {
  const world = await testWorld()
  const run = await world.chat('Hello')
  await transact(world.store, (tx) =>
    tx.put('runs', { ...run, waiting: { asks: [], expiresAt: 1 } }),
  )
  await world.startRunner()
  expect(await world.run(run.id)).toMatchObject({ status: 'done', waiting: null })
})

test('work that no commit can finish is reported once, and other tasks still run', async () => {
  const world = await testWorld()
  const timer = { id: 'stuck', message: 'x', dueAt: 1, everyMs: null, sessionId: null }
  await transact(world.store, (tx) => tx.put('timers', timer))
  // The index lists it as due, but the row says that it is not.
  const store = {
    ...world.store,
    get: (table, id) => world.store.get(table, table === 'timers' ? '' : id),
  }
  const errors: unknown[] = []
  await world.addTask({ schedule: { kind: 'once', at: world.clock.now() + 3_000 } })
  await world.startRunner({ store, onError: (error) => errors.push(error) })
  await world.advance(2_000)
  expect(errors).toMatchObject([{ message: expect.stringContaining('stuck') }])
  await world.advance(3_000)
  expect(await world.runs()).toMatchObject([{ status: 'done' }])
})

test('a bug in a model call fails the run at once, and is logged once with its stack', async () => {
  const world = await testWorld()
  const bug = new TypeError('x is not a function')
  const errors: unknown[] = []
  const models = { ...world.models, call: () => Promise.reject(bug) }
  const { id } = await runNow(world, (await world.addTask()).id)
  await world.runner({ models, onError: (error) => errors.push(error) }).start(id)
  expect(await world.run(id)).toMatchObject({
    status: 'failed',
    retries: [],
    error: { message: expect.stringContaining('bug') },
  })
  expect(errors.map(detailsOf)).toEqual([bug.stack])
})
