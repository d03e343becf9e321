import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { retryRun, runNow, setExample } from '@core/actions/runs'
import { setWebhook } from '@core/api/calls'
import { deleteSession } from '@core/actions/sessions'
import { saveHarness } from '@core/harness/save'
import { allowCommands, userCommandPermission } from '@core/policy/commands'
import { outcomeOf, sampleOf, totalsOf } from '@core/review/compare'
import {
  changesOfDraft,
  estimateReplays,
  queueReplay,
  type ReplayChanges,
} from '@core/review/replay'
import { modelCallsIn, rebuildRequest } from '@core/review/request'
import { applyRetention } from '@core/runner/retention'
import { removeRun } from '@core/runs/finish'
import { readRun } from '@core/runs/report'
import { transact } from '@core/store/transact'
import { draftOfTask } from '@core/tasks/draft'
import { deleteTask } from '@core/tasks/save'
import { planImport } from '@core/transfer/import'
import { serve } from '../core/serve'
import { call, DAY, every, HOUR, rounds, testWorld, type World } from '../core/world'
import { listen } from '../support/site'

const viewOf = async (world: World, id: string) => (await readRun(world.store, id))!

async function replay(world: World, id: string, changes: ReplayChanges = {}) {
  const run = await world.finish(await queueReplay(world, await viewOf(world, id), changes))
  return viewOf(world, run.id)
}

test('a run is replayed after its page has gone, and changes nothing', async () => {
  const page = await listen((_, response) => response.end('The price is 5.'))
  const posts: unknown[] = []
  const hook = await serve((request, response) => (posts.push(request.url), response.end()))
  const world = await testWorld(({ prompt, toolResults }) => {
    const word = prompt.split(' ')[0]
    if (toolResults.length === 0) return call('fetch_url', { url: page.origin })
    if (toolResults.length > 1) return `${word} is done.`
    const calls = {
      write_file: { path: 'price.txt', content: word },
      keep_note: { note: `Note of ${word}` },
      memory_save: { text: `Memory of ${word}` },
      notify: { message: word },
    }
    return { toolCalls: Object.entries(calls).map(([name, input]) => ({ name, arguments: input })) }
  })
  const task = await world.addTask({
    ...{ prompt: `Old ${page.origin}`, grants: ['write_file'], webhook: { format: 'json' } },
    delivery: { kind: 'kept' },
  })
  await setWebhook(world.host.fetch, task.id, hook)
  await world.addTask({ prompt: 'Follow.', schedule: { kind: 'after', taskId: task.id } })
  const original = await world.runNow(task.id)
  expect(readFileSync(join(world.folder, 'price.txt'), 'utf8')).toBe('Old')
  rmSync(join(world.folder, 'price.txt'))
  await page.close()
  await world.advance(DAY)

  const TABLES = [
    'tasks',
    'progress',
    'carryover',
    'memory',
    'messages',
    'notices',
    'outgoing',
  ] as const
  const state = () => Promise.all(TABLES.map((table) => world.rows(table)))
  const [before, posted, runCount] = [await state(), posts.length, (await world.runs()).length]
  const { run, report } = await replay(world, original.id, { prompt: 'New words' })

  const [first, last] = [world.provider.requests[0]!, world.provider.requests.at(-1)!]
  expect(last.prompt).toBe(first.prompt.replace(`Old ${page.origin}`, 'New words'))
  expect(last.toolResults[0]).toContain('The price is 5.')
  expect(run).toMatchObject({
    status: 'done',
    reply: 'New is done.',
    unread: false,
    sessionId: null,
  })
  expect(report.toolCalls.map(({ name, status, source }) => [name, status, source])).toEqual([
    ['fetch_url', 'ok', 'recorded'],
    ['write_file', 'simulated', undefined],
    ['keep_note', 'ok', undefined],
    ['memory_save', 'simulated', undefined],
    ['notify', 'simulated', undefined],
  ])
  expect(existsSync(join(world.folder, 'price.txt'))).toBe(false)
  expect([await state(), posts.length]).toEqual([before, posted])
  expect(await world.runs()).toHaveLength(runCount + 1)

  await world.runNow(task.id)
  const next = world.provider.requests.at(-1)!
  expect(next.prompt).toMatch(/Previous result\nOld is done\.[^]*Your note\nNote of Old/)
  expect(JSON.stringify(next.messages)).not.toMatch(/New (words|is done)|of New/)
})

