// Retrying, editing and stopping a chat turn, and what a task shows after things have changed.
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { sendChat } from '@core/actions/chat'
import { answerAgain, cancelRun, decide } from '@core/actions/runs'
import { setCardState } from '@core/actions/sessions'
import { saveHarness } from '@core/harness/save'
import { PICTURE_REFUSED } from '@core/llm/quirks'
import { readRun } from '@core/runs/report'
import type { AssistantMessage, Run } from '@core/schema'
import { roundsOf } from '@renderer/activity/run/timeline'
import { call, rounds, testWorld } from './world'

test('a retry does not repeat an action, and one that fails keeps the earlier answer', async () => {
  const timer = call('set_timer', { message: 'Tea', in: '20 minutes' })
  const world = await testWorld(rounds(timer, 'Set.'))
  const { sessionId } = await world.chat('Remind me')
  const answer = async () => (await world.messages(sessionId))[1] as AssistantMessage
  const retry = async () => world.finish((await answerAgain(world, await answer()))!)

  world.state.script = rounds(timer, 'It is set.')
  expect(await retry()).toMatchObject({ status: 'done', reply: 'It is set.' })
  expect(await world.rows('timers')).toHaveLength(1)

  world.state.script = () => ({ status: 401 })
  await retry()
  expect(await answer()).toMatchObject({
    text: 'It is set.',
    report: { status: 'failed', notes: [expect.stringContaining('earlier answer')] },
  })
})

test('a retry does not repeat an action that was cut off, and starts afresh after a rejected one', async () => {
  const world = await testWorld(
    rounds(call('write_file', { path: 'a', content: 'x', append: true }), 'Done.'),
  )
  const answerTo = async ({ sessionId }: Run) =>
    (await world.messages(sessionId))[1] as AssistantMessage
  const rejected = await world.finish(await decide(world, (await world.chat('Write')).id, 'reject'))
  expect(await answerAgain(world, await answerTo(rejected))).toBeUndefined()

  const run = await sendChat(world, { text: 'Write', grants: ['write_file'] })
  let isCalled = false
  async function hangs(...input: Parameters<typeof world.hostTools.call>) {
    await world.hostTools.call(...input)
    isCalled = true
    return new Promise<never>(() => {})
  }
  void world.runner({ hostTools: { ...world.hostTools, call: hangs } }).start(run.id)
  await expect.poll(() => isCalled).toBe(true)
  await cancelRun(world, run.id)
  const retried = await world.finish((await answerAgain(world, await answerTo(run)))!)
  expect([retried.status, readFileSync(`${world.folder}/a`, 'utf8')]).toEqual(['done', 'x'])
})

test('editing the message that approved a plan takes the verdict back, and keeps the ticks', async () => {
  const world = await testWorld()
  const { sessionId, messageId } = await world.chat('Plan it')
  await setCardState(world, messageId!, 0, { approved: true, tools: [] })
  await setCardState(world, messageId!, 1, [true])
  await world.chat('Approved.', { sessionId: sessionId! })
  await world.chat('Wait.', { sessionId: sessionId!, replaceFrom: 2 })
  expect((await world.messages(sessionId))[1]).toHaveProperty('cardState', { 1: [true] })
})

test('a refused picture is left out with a note, is not sent again, and spoils no later one', async () => {
  const picture = (data: string) => [
    { kind: 'image' as const, name: 'a.png', dataUrl: `data:image/png;base64,${data}` },
  ]
  const world = await testWorld(({ messages }) =>
    JSON.stringify(messages).includes('BAAD')
      ? { status: 400, error: 'You uploaded an unsupported image.' }
      : 'Seen.',
  )
  const first = await world.chat('Look', { attachments: picture('BAAD') })
  expect(first).toMatchObject({ status: 'done', notes: [PICTURE_REFUSED] })
  const second = await world.chat('And this', {
    sessionId: first.sessionId!,
    attachments: picture('GOOD'),
  })
  expect(second).toMatchObject({ status: 'done', notes: [] })
  expect(world.provider.requests).toHaveLength(3)
  expect(JSON.stringify(world.provider.requests[2]!.messages)).toContain('GOOD')
})

test('a stop from another runner keeps the text that it had seen', async () => {
  const world = await testWorld()
  const { id, sessionId } = await sendChat(world, { text: 'Go' })
  await world.runner().stop(id, 'Half an')
  expect((await world.messages(sessionId))[1]).toMatchObject({
    text: 'Half an',
    report: { status: 'cancelled' },
  })
})

test('a quiet run clears the error before it, and a task says whose budget stopped it', async () => {
  const world = await testWorld(() => ({ status: 401 }))
  const { id } = await world.addTask({ onlyIfNews: true })
  await world.runNow(id)
  world.state.script = () => call('end_run', { outcome: 'quiet' })
  const quiet = await world.runNow(id)
  expect((await world.progress(id)).lastRun).toMatchObject({
    status: 'quiet',
    preview: '',
    endedAt: quiet.finishedAt,
  })

  const capped = await world.addTask({ runBudget: { tokens: 1 } })
  expect((await world.runNow(capped.id)).error).toMatchObject({ fix: 'budget', inTask: true })
})

test('two tasks cannot take one name, and one from the prompt is numbered', async () => {
  const world = await testWorld()
  await world.addTask({ name: 'Digest' })
  await expect(world.addTask({ name: ' digest' })).rejects.toThrow('exists already')
  expect((await world.addTask({ prompt: 'Digest' })).name).toBe('Digest 2')
})

test('an approval that was given stays in the timeline', async () => {
  const world = await testWorld()
  const steps = [
    { name: 'ask', kind: 'approval', prompt: 'Go on?' } as const,
    { name: 'write', kind: 'agent', prompt: 'Write.' } as const,
  ]
  const { id: harnessId } = await saveHarness(world, { name: 'H', description: '', steps })
  const { id } = await world.chat('', { harnessId })
  await world.finish(await decide(world, id, 'approve'))
  const [first] = roundsOf((await readRun(world.store, id))!, {})
  expect(first).toMatchObject({ title: 'ask', entries: [{ title: 'Approved', status: 'done' }] })
})
