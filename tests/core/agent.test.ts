import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { decide } from '@core/actions/runs'
import { importMcp } from '@core/api/calls'
import { takeNotices } from '@core/delivery/channels/notification'
import { saveHarness } from '@core/harness/save'
import { changeTaskGrants } from '@core/policy/grants'
import { typedHosts } from '@core/policy/hosts'
import { readRun } from '@core/runs/report'
import { call, DAY, every, HOUR, MINUTE, rounds, testWorld } from './world'

test('the loop runs tools, and tells the model of a call that was wrong', async () => {
  const toolCalls = [
    { name: 'calculator', arguments: { expression: '6 * 7' } },
    { name: 'calculator', arguments: '{"expression": ' },
    { name: 'teleport' },
    { name: 'memory_save' },
  ]
  const world = await testWorld(rounds({ toolCalls }, 'It is 42.'))
  const run = await world.chat('Multiply.')
  expect(world.provider.requests[1]!.toolResults).toEqual([
    expect.stringContaining('42'),
    expect.stringContaining('not a JSON object'),
    'Error: There is no tool named "teleport".',
    'Error: "text" is missing.',
  ])
  const { report } = (await readRun(world.store, run.id))!
  expect(report.toolCalls.map(({ status }) => status)).toEqual(['ok', 'error', 'error', 'error'])
  expect(run).toMatchObject({ status: 'done', reply: 'It is 42.', flags: [] })
})

test('after six tool rounds the model must answer, and the run is flagged', async () => {
  const world = await testWorld((request) =>
    request.tool_choice === 'none' ? 'Enough.' : call('current_time'),
  )
  expect(await world.chat('Loop.')).toMatchObject({ reply: 'Enough.', flags: ['round-limit'] })
  expect(world.provider.requests).toHaveLength(7)
})

test('an unwatched model can fail its run, but cannot quiet one whose tools all failed', async () => {
  const world = await testWorld(
    rounds(call('end_run', { outcome: 'failed', reason: 'The site is down.' })),
  )
  const task = await world.addTask({ onlyIfNews: true })
  expect(await world.runNow(task.id)).toMatchObject({
    status: 'failed',
    error: { message: expect.stringContaining('The site is down.') },
  })

  const quiet = call('end_run', { outcome: 'quiet', reason: 'Nothing new.' })
  world.state.script = rounds(call('teleport'), quiet)
  expect(await world.runNow(task.id)).toMatchObject({ status: 'done', flags: ['tools-failed'] })
  await takeNotices(world.store)
  world.state.script = rounds(quiet)
  expect(await world.runNow(task.id)).toMatchObject({ status: 'quiet', sessionId: null })
  expect(await takeNotices(world.store)).toEqual([])
})

test('a run cannot be quiet while a server that its task names is out of reach', async () => {
  const world = await testWorld(rounds(call('end_run', { outcome: 'quiet' }), 'No mail tool.'))
  const mail = { command: join(world.folder, 'missing') }
  await importMcp(world.host.fetch, JSON.stringify({ mcpServers: { mail } }))
  const task = await world.addTask({ onlyIfNews: true, tools: ['mail/unread'] })
  expect(await world.runNow(task.id)).toMatchObject({
    status: 'done',
    notes: [expect.stringContaining('mail')],
  })
})

test('a request with every built-in tool is at most 8 kB, and only its last message varies', async () => {
  const world = await testWorld()
  const task = await world.addTask({ onlyIfNews: true })
  await world.runNow(task.id)
  world.clock.jump(HOUR)
  await world.runNow(task.id)
  const [first, second] = world.provider.requests
  expect(first!.toolNames.length).toBeGreaterThanOrEqual(19)
  expect(first!.bytes).toBeLessThanOrEqual(8_000)
  expect([second!.tools, second!.messages[0]]).toEqual([first!.tools, first!.messages[0]])
})

test('a task can narrow its tools, and the others cannot be called', async () => {
  const world = await testWorld(rounds(call('memory_save', { text: 'x' }), 'Done.'))
  await world.runNow((await world.addTask({ tools: ['calculator'] })).id)
  expect(world.provider.requests[0]!.toolNames).toEqual(['calculator', 'end_run', 'keep_note'])
  expect(await world.rows('memory')).toEqual([])
})