test('with no change it sends the same requests, and repeats no write', async () => {
  const write = call('write_file', { path: 'a.txt', content: 'one' })
  const world = await testWorld(rounds(call('current_time'), write, 'Done.'))
  const task = await world.addTask({ grants: ['write_file'], delivery: { kind: 'kept' } })
  await world.runNow(task.id)
  const { id } = await world.runNow(task.id)
  await world.advance(DAY)
  await world.runNow(task.id)
  rmSync(join(world.folder, 'a.txt'))

  const { run, report } = await replay(world, id)
  const textsAt = (index: number) =>
    world.provider.requests.at(index)!.messages.map(({ content }) => content)
  expect(textsAt(-1)).toEqual(textsAt(5))
  expect(report.toolCalls[1]).toMatchObject({ status: 'simulated', source: 'recorded' })
  expect([report.changedFiles, run.plan!.version]).toEqual([undefined, 1])
  expect(existsSync(join(world.folder, 'a.txt'))).toBe(false)
})

test('a call that was made twice gets its results in order, and a new one is read live', async () => {
  const read = (path: string) => call('read_file', { path })
  const write = call('write_file', { path: 'a.txt', content: 'second' })
  const world = await testWorld(rounds(read('a.txt'), write, read('a.txt'), 'Done.'))
  writeFileSync(join(world.folder, 'a.txt'), 'first')
  const { id } = await world.runNow((await world.addTask({ grants: ['write_file'] })).id)
  writeFileSync(join(world.folder, 'a.txt'), 'today')
  writeFileSync(join(world.folder, 'b.txt'), 'other')

  const named = await serve((_, response) => response.end('named'))
  const unnamed = await serve((_, response) => response.end('unnamed'))
  const fetches = [named, unnamed].map((url) => call('fetch_url', { url }))
  world.state.script = rounds(read('a.txt'), read('a.txt'), read('b.txt'), ...fetches, 'Done.')
  const { report } = await replay(world, id, { prompt: `See ${named}` })
  expect(report.toolCalls).toMatchObject([
    { result: 'first', source: 'recorded' },
    { result: 'second', source: 'recorded' },
    { result: 'other', source: 'live' },
    { result: expect.stringContaining('named'), source: 'live' },
    { status: 'simulated' },
  ])
})

test('it gets the same event and the same change of a watch, and leaves the watch alone', async () => {
  const world = await testWorld()
  const path = join(world.folder, 'watched.txt')
  writeFileSync(path, 'one')
  const task = await world.addTask({
    watch: { source: { kind: 'path', path }, stopAfterReport: false },
  })
  await world.runNow(task.id)
  const quiet = await world.runNow(task.id)
  writeFileSync(path, 'two')
  const { id } = await world.runNow(task.id, { input: { text: 'In Dutch' } })
  writeFileSync(path, 'three')

  await replay(world, id, { instructions: 'Shout.' })
  const [original, again] = world.provider.requests.slice(-2)
  expect(again!.prompt).toBe(original!.prompt)
  expect(again!.prompt).toMatch(/\+ ?two[^]*In Dutch/)
  expect(again!.messages[0]!.content).toContain('Shout.')
  await expect(replay(world, quiet.id)).rejects.toThrow('gave the model nothing')
  await world.runNow(task.id)
  expect(world.provider.requests.at(-1)!.prompt).toMatch(/- ?two\n\+ ?three/)
})

test("a harness's command is not run again, and later steps get what it printed then", async () => {
  const world = await testWorld()
  const command = `echo x >> ${join(world.folder, 'log')}; echo '{"n":7}'`
  await allowCommands(world.host.fetch, [userCommandPermission(command)])
  const harness = await saveHarness(world, {
    name: 'Count',
    description: '',
    steps: [
      { name: 'count', kind: 'command', command, output: { type: 'object' } },
      { name: 'say', kind: 'agent', prompt: 'Say {{steps.count.n}} at {{now}}' },
    ],
  })
  const task = await world.addTask({ harnessId: harness.id })
  const { id } = await world.runNow(task.id)
  await world.advance(DAY)
  const say = { name: 'say', kind: 'agent', prompt: 'Sing {{steps.count.n}} at {{now}}' } as const
  await saveHarness(world, { ...harness, steps: [harness.steps[0]!, say] })

  const view = await replay(world, id, await changesOfDraft(world.store, task, draftOfTask(task)))
  const [original, again] = world.provider.requests
  expect(again!.prompt).toBe(original!.prompt.replace('Say 7', 'Sing 7'))
  expect(readFileSync(join(world.folder, 'log'), 'utf8')).toBe('x\n')
  expect((await rebuildRequest(world, view, 'say/0')).caveat).toBeUndefined()
})

