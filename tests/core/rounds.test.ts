import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { keepGoing } from '@core/actions/runs'
import { saveHarness } from '@core/harness/save'
import { estimateTokens } from '@core/llm/tokens'
import { updateModel } from '@core/llm/providers'
import { readSteps } from '@core/runs/report'
import type { HarnessStep } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import type { ProviderRequest, Script } from '../support/provider'
import { listen } from '../support/site'
import { call, rounds, testWorld, type World } from './world'

/** Never finishes, and never repeats itself. */
const endless: Script = (request, index) =>
  request.tool_choice === 'none' ? 'Unfinished.' : call('calculator', { expression: `${index}+1` })

const withContext = (world: World, contextTokens: number) =>
  updateModel({ ...world, hostFetch: world.host.fetch }, { id: 'test-model', contextTokens })

const tokensOf = ({ messages, tools }: ProviderRequest) =>
  estimateTokens(JSON.stringify(tools)) +
  estimateTokens(
    messages
      .flatMap((each) => [
        each.content,
        ...(each.tool_calls ?? []).map((c) => c.function.arguments),
      ])
      .join(''),
  )

test('a harness step, then a task or a session, then Settings set the limit', async () => {
  const world = await testWorld(endless)
  const callsOf = async (work: Promise<unknown>) => {
    await work
    return world.provider.requests.splice(0).length - 1
  }
  await updateSettings(world.store, { rounds: 8 })
  expect(await callsOf(world.chat('Go.'))).toBe(8)
  expect(await callsOf(world.runNow((await world.addTask({ rounds: 11 })).id))).toBe(11)

  const { sessionId } = await world.chat('Go.', { rounds: 2 })
  world.provider.requests.length = 0
  expect(await callsOf(world.chat('Again.', { sessionId: sessionId! }))).toBe(2)

  const steps: HarnessStep[] = [{ kind: 'agent', name: 'work', prompt: 'Go.', rounds: 3 }]
  const harness = await saveHarness(world, { name: 'h', description: '', steps })
  const task = await world.addTask({ harnessId: harness.id, rounds: 11 })
  expect(await callsOf(world.runNow(task.id))).toBe(3)
})

test.each([0, 201, 1.5, NaN])('a limit of %s rounds is refused', async (limit) => {
  const world = await testWorld()
  await expect(world.addTask({ rounds: limit })).rejects.toThrow('from 1 to 200')
  await expect(world.chat('Go.', { rounds: limit })).rejects.toThrow('from 1 to 200')
})

test('the model is told its limit, when it is near, and when it must answer', async () => {
  const world = await testWorld(endless)
  await world.chat('Go.', { rounds: 10 })
  const { messages, toolResults } = world.provider.requests.at(-1)!
  expect(messages[0]!.content).toContain('You have 10 rounds of tool calls.')
  expect(toolResults.map((text) => /\[Zod: (.*)\]/.exec(text)?.[1]).slice(6)).toEqual([
    undefined,
    'You have 2 rounds of tool calls left.',
    'You have 1 round of tool calls left.',
    expect.stringContaining('Answer now'),
  ])
})

test('Keep going continues from the last results, repeats no action, and replaces the answer', async () => {
  const world = await testWorld(({ tool_choice, toolResults }) => {
    if (tool_choice === 'none') return 'Unfinished.'
    const line = { path: 'log', content: `${toolResults.length}\n`, append: true }
    return toolResults.length < 5 ? call('write_file', line) : 'All five.'
  })
  const task = await world.addTask({ rounds: 2, grants: ['write_file'] })
  let run = await world.runNow(task.id)
  for (const lines of [2, 4]) {
    expect(run).toMatchObject({ status: 'done', reply: 'Unfinished.', flags: ['round-limit'] })
    expect(readFileSync(join(world.folder, 'log'), 'utf8')).toHaveLength(2 * lines)
    run = await world.finish(await keepGoing(world, run.id))
  }
  expect(run).toMatchObject({ status: 'done', reply: 'All five.', flags: [] })
  expect(readFileSync(join(world.folder, 'log'), 'utf8')).toBe('0\n1\n2\n3\n4\n')
  expect(run.usage.inputTokens).toBe(10 * world.provider.requests.length)
  expect((await world.messages(run.sessionId)).map(({ text }) => text)).toEqual([
    'Report.',
    'All five.',
  ])
  await expect(keepGoing(world, run.id)).rejects.toThrow('used all of its rounds')
})

test('in a harness, Keep going redoes the later steps, unless one of them has acted', async () => {
  const world = await testWorld((request, index) => {
    if (request.prompt.startsWith('Sum up')) return request.prompt.split('\n')[0]!
    return request.toolResults.length < 3 ? endless(request, index) : 'Finished.'
  })
  async function runWith(last: HarnessStep) {
    const first: HarnessStep = { kind: 'agent', name: 'work', prompt: 'Go.', rounds: 2 }
    const harness = await saveHarness(world, {
      name: last.name,
      description: '',
      steps: [first, last],
    })
    return world.runNow((await world.addTask({ harnessId: harness.id, grants: ['write_file'] })).id)
  }

  const summed = await runWith({ kind: 'agent', name: 'sum', prompt: 'Sum up {{previous}}' })
  expect(summed.reply).toBe('Sum up Unfinished.')
  expect(await world.finish(await keepGoing(world, summed.id))).toMatchObject({
    reply: 'Sum up Finished.',
    flags: [],
  })

  const input = { path: 'out', content: '{{previous}}' }
  const saved = await runWith({ kind: 'tool', name: 'save', tool: 'write_file', arguments: input })
  await expect(keepGoing(world, saved.id)).rejects.toThrow('"save" has already acted')
})

