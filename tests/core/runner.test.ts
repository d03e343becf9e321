import { expect, test } from 'vitest'
import { UNTIL_RESUMED } from '@core/schema'
import { decide } from '@core/actions/runs'
import { updateSettings } from '@core/store/settings'
import { transact } from '@core/store/transact'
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