test('a chat turn is replayed with its history, and adds no message', async () => {
  const world = await testWorld()
  const { sessionId } = await world.chat('My name is Ada.')
  const { id } = await world.chat('Who am I?', { sessionId: sessionId! })
  await replay(world, id, { prompt: 'Spell my name.' })
  const said = world.provider.requests
    .at(-1)!
    .messages.slice(1)
    .map(({ content }) => content)
  expect(said).toEqual(['My name is Ada.', 'Done.', 'Spell my name.'])
  expect(await world.rows('messages')).toHaveLength(4)
  await deleteSession(world, sessionId!)
  expect(await world.runs()).toEqual([])
})

test("its cost is estimated at the new model's price, and counts toward the day's budget", async () => {
  const world = await testWorld(() => ({
    text: 'Done.',
    usage: { inputTokens: 1_000, outputTokens: 100 },
  }))
  const models = [{ id: 'dear', prices: { inputPerMillion: 10, outputPerMillion: 100 } }]
  const provider = { id: 'p', name: 'P', preset: 'custom', baseUrl: world.provider.baseUrl, models }
  await transact(world.store, (tx) => tx.put('providers', provider))
  const task = await world.addTask({ tools: [], dailyBudget: { tokens: 2_300 } })
  const { id } = await world.runNow(task.id)
  const changes = { model: { providerId: 'p', model: 'dear' } }
  const usage = { inputTokens: 1_000, outputTokens: 100, costUsd: 0.02 }
  expect(await estimateReplays(world, [await viewOf(world, id)], changes)).toEqual(usage)
  expect(world.provider.requests).toHaveLength(1)

  const { run } = await replay(world, id, changes)
  expect([run.usage.costUsd, run.plan!.version]).toEqual([0.02, undefined])
  const refused = (await replay(world, id)).run
  expect(refused.error!.message).toContain("This task's daily budget has no room")
  await expect(retryRun(world, refused.id)).rejects.toThrow('Replay the original')
  expect(await world.progress(task.id)).toMatchObject({ failuresInARow: 0, lastRun: { runId: id } })
})

test('what cannot be replayed says why', async () => {
  const world = await testWorld()
  const task = await world.addTask()
  const open = await runNow(world, task.id)
  await expect(replay(world, open.id)).rejects.toThrow('has not ended')
  await world.finish(open)
  await expect(replay(world, open.id, { prompt: ' ' })).rejects.toThrow('The prompt is empty')
  const queued = await queueReplay(world, await viewOf(world, open.id), {})
  await transact(world.store, (tx) => removeRun(tx, open.id))
  expect((await world.finish(queued)).error!.message).toBe('The original run is no longer kept.')
})

test('runs of the released version open, and replay as far as their journal allows', async () => {
  const world = await testWorld()
  const text = readFileSync(
    new URL('../formats/samples/release-0.1.0/export.json', import.meta.url),
    'utf8',
  )
  await (
    await planImport({ ...world, hostFetch: world.host.fetch }, text)
  ).apply({ withAccess: true })
  const views = await Promise.all((await world.runs()).map(({ id }) => viewOf(world, id)))
  const calls = views.flatMap((view) => modelCallsIn(view.steps).map(({ key }) => ({ view, key })))
  expect(calls.length).toBeGreaterThan(3)
  for (const { view, key } of calls)
    expect((await rebuildRequest(world, view, key)).caveat).toContain('from an earlier Zod')

  const original = views.find(
    ({ run, report }) => run.taskId && !run.plan?.harness && report.toolCalls[0]?.status === 'ok',
  )!
  const { name, arguments: input, result } = original.report.toolCalls[0]!
  world.state.script = rounds(call(name, input), 'Again.')
  const { run, report } = await replay(world, original.run.id, { prompt: 'New.', model: null })
  expect(report.toolCalls).toMatchObject([{ result, source: 'recorded' }])
  expect(run).toMatchObject({ status: 'done', notes: [expect.stringContaining('did not record')] })
})