test("a round's calls are one request, which frees the slot and runs nothing before the answer", async () => {
  const world = await testWorld()
  const [a, b] = ['a.txt', 'b.txt'].map((name) => join(world.folder, name))
  const toolCalls = [a, b].map((path) => ({
    name: 'write_file',
    arguments: { path, content: 'x', append: true },
  }))
  world.state.script = rounds({ toolCalls }, 'Done.')
  const task = await world.addTask()
  const waiting = await world.runNow(task.id)
  expect(waiting.waiting!.asks.map((ask) => ask.arguments.path)).toEqual([a, b])
  expect([existsSync(a!), await world.rows('leases')]).toEqual([false, []])
  expect(await takeNotices(world.store)).toMatchObject([{ kind: 'waiting' }])

  await world.finish(
    await decide(world, waiting.id, { 'main/0/0': 'always', 'main/0/1': 'reject' }),
  )
  expect([readFileSync(a!, 'utf8'), existsSync(b!)]).toEqual(['x', false])
  expect(world.provider.requests[1]!.toolResults[1]).toContain('rejected')
  expect((await world.runNow(task.id)).status).toBe('done')
  await changeTaskGrants(world, task.id, { remove: ['write_file'] })
  expect((await world.runNow(task.id)).status).toBe('waiting')
})

test('a waiting run counts for overlap, and is cancelled after a day', async () => {
  const world = await testWorld(
    rounds(call('write_file', { path: 'a.txt', content: 'x' }), 'Done.'),
  )
  await world.addTask({ schedule: every(10 * HOUR) })
  await world.startRunner()
  await world.advance(10 * HOUR + DAY)
  expect(await world.runs()).toMatchObject([
    { status: 'cancelled' },
    { status: 'skipped', count: 2 },
  ])
})

test('a site is fetched freely only when the user typed it', async () => {
  const world = await testWorld()
  const url = `${world.provider.baseUrl}/models`
  world.state.script = rounds(call('fetch_url', { url }), 'Done.')
  expect((await world.chat(`Read ${url}.`)).status).toBe('done')
  expect(world.provider.requests[1]!.toolResults[0]).toContain('test-model')
  expect((await world.chat(`Read ${url}`, { origin: 'suggestion' })).status).toBe('waiting')
  const attachments = [{ kind: 'text', name: 'a.txt', text: url } as const]
  expect((await world.chat('Read it.', { attachments })).status).toBe('waiting')
  expect(
    (await world.runNow((await world.addTask({ prompt: url, author: 'agent' })).id)).status,
  ).toBe('waiting')
})

test('typed hosts are sites, not file names or mail addresses', () => {
  expect(
    typedHosts(
      'See (https://Example.com/a?b), news.example.org. Then notes.md, me@mail.example and localhost:3000!',
    ),
  ).toEqual([
    ...[
      'example.com',
      'www.example.com',
      'news.example.org',
      'www.news.example.org',
      'localhost:3000',
    ],
  ])
})

test('neither a variable nor a CSS selector is taken for a site', async () => {
  const world = await testWorld()
  const steps = [
    { kind: 'agent', name: 'news', prompt: 'Go.' },
    { kind: 'agent', name: 'write', prompt: '{{ steps.news }}' },
  ] as const
  const harness = await saveHarness(world, { name: 'h', description: '', steps: [...steps] })
  const source = { kind: 'url', url: world.provider.baseUrl, selector: 'div.info' } as const
  const task = await world.addTask({
    harnessId: harness.id,
    watch: { source, stopAfterReport: false },
  })
  expect((await world.runNow(task.id)).plan!.permissions).toEqual([
    `fetch_url:${new URL(source.url).host}`,
    'folder:*',
  ])
})

test('a timer that is absurdly far off is an error that the model reads', async () => {
  const timer = call('set_timer', { message: 'x', in: '999999999999 days' })
  const world = await testWorld(rounds(timer, 'Sorry.'))
  expect((await world.chat('Remind me.')).reply).toBe('Sorry.')
  expect(world.provider.requests[1]!.toolResults[0]).toContain('ten years')
})

test('a task is made only in chat, after the user confirms, and has no grants', async () => {
  const world = await testWorld(
    rounds(call('schedule_task', { prompt: 'Review.', when: 'mondays at 9am' }), 'Done.'),
  )
  const waiting = await world.chat('Every Monday, review.', { grants: ['write_file'] })
  expect(waiting.waiting!.asks).toMatchObject([
    { kind: 'task', text: expect.stringMatching(/09:00.*Next: Mon/) },
  ])
  expect(await world.rows('tasks')).toEqual([])
  await world.finish(await decide(world, waiting.id, 'once'))
  const [task] = await world.rows('tasks')
  expect(task).toMatchObject({ prompt: 'Review.', author: 'agent', grants: [] })

  await world.runNow(task!.id)
  expect(world.provider.requests.at(-1)!.toolResults[0]).toContain('Do the work now')
  expect(await world.rows('tasks')).toHaveLength(1)
})

