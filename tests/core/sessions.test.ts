import { expect, test } from 'vitest'
import { applyRetention } from '@core/runner/retention'
import { sendChat } from '@core/actions/chat'
import { deleteSession, updateSession } from '@core/actions/sessions'
import type { Store } from '@core/store/port'
import { call, DAY, HOUR, MINUTE, rounds, testWorld } from './world'

test("a follow-up in a task's kept session sees what the task said", async () => {
  const world = await testWorld((_, index) => `Answer ${index}.`)
  const task = await world.addTask({ delivery: { kind: 'kept' } })
  const { sessionId } = await world.runNow(task.id)
  expect((await world.runNow(task.id)).sessionId).toBe(sessionId)
  await world.chat('Why?', { sessionId: sessionId! })
  const said = world.provider.requests[2]!.messages.slice(1).map(({ content }) => content)
  expect(said).toEqual(['Report.', 'Answer 0.', 'Report.', 'Answer 1.', 'Why?'])
})

test("a shared session's history stops growing", async () => {
  const world = await testWorld()
  const task = await world.addTask({ delivery: { kind: 'kept' } })
  for (let n = 0; n < 10; n++) await world.runNow(task.id)
  expect(world.provider.requests.slice(-2).map(({ messages }) => messages.length)).toEqual([14, 14])
})

test('a deleted target session gives one new session and a note', async () => {
  const world = await testWorld()
  const sessionId = (await world.chat('Hello.')).sessionId!
  const task = await world.addTask({ delivery: { kind: 'existing', sessionId } })
  expect((await world.runNow(task.id)).sessionId).toBe(sessionId)
  await deleteSession(world, sessionId)
  const [first, second] = [await world.runNow(task.id), await world.runNow(task.id)]
  expect(first.notes).toEqual([expect.stringContaining('was deleted')])
  expect(second).toMatchObject({ sessionId: first.sessionId, notes: [] })
  expect((await world.runs()).map(({ trigger }) => trigger)).toEqual(['manual', 'manual', 'manual'])
})

test('stopping an answer keeps what it had said', async () => {
  const world = await testWorld(() => ({ text: 'Once upon', stall: true }))
  const streamed: string[] = []
  const runner = world.runner({
    runner: 'page',
    onLive: ({ delta }) => void streamed.push(delta.type),
  })
  const run = await sendChat(world, { text: 'A story.' })
  void runner.start(run.id)
  await expect.poll(() => streamed).toContain('text')
  await expect(sendChat(world, { text: 'More.', sessionId: run.sessionId! })).rejects.toThrow(
    'still being answered',
  )
  await runner.stop(run.id)
  expect((await world.messages(run.sessionId))[1]).toMatchObject({
    text: 'Once upon',
    report: { status: 'cancelled' },
  })
})

test('editing a message replaces it and all that followed', async () => {
  const world = await testWorld(({ prompt }) => `Re: ${prompt}`)
  const sessionId = (await world.chat('One')).sessionId!
  await world.chat('Two', { sessionId })
  await world.chat('Three', { sessionId })
  await world.chat('Deux', { sessionId, replaceFrom: 2 })
  expect((await world.messages(sessionId)).map(({ text }) => text)).toEqual([
    'One',
    'Re: One',
    'Deux',
    'Re: Deux',
  ])
  expect(await world.runs()).toHaveLength(2)
})

test('retention spares sessions that the user wrote in or pinned', async () => {
  const world = await testWorld()
  const task = await world.addTask()
  const ids: string[] = []
  for (let n = 0; n < 3; n++) ids.push((await world.runNow(task.id)).sessionId!)
  await updateSession(world, ids[0]!, { pinned: true })
  await world.chat('Thanks.', { sessionId: ids[1] })
  world.clock.jump(91 * DAY)
  const fresh = await world.runNow(task.id)
  await applyRetention(world)
  expect((await world.rows('sessions')).map(({ id }) => id).sort()).toEqual(
    [ids[0], ids[1], fresh.sessionId].sort(),
  )
  expect(await world.messages(ids[2]!)).toEqual([])
  expect((await world.rows('steps')).map(({ runId }) => runId)).toEqual([fresh.id])
})

test('retention spares the session that a task still delivers to', async () => {
  const world = await testWorld()
  const task = await world.addTask({ delivery: { kind: 'kept' } })
  const { sessionId } = await world.runNow(task.id)
  world.clock.jump(91 * DAY)
  await applyRetention(world)
  expect(await world.runNow(task.id)).toMatchObject({ sessionId, notes: [] })
})

test('of two messages sent to one session at once, one is refused', async () => {
  const world = await testWorld()
  const sessionId = (await world.chat('Hello.')).sessionId!
  let other: Promise<unknown> | undefined
  const get: Store['get'] = async (table, id) => {
    await (other ??= sendChat(world, { text: 'First.', sessionId }))
    return world.store.get(table, id)
  }
  await expect(
    sendChat({ ...world, store: { ...world.store, get } }, { text: 'Second.', sessionId }),
  ).rejects.toThrow('still being answered')
})

test("the timers that a task's runs set all ring in one session", async () => {
  const world = await testWorld(rounds(call('set_timer', { message: 'Tea', in: '1m' }), 'Set.'))
  await world.addTask()
  await world.startRunner()
  await world.advance(3 * HOUR + 2 * MINUTE)
  const chats = (await world.rows('sessions')).filter(({ taskId }) => taskId === null)
  expect(chats).toMatchObject([{ title: 'Reminders', nextPosition: 3 }])
})
