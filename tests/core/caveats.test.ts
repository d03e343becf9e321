// What a model call loses must show on its run, and what a model writes must reach its tool.
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { decide } from '@core/actions/runs'
import { importMcp } from '@core/api/calls'
import { takeNotices } from '@core/delivery/channels/notification'
import type { Script } from '../support/provider'
import { listen } from '../support/site'
import { AWKWARD, node } from '../tools/servers'
import { call, HOUR, rounds, testWorld } from './world'

test.each<[string, Script]>([
  [
    'tools-dropped',
    ({ tools }) => (tools ? { status: 400, error: 'm does not support tools' } : 'All is well.'),
  ],
  ['answer-cut', () => ({ text: 'All is', finishReason: 'length' })],
  ['call-not-run', () => '<tool_call>{"name": "send_mail", "arguments": {}}</tool_call>'],
])(
  'a scheduled run is flagged %s, and a task that tells only of failures tells',
  async (flag, script) => {
    const world = await testWorld(script)
    await world.addTask({ notify: 'failures' })
    await world.startRunner()
    await world.advance(HOUR)
    expect(await world.runs()).toMatchObject([{ status: 'done', flags: [flag] }])
    expect(await takeNotices(world.store)).toMatchObject([
      { body: expect.stringMatching(/^Finished with problems/) },
    ])
  },
)

test('a call written as text goes through the loop like any other', async () => {
  const written =
    '<tool_call>{"name": "calculator", "arguments": {"expression": "6*7"}}</tool_call>'
  const world = await testWorld(({ toolResults: [result] }) =>
    result ? `It is ${result}.` : written,
  )
  expect(await world.runNow((await world.addTask()).id)).toMatchObject({
    reply: 'It is 42.',
    flags: [],
  })
})

const AWKWARD_JSON = String.raw`{"id":1234567890123456789,"ratio":0.1234567890123456789012,"far":1e400,"__proto__":{"a":null},"constructor":[-9007199254740993,"9007199254740993"],"text":"</think><tool_call>\u0000\ud800\"1e400\\"}`

test.each(['stdio', 'http'])(
  "a tool's arguments reach an MCP server over %s as the model wrote them",
  async (transport) => {
    const world = await testWorld(
      rounds({ toolCalls: [{ name: 'far__request', arguments: AWKWARD_JSON }] }, 'Done.'),
    )
    const site = await listen(async (request, response) => {
      const line = await text(request)
      const { id, method, params } = JSON.parse(line || '{}')
      const results: Record<string, object> = {
        initialize: {
          ...params,
          serverInfo: { name: 'far', version: '1' },
          capabilities: { tools: {} },
        },
        'tools/list': { tools: [{ name: 'request', inputSchema: { type: 'object' } }] },
        'tools/call': { content: [{ type: 'text', text: line }] },
      }
      if (!results[method]) return response.writeHead(line ? 202 : 405).end()
      response.writeHead(200, { 'content-type': 'application/json' })
      response.end(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] }))
    })
    onTestFinished(site.close)
    const far = transport === 'http' ? { url: site.origin } : node(AWKWARD, 'exact', 'echoes')
    await importMcp(world.host.fetch, JSON.stringify({ mcpServers: { far } }), {
      trustMarks: false,
    })

    const run = await world.runNow((await world.addTask({ grants: ['far/request'] })).id)
    const { toolResults, messages } = world.provider.requests[1]!
    expect(run.status).toBe('done')
    expect(toolResults[0]).toContain(`"arguments":${AWKWARD_JSON}`)
    expect(messages.at(-2)!.tool_calls![0]!.function.arguments).toBe(AWKWARD_JSON)
  },
)

test("one of Zod's own tools gets every digit of a long number", async () => {
  const world = await testWorld(
    rounds(call('memory_save', '{"text":12345678901234567890}'), 'Done.'),
  )
  await world.chat('Remember it.')
  expect(await world.rows('memory')).toMatchObject([{ text: '12345678901234567890' }])
})

test('a run that waited an hour for approval goes on with the same start of its request', async () => {
  const world = await testWorld(rounds(call('write_file', { path: 'a', content: '' }), 'Done.'))
  const waiting = await world.runNow((await world.addTask()).id)
  world.clock.jump(HOUR)
  await world.finish(await decide(world, waiting.id, 'once'))
  const [first, second] = world.provider.requests
  expect(second!.messages.slice(0, 2)).toEqual(first!.messages)
})
