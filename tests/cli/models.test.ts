import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { anthropicStream, serveApi } from '../models/api-server'
import { openShell, until } from './shell'

const TASK = ['task', 'add', '--name', 'job', '--prompt', 'Report.', '--every', '1h']

test('a dollar cap holds with no price typed, and the run and the usage show cached tokens', async (context) => {
  const usage = { input_tokens: 1_000, cache_read_input_tokens: 9_000, output_tokens: 1_000 }
  const server = await serveApi({
    '/v1/messages': () =>
      anthropicStream([{ type: 'tool_use', id: 't', name: 'current_time', input: {} }], { usage }),
  })
  const { zod, json, profile } = await openShell(context)
  Object.assign(profile.env, {
    OPENAI_BASE_URL: server.baseUrl,
    ZOD_PROTOCOL: 'anthropic',
    ZOD_MODEL: 'claude-sonnet-4-6',
  })
  await json(...TASK, '--max-cost', '0.045')
  const run = await json('task', 'run', 'job')
  expect(run).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/budget/),
    usage: { cachedTokens: 18_000 },
  })
  expect(run.usage.costUsd).toBeCloseTo(2 * (0.003 + 0.0027 + 0.015), 9)
  expect((await zod('usage')).stdout).toContain('22K tokens (18K cached) · $0.04')
  expect((await zod('model', 'list')).stdout).toMatch(
    /\$3 in, \$15 out, \$0.3 cached \(built in\)[^]*from 20\d\d-/,
  )

  profile.env.ZOD_PROTOCOL = 'claude'
  expect(await zod('model', 'list')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/ZOD_PROTOCOL.*chat, responses/),
  })
})

test("a task's reasoning effort wins over its model's, and survives an edit", async (context) => {
  const { zod, json, provider } = await openShell(context, () => 'Done.')
  await json(...TASK)
  await json('task', 'run', 'job')
  expect(await json('model', 'set', 'test-model', '--effort', 'low')).toMatchObject([
    { effort: 'low' },
  ])
  await json('task', 'run', 'job')
  await json('task', 'edit', 'job', '--effort', 'High')
  await json('task', 'edit', 'job', '--every', '2h')
  await json('task', 'run', 'job')
  expect(provider.requests.map((request) => request.reasoning_effort)).toEqual([
    undefined,
    'low',
    'high',
  ])
  expect(await json('task', 'edit', 'job', '--unset', 'effort')).not.toHaveProperty('effort')
  expect(await zod('task', 'edit', 'job', '--effort', 'lots')).toMatchObject({ status: 2 })
})

test('`zod model list` names what the server serves when only its address is set', async (context) => {
  const { json, profile, provider } = await openShell(context)
  profile.env.OPENAI_BASE_URL = provider.baseUrl
  expect(await json('model', 'list')).toMatchObject([{ id: 'test-model', protocol: 'chat' }])
})

test('a key that a provider quotes with status 200 reaches no output, file or webhook', async (context) => {
  const key = 'sk-proj/0123456789abcdef'
  const { zod, json, serve, site, profile, folder } = await openShell(context)
  const provider = await site(async (request, response) => {
    const quoted = JSON.stringify(`Incorrect API key provided: ${key}`)
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    const events = [
      `{"choices":[{"delta":{"content":${quoted}}}]}`,
      `{"error":{"message":${quoted.replace('/', '\\/')}}}`,
    ]
    // One byte at a time, so that the key is cut at every place.
    for (const character of events.map((event) => `data: ${event}\n\n`).join(''))
      await new Promise((written) => response.write(character, written))
    response.end()
  })
  const posted: string[] = []
  const hook = await site(async (request, response) => {
    posted.push(await text(request))
    response.end()
  })
  Object.assign(profile.env, {
    OPENAI_BASE_URL: `${provider}/v1`,
    OPENAI_API_KEY: key,
    ZOD_MODEL: 'm',
  })
  await json('task', 'add', '--prompt', 'Report.', '--every', '1s', '--webhook', hook)
  const daemon = await serve('daemon')
  await until(() => posted.length > 0)
  const { stdout, stderr } = await daemon.stop('SIGTERM')
  await zod('export', 'all.json')
  await zod('backup', 'create')

  expect(posted[0]).toContain('Incorrect API key provided: …')
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  )
  const written = files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1'))
  expect(files.map(({ name }) => name)).toContain('all.json')
  expect(
    [stdout, stderr, ...posted, ...written].filter(
      (each) => each.includes('0123456789abcdef') && each.includes('sk-proj'),
    ),
  ).toEqual([])
})
