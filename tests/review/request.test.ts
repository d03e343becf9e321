import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { keepGoing, retryRun } from '@core/actions/runs'
import { removeMessages } from '@core/actions/sessions'
import { callHost } from '@core/api/client'
import { saveHarness } from '@core/harness/save'
import { bodyText, modelCallsIn, rebuildRequest } from '@core/review/request'
import { readRun } from '@core/runs/report'
import { updateSettings } from '@core/store/settings'
import { transact } from '@core/store/transact'
import { draftOfTask } from '@core/tasks/draft'
import { saveTask } from '@core/tasks/save'
import { serve } from '../core/serve'
import { call, DAY, HOUR, rounds, testWorld, type World } from '../core/world'
import type { ProviderRequest } from '../support/provider'

const posted = ({
  headers,
  prompt,
  toolResults,
  toolNames,
  bytes,
  receivedAt,
  aborted,
  ...body
}: ProviderRequest) => JSON.stringify(body)

async function rebuilt(world: World, runId: string) {
  const view = (await readRun(world.store, runId))!
  return Promise.all(modelCallsIn(view.steps).map(({ key }) => rebuildRequest(world, view, key)))
}

/** Changes all that a request is made of, and then compares the run's calls with `requests`. */
async function expectRebuilt(world: World, runId: string, requests: ProviderRequest[]) {
  const count = world.provider.requests.length
  await updateSettings(world.store, { systemPrompt: 'Something else.', rounds: 2 })
  await transact(world.store, (tx) =>
    tx.put('memory', { id: 'late', text: 'Speak Welsh.', pinned: true, createdAt: 1, runId: null }),
  )
  await world.advance(DAY / 48)
  const seen = await rebuilt(world, runId)
  expect(seen.map(({ body }) => JSON.stringify(body)).sort()).toEqual(requests.map(posted).sort())
  expect(seen.map(({ caveat }) => caveat)).toEqual(requests.map(() => undefined))
  expect(world.provider.requests).toHaveLength(count)
  return seen
}

test("a chat's request is rebuilt byte for byte, with its history and its file", async () => {
  const world = await testWorld(rounds(call('calculator', { expression: '6*7' }), 'It is 42.'))
  const { sessionId } = await world.chat('Hello.')
  const attachments = [{ kind: 'text' as const, name: 'notes.txt', text: 'Café 東京 '.repeat(50) }]
  const { id } = await world.chat('And now?', { sessionId: sessionId!, attachments })
  await world.chat('A later message.', { sessionId: sessionId! })

  const [first, second] = await expectRebuilt(world, id, world.provider.requests.slice(2, 4))
  expect(first!.tokens.results).toBe(0)
  expect(Object.values(second!.tokens).every((tokens) => tokens > 0)).toBe(true)
  expect(second!.tokens.prompt).toBeGreaterThan(150)
  expect(second!.tokens.history).toBeLessThan(30)
})

test('so are the rounds of a scheduled run under a budget, after its task has changed', async () => {
  const url = await serve((_, response) => response.end('The price is 5.'))
  const world = await testWorld(
    rounds(
      call('fetch_url', { url }),
      call('keep_note', { note: 'Saw 5.' }),
      call('current_time'),
      'Five.',
    ),
  )
  const task = await world.addTask({
    ...{ prompt: `Read ${url}`, instructions: 'Be brief.', rounds: 3, effort: 'low' },
    ...{ delivery: { kind: 'kept' }, runBudget: { tokens: 6_000 } },
  })
  await world.startRunner()
  await world.advance(2 * HOUR)
  const run = (await world.runs())[1]!
  const requests = world.provider.requests.slice(4)
  expect(requests).toHaveLength(4)
  expect(requests[0]!.prompt).toMatch(/Previous result\nFive\.[^]*Your note\nSaw 5\./)

  await saveTask(world, { ...draftOfTask(task), prompt: 'Other.', tools: [], enabled: false })
  await expectRebuilt(world, run.id, requests)
})