test('an example outlives retention and the merging of quiet runs, and joins every comparison', async () => {
  const world = await testWorld(() => call('end_run', { outcome: 'quiet', reason: 'Same.' }))
  const task = await world.addTask({ schedule: every(HOUR), onlyIfNews: true })
  const runner = await world.startRunner()
  await world.advance(2 * HOUR)
  const example = await setExample(world, (await world.runs())[0]!.id, true)
  await world.advance(2 * HOUR)
  await runner.close()
  expect((await world.runs()).map(({ count }) => count)).toEqual([2, 2])
  expect(outcomeOf(await viewOf(world, example.id)).usage).toEqual({
    inputTokens: 10,
    outputTokens: 5,
  })

  await world.advance(100 * DAY)
  await applyRetention(world)
  expect((await world.runs()).map(({ id }) => id)).toEqual([example.id])
  world.state.script = () => 'News.'
  const ids: string[] = []
  for (let n = 0; n < 6; n++) {
    await world.advance(1_000)
    ids.unshift((await world.runNow(task.id)).id)
  }
  const replayed = await replay(world, example.id)
  await expect(setExample(world, replayed.run.id, true)).rejects.toThrow('real run')

  const { originals, monthlyRuns } = await sampleOf(world, task, task)
  expect(originals.map(({ run }) => run.id)).toEqual([...ids.slice(0, 5), example.id])
  const outcomes = originals.map((view) => outcomeOf(view, { contains: ['price'] }))
  expect(totalsOf(outcomes, monthlyRuns.old)).toMatchObject({
    runs: 6,
    quiet: 1,
    passed: 1,
    monthlyTokens: 15 * 720,
  })
})

test('an edit is tried with what it clears and the access that it implies, but none that was declined', async () => {
  const url = await serve((_, response) => response.end('page'))
  const world = await testWorld()
  writeFileSync(join(world.folder, 'a.txt'), 'text')
  const withheld = [`fetch_url:${new URL(url).host}`]
  const task = await world.addTask({ tools: ['calculator'], instructions: 'Shout.', withheld })
  const { id } = await world.runNow(task.id)

  world.state.script = rounds(
    call('read_file', { path: 'a.txt' }),
    call('fetch_url', { url }),
    'Done.',
  )
  const { instructions, ...draft } = {
    ...draftOfTask(task),
    prompt: url,
    tools: ['read_file', 'fetch_url'],
  }
  const { report } = await replay(world, id, await changesOfDraft(world.store, task, draft))
  expect(report.toolCalls).toMatchObject([{ result: 'text' }, { status: 'simulated' }])
  expect(world.provider.requests.at(-1)!.messages[0]!.content).not.toContain(instructions)
})

test('a recorded GET is a read, and a prompt that its harness ignores is named', async () => {
  const url = await serve((_, response) => response.end('page'))
  const world = await testWorld(rounds(call('http_request', { method: 'GET', url }), 'Done.'))
  const steps = [{ name: 'a', kind: 'agent' as const, prompt: 'Fixed.' }]
  const harness = await saveHarness(world, { name: 'H', description: '', steps })
  const grants = [`http_request:${new URL(url).host}`]
  const { id } = await world.runNow((await world.addTask({ grants, harnessId: harness.id })).id)
  const { run, report } = await replay(world, id, { prompt: 'Other.' })
  expect(report.toolCalls).toMatchObject([{ status: 'ok', source: 'recorded' }])
  expect(run.notes).toEqual([expect.stringContaining('The new prompt was not used')])
})

test("a month goes by a young task's own rate, or by each side's schedule", async () => {
  const world = await testWorld()
  const task = await world.addTask({ schedule: { kind: 'manual' } })
  await world.advance(2 * DAY)
  for (let n = 0; n < 3; n++) await world.runNow(task.id)
  const { monthlyRuns, originals } = await sampleOf(world, task, { ...task, schedule: every(DAY) })
  expect(monthlyRuns).toEqual({ old: 45, edited: 30 })

  await setExample(world, originals[0]!.run.id, true)
  await deleteTask(world, task.id)
  expect((await world.runs()).filter(({ example }) => example)).toEqual([])
})

test('a search gets a recorded text that is whole, and a recorded search answers no other', async () => {
  const read = (path: string, more = {}) => call('read_file', { path, ...more })
  const world = await testWorld(rounds(read('a.txt'), read('b.txt', { find: 'pear' }), 'Done.'))
  const write = (text: string) =>
    ['a.txt', 'b.txt'].forEach((name) => writeFileSync(join(world.folder, name), text.repeat(500)))
  write('pear 1\nplum 1\n')
  const { id } = await world.runNow((await world.addTask()).id)
  write('pear 2\nplum 2\n')
  world.state.script = rounds(
    read('a.txt', { find: 'plum', offset: 0 }),
    read('b.txt', { find: 'plum' }),
    'Done.',
  )
  expect((await replay(world, id)).report.toolCalls).toMatchObject([
    { source: 'recorded', result: expect.stringContaining('plum 1') },
    { source: 'live', result: expect.stringContaining('plum 2') },
  ])
})