test("a long run's result is its report, not what it said on the way", async () => {
  const world = await testWorld((_, index) => {
    if (index < 8) return { ...call('calculator', { expression: `${index}` }), text: 'Now this.' }
    return index === 8 ? { ...call('keep_note', { note: 'n' }), text: 'All fixed.' } : 'Noted.'
  })
  const run = await world.runNow((await world.addTask({ rounds: 20 })).id)
  expect(run.reply).toBe('All fixed.\n\nNoted.')
})

test('a model that goes round in circles is warned, then stopped and flagged', async () => {
  const world = await testWorld(({ tool_choice }, index) =>
    tool_choice === 'none' ? 'Stuck.' : call('calculator', { expression: `${index % 2}+1` }),
  )
  const run = await world.runNow((await world.addTask({ rounds: 200 })).id)
  expect(run).toMatchObject({ reply: 'Stuck.', flags: ['repeated-call'] })
  expect(world.provider.requests).toHaveLength(8)
  expect(world.provider.requests[4]!.toolResults[3]).toContain('Do something else')
})

test('the same call is no repetition while its result changes, or other work comes between', async () => {
  const world = await testWorld(({ toolResults: { length } }) => {
    writeFileSync(join(world.folder, 'state'), `${Math.min(length, 10)}`)
    if (length === 24) return 'Done.'
    return length > 10 && length % 2
      ? call('calculator', { expression: `${length}` })
      : call('read_file', { path: 'state' })
  })
  expect(await world.chat('Go.', { rounds: 30 })).toMatchObject({ reply: 'Done.', flags: [] })
})

test('60 rounds with 20 kB results fit a 32k context, and each result is stored once', async () => {
  const world = await testWorld((_, index) =>
    index < 60 ? call('read_file', { path: `${index}.txt` }) : 'Read all.',
  )
  for (let n = 0; n < 60; n++) {
    const text = `File ${n} begins. ${'Row 17, 2030-01-07: all is well here. '.repeat(530)}File ${n} ends.`
    writeFileSync(join(world.folder, `${n}.txt`), text)
  }
  await withContext(world, 32_000)
  const run = await world.runNow((await world.addTask({ rounds: 100 })).id)
  expect(run).toMatchObject({ status: 'done', reply: 'Read all.', flags: [] })
  expect(run.notes).toEqual(["Older tool results were shortened to fit the model's context."])

  const { requests } = world.provider
  expect(Math.max(...requests.map(tokensOf))).toBeLessThan(29_000)
  const { prompt, toolResults } = requests.at(-1)!
  expect(prompt).toMatch(/^Report\./)
  expect(toolResults).toHaveLength(60)
  expect(toolResults[59]).toContain('File 59 ends.')
  expect(toolResults[0]).toMatch(/File 0 begins[^]*read_run with call "main\/0\/0"/)
  expect(JSON.stringify(await readSteps(world.store, run.id)).length).toBeLessThan(60 * 22_000)
})

test('where even shortened rounds do not fit, the oldest go, and the model can read one again', async () => {
  const content = (n: number) => `Part ${n}. ${'word '.repeat(400)}End ${n}.`
  const world = await testWorld(({ toolResults }, index) => {
    if (index === 0) return call('read_file', { path: 'first' })
    if (index < 80) return call('write_file', { path: 'out', content: content(index) })
    return index === 80 ? call('read_run', { call: 'main/0/0' }) : toolResults.at(-1)!
  })
  writeFileSync(join(world.folder, 'first'), content(0))
  await withContext(world, 8_192)
  const run = await world.runNow((await world.addTask({ rounds: 100, grants: ['write_file'] })).id)
  expect(run).toMatchObject({ status: 'done', reply: content(0), flags: [] })
  expect(run.notes).toContain("The oldest rounds were left out to fit the model's context.")
  expect(world.provider.requests.at(-1)!.prompt).toMatch(/^Report\.[^]*your first \d+ rounds/)
  expect(Math.max(...world.provider.requests.map(tokensOf))).toBeLessThan(8_192)
})

test("a round's reads run side by side, but never beside a write", async () => {
  // No page is served until all three have been asked for.
  const waiting: (() => void)[] = []
  const site = await listen((request, response) => {
    if (waiting.push(() => response.end(request.url)) === 3) waiting.reverse().forEach((go) => go())
  })
  onTestFinished(site.close)
  const toolCalls = [
    ...['/a', '/b', '/c'].map((path) => ({
      name: 'fetch_url',
      arguments: { url: site.origin + path },
    })),
    { name: 'write_file', arguments: { path: 'x', content: 'written' } },
    { name: 'read_file', arguments: { path: 'x' } },
  ]
  const world = await testWorld(rounds({ toolCalls }, 'Done.'))
  await world.chat(`Read ${site.origin}`, { grants: ['write_file'] })
  expect(world.provider.requests[1]!.toolResults).toEqual([
    ...['/a', '/b', '/c'],
    expect.stringContaining('Wrote'),
    'written',
  ])
})