test("so are a harness's steps, its items and a second try at its schema", async () => {
  const world = await testWorld(({ prompt, toolResults }) => {
    if (prompt.startsWith('List')) return 'Not JSON.'
    if (prompt.startsWith('That answer')) return '{"fruit":["fig","plum"]}'
    return toolResults.length === 0 ? call('calculator', { expression: '1+1' }) : 'Ripe.'
  })
  const output = { type: 'object', properties: { fruit: { type: 'array' } }, required: ['fruit'] }
  const harness = await saveHarness(world, {
    name: 'Fruit',
    description: '',
    steps: [
      { name: 'list', kind: 'agent', prompt: 'List {{input}} at {{now}}', output },
      { name: 'each', kind: 'agent', prompt: 'Judge {{item}}', forEach: '{{steps.list.fruit}}' },
      {
        name: 'sum',
        kind: 'agent',
        prompt: 'Sum {{previous}}',
        instructions: 'Unlike {{lastRun}}',
      },
    ],
  })
  const task = await world.addTask({ harnessId: harness.id })
  await world.runNow(task.id)
  const before = world.provider.requests.length
  const { id, status } = await world.runNow(task.id, { input: { text: 'fruit' } })
  expect([status, before]).toEqual(['done', 8])

  await saveHarness(world, { ...harness, steps: harness.steps.slice(0, 1) })
  await expectRebuilt(world, id, world.provider.requests.slice(before))
})

test('a call that was cut to fit, or changed after a refusal, is rebuilt as it was last sent', async () => {
  const script = rounds(call('read_file', { path: 'long.txt' }), 'Long.')
  const world = await testWorld((request, index) =>
    request.stream_options
      ? { status: 400, error: 'Unknown field: stream_options' }
      : script(request, index),
  )
  writeFileSync(join(world.folder, 'long.txt'), 'Many words here. '.repeat(3_000))
  const models = [{ id: 'small', contextTokens: 4_000 }]
  const provider = { id: 'p', name: 'P', preset: 'custom', baseUrl: world.provider.baseUrl, models }
  await transact(world.store, (tx) => tx.put('providers', provider))
  const task = await world.addTask({
    model: { providerId: 'p', model: 'small' },
    tools: ['read_file'],
  })
  const { id, flags } = await world.runNow(task.id)
  expect(flags).toEqual(['input-cut'])

  await transact(world.store, (tx) => tx.delete('providers', 'p'))
  await expectRebuilt(world, id, world.provider.requests.slice(1))
})

test('a run that went on with other settings has each call as it was then', async () => {
  let isBroken = true
  const world = await testWorld(({ toolResults, tool_choice }) => {
    if (toolResults.length === 1 && isBroken) return { status: 400 }
    const expression = `${toolResults.length}+1`
    return tool_choice === 'none' ? 'Out of rounds.' : call('calculator', { expression })
  })
  const task = await world.addTask({ rounds: 2 })
  const { id } = await world.runNow(task.id)
  isBroken = false
  await saveTask(world, { ...draftOfTask(task), instructions: 'Count well.' })
  await world.finish(await retryRun(world, id))
  await world.finish(await keepGoing(world, id))

  // The second request failed, and Keep going replaced the fourth.
  const answered = world.provider.requests.filter((_, index) => index !== 1 && index !== 3)
  const seen = await expectRebuilt(world, id, answered)
  expect(seen.map(({ system }) => system.includes('Count well.'))).toEqual([
    false,
    true,
    true,
    true,
    true,
  ])
})

test('it says so when the history has been deleted', async () => {
  const world = await testWorld()
  const task = await world.addTask({ delivery: { kind: 'kept' } })
  await world.runNow(task.id)
  const { id, sessionId } = await world.runNow(task.id)
  await transact(world.store, (tx) => removeMessages(tx, sessionId!, 0))
  expect(await rebuilt(world, id)).toMatchObject([
    { caveat: expect.stringContaining('not exactly') },
  ])
})

test('neither a key nor a secret is in it', async () => {
  const url = await serve((request, response) => response.end(`Hello ${request.headers['x-key']}`))
  const { host } = new URL(url)
  const headers = { 'x-key': '{{secret.SHOP}}' }
  const world = await testWorld(
    rounds(call('http_request', { method: 'GET', url, headers }), 'Done.'),
  )
  const secret = { name: 'SHOP', value: 'hunter2-hunter2', hosts: [`http://${host}`] }
  await callHost(world.host.fetch, 'POST /api/secrets/set', secret)
  const task = await world.addTask({ grants: [`http_request:${host}`] })
  const text = bodyText((await rebuilt(world, (await world.runNow(task.id)).id))[1]!)
  expect(text).toContain('Hello [secret]')
  expect(text).not.toMatch(/hunter2|test-key/)
})

test('runs share their instructions and tools on disk', async () => {
  const world = await testWorld(rounds(call('calculator', { expression: '1+1' }), 'Two.'))
  const task = await world.addTask()
  for (let n = 0; n < 3; n++) await world.runNow(task.id)
  const setups = modelCallsIn(await world.rows('steps')).flatMap(({ setup }) => setup ?? [])
  expect(setups).toHaveLength(3)
  expect(new Set(setups.map(({ system, tools }) => system + tools)).size).toBe(1)
})