test('a task may turn itself off, but must ask about another', async () => {
  const world = await testWorld()
  const [one, other] = [await world.addTask(), await world.addTask()]
  world.state.script = rounds(call('list_tasks'), call('cancel_task', { id: one.id }), 'Done.')
  expect((await world.runNow(other.id)).status).toBe('waiting')
  expect(world.provider.requests[1]!.toolResults[0]).toContain(one.id)
  expect((await world.runNow(one.id)).status).toBe('done')
  expect((await world.progress(one.id)).nextDueAt).toBeNull()
})

test('memory records the run that wrote it, is found by any of its words, and can be forgotten', async () => {
  const world = await testWorld(
    rounds(
      call('memory_save', { text: 'The café opens at 8.' }),
      call('memory_search', { query: 'CAFE hours' }),
      'Done.',
    ),
  )
  const run = await world.chat('Remember.')
  const [memory] = await world.rows('memory')
  expect(memory!.runId).toBe(run.id)
  expect(world.provider.requests[2]!.toolResults[1]).toContain('"The café opens at 8."')
  world.state.script = rounds(call('memory_forget', { id: memory!.id }), 'Done.')
  await world.chat('Forget.')
  expect(await world.rows('memory')).toEqual([])
})

test('a memory search that matches no word says so, and gives the newest facts', async () => {
  const search = call('memory_search', { query: 'parking' })
  const save = call('memory_save', { text: 'The car is parked in bay 58.' })
  const world = await testWorld(rounds(search, save, search, 'Done.'))
  await world.chat('Where is it?')
  const [empty, , unmatched] = world.provider.requests.at(-1)!.toolResults
  expect(empty).toBe('Nothing in memory matches.')
  expect(unmatched).toMatch(/^No fact has those words.*\n\w+: "The car is parked in bay 58."$/)
})

test.for([
  ['cancel_task', 'list_tasks'],
  ['cancel_timer', 'list_timers'],
  ['memory_forget', 'memory_search'],
])('%s answers a guessed id by pointing to %s', async ([tool, lister]) => {
  const world = await testWorld(rounds(call(tool!, { id: 'weather' }), 'Done.'))
  await world.chat('Remove it.')
  expect(world.provider.requests[1]!.toolResults[0]).toContain(`"weather". Call ${lister}`)
})

test('a repeating timer outlives its runner, and reminds with no model call until cancelled', async () => {
  const world = await testWorld(
    rounds(call('set_timer', { message: 'Stretch', in: '10 minutes', every: '1 hour' }), 'Set.'),
  )
  const { sessionId } = await world.chat('Remind me.')
  await world.startRunner()
  await world.advance(HOUR + 10 * MINUTE)
  expect((await world.messages(sessionId)).slice(2).map(({ text }) => text)).toEqual(
    Array(2).fill('Reminder: Stretch'),
  )
  expect([(await takeNotices(world.store)).length, world.provider.requests.length]).toEqual([2, 2])

  const [timer] = await world.rows('timers')
  world.state.script = rounds(call('list_timers'), call('cancel_timer', { id: timer!.id }), 'Done.')
  await world.chat('Stop that.')
  expect(world.provider.requests.at(-1)!.toolResults).toEqual([
    expect.stringContaining('"Stretch"'),
    'Cancelled.',
  ])
  expect(await world.rows('timers')).toEqual([])
})

test("a task's tools read a calendar in the task's zone", async () => {
  const world = await testWorld(rounds(call('read_file', { path: 'a.ics' }), 'Done.'))
  writeFileSync(
    join(world.folder, 'a.ics'),
    'BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a\nDTSTART:20200106T200000Z\nSUMMARY:Call\nEND:VEVENT\nEND:VCALENDAR\n',
  )
  await world.runNow((await world.addTask({ timeZone: 'Asia/Kathmandu' })).id)
  expect(world.provider.requests[1]!.toolResults[0]).toContain('Tue 2020-01-07 01:45: Call')
})
