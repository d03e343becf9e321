import { expect, test } from 'vitest'
import { saveHarness } from '@core/harness/save'
import { createModels } from '@core/llm'
import { retryRun } from '@core/actions/runs'
import { updateSession } from '@core/actions/sessions'
import type { Store } from '@core/store/port'
import { transact } from '@core/store/transact'
import { saveTask } from '@core/tasks/save'
import { serve } from './serve'
import { DAY, every, HOUR, MINUTE, SECOND, testWorld } from './world'

test.each(['carryover', 'providers'])(
  'one failed read of %s does not fail a run',
  async (table) => {
    const world = await testWorld()
    let failures = 0
    const flaky = <T>(wanted: string, answer: Promise<T>) =>
      wanted === table && failures++ === 0 ? Promise.reject(new Error('Connection lost.')) : answer
    const store: Store = {
      ...world.store,
      get: (wanted, id) => flaky(wanted, world.store.get(wanted, id)),
      scan: (scan) => flaky(scan.table, world.store.scan(scan)),
    }
    const models = createModels({ store, clock: world.clock, hostFetch: world.host.fetch })
    await world.addTask()
    await world.startRunner({ store, models })
    await world.advance(HOUR + SECOND)
    await expect.poll(world.runs).toMatchObject([{ status: 'done', retries: [{}] }])
  },
)

test('sleep does not use up the day for which an offline run keeps trying', async () => {
  const world = await testWorld()
  await world.addTask({ schedule: every(7 * DAY) })
  world.state.online = false
  await world.startRunner()
  await world.advance(7 * DAY + MINUTE)
  world.clock.jump(2 * DAY)
  await world.advance(MINUTE)
  const [run] = await world.runs()
  expect(run!.status).toBe('queued')

  const retries = run!.retries.map((retry) => ({ ...retry, tries: 24 * 60 }))
  await transact(world.store, (tx) => tx.put('runs', { ...run!, retries }))
  await world.advance(MINUTE)
  expect((await world.run(run!.id)).status).toBe('failed')
})

test('offline runs that give up together each have their own place in a shared session', async () => {
  const world = await testWorld()
  const sessionId = (await world.chat('Hello.')).sessionId!
  for (let n = 0; n < 2; n++)
    await world.addTask({ schedule: every(10 * SECOND), delivery: { kind: 'existing', sessionId } })
  world.state.online = false
  await world.startRunner()
  await world.advance(20 * SECOND)
  const positions = (await world.messages(sessionId)).map(({ position }) => position)
  expect(positions).toEqual([0, 1, 2, 3, 4, 5])
})

test('a tool step tries again when its site is down for a moment', async () => {
  const world = await testWorld()
  let visits = 0
  const url = await serve((_, response) =>
    response.writeHead(visits++ === 0 ? 503 : 200, { 'content-type': 'text/plain' }).end('News.'),
  )
  const steps = [{ kind: 'tool', name: 'get', tool: 'fetch_url', arguments: { url } } as const]
  const harness = await saveHarness(world, { name: 'get', description: '', steps })
  const run = await world.runNow((await world.addTask({ harnessId: harness.id })).id)
  expect(run).toMatchObject({ status: 'done', reply: 'News.' })
})

test('stopping a run does not wait for the list of tools', async () => {
  const world = await testWorld()
  let asked = false
  const list: typeof world.hostTools.list = (_, signal) =>
    new Promise((_, reject) => {
      asked = true
      signal?.addEventListener('abort', () => reject(signal.reason))
    })
  await world.addTask()
  const runner = await world.startRunner({ hostTools: { ...world.hostTools, list } })
  await world.advance(HOUR)
  expect(asked).toBe(true)
  void runner.stop((await world.runs())[0]!.id)
  await world.settle()
  expect(await world.runs()).toMatchObject([{ status: 'cancelled' }])
})

test('a retry uses the model that was picked after the failure', async () => {
  const world = await testWorld(({ model }) => (model === 'better' ? 'Done.' : { status: 404 }))
  const model = { providerId: '', model: 'better' }
  const task = await world.addTask()
  const failed = [await world.runNow(task.id), await world.chat('Hello.')]
  await saveTask(world, { ...task, model })
  await updateSession(world, failed[1]!.sessionId!, { model })
  for (const { id } of failed)
    expect((await world.finish(await retryRun(world, id))).status).toBe('done')
})

test('a chat turn cannot be retried once the conversation has gone on', async () => {
  const world = await testWorld((_, index) => (index === 0 ? { status: 401 } : 'Done.'))
  const failed = await world.chat('One')
  await world.chat('Two', { sessionId: failed.sessionId! })
  await expect(retryRun(world, failed.id)).rejects.toThrow('later message')
})
