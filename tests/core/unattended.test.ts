import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { retryRun } from '@core/actions/runs'
import { setWebhook } from '@core/api/calls'
import { gate } from '../support/gate'
import { serve } from './serve'
import { call, HOUR, MINUTE, rounds, SECOND, testWorld } from './world'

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

test("a slow post of a run's failure does not pass for the post of its retry", async () => {
  const world = await testWorld((_, index) => (index === 0 ? { status: 401 } : 'Done.'))
  const task = await world.addTask({ webhook: { format: 'json' } })
  const posted: string[] = []
  const { open: answer, opened: answered } = gate()
  const hostTools: typeof world.hostTools = {
    ...world.hostTools,
    async sendMessage({ message }) {
      posted.push(message.kind)
      await answered
      return { parts: 1 }
    },
  }
  const runner = await world.startRunner({ hostTools })
  await world.advance(HOUR + SECOND)
  const { id } = await retryRun(world, (await world.progress(task.id)).lastRun!.runId)
  await runner.tick()
  await world.settle()
  answer()
  await world.settle()
  expect(posted).toEqual(['failed', 'done'])
  expect((await world.run(id)).webhook).toMatchObject({ state: 'sent', attempts: 1 })
})
