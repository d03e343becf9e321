import { expect, onTestFinished, test } from 'vitest'
import { addModelFile } from '@core/llm/on-device'
import { openShell, until } from '../cli/shell'
import { openModels } from '../models/setup'
import { startHub } from '../support/hub'
import { enginesOf, isRunning } from '../support/processes'
import { MODEL_NAME, realModel } from './support/model'

// The model's sampling is greedy, so the same prompt always gives the same answer.

test('under a daemon, a new profile gets the model and a task uses a tool', async (context) => {
  const hub = await startHub(await realModel())
  onTestFinished(hub.close)
  const { json, serve, profile } = await openShell(context)
  Object.assign(profile.env, hub.env)
  const daemon = await serve('daemon')
  expect(await json('model', 'get', MODEL_NAME, '--yes')).toMatchObject({ default: true })
  expect(enginesOf(daemon.pid)).toEqual([])

  await profile.addTask({
    prompt: 'Use the calculator: what is 1234 * 5678?',
    tools: ['calculator'],
    schedule: { kind: 'once', at: Date.now() + 2_000 },
  })
  // The first process is killed, which must cost the run no more than a retry.
  const first = await until(() => enginesOf(daemon.pid)[0])
  process.kill(first, 'SIGKILL')
  await expect
    .poll(async () => (await profile.rows('runs'))[0]?.finishedAt, { timeout: 500_000 })
    .toBeTruthy()

  const [run] = await json('runs')
  expect(await json('run', run.id)).toMatchObject({
    status: 'done',
    runner: 'daemon',
    model: MODEL_NAME,
    reply: expect.stringMatching(/7,?006,?652/),
    toolCalls: [{ name: 'calculator', result: '7006652' }],
  })
  const { usage } = (await profile.rows('runs'))[0]!
  expect(usage.estimated).toBeFalsy()
  expect(usage.inputTokens).toBeGreaterThan(usage.cachedTokens!)
  expect(usage.cachedTokens).toBeGreaterThan(100)
  expect(usage.outputTokens).toBeGreaterThan(10)
  expect(daemon.output.stderr.match(/ended unexpectedly \(SIGKILL\)/g)).toHaveLength(1)

  const [second] = enginesOf(daemon.pid)
  expect(isRunning(second!)).toBe(true)
  await daemon.stop('SIGKILL')
  await until(() => !isRunning(second!))
})

test('a call fits its schema, leaves out optional arguments, and can be forbidden', async () => {
  const { hostFetch, call } = await openModels()
  await addModelFile(hostFetch, await realModel())
  const properties = {
    city: { anyOf: [{ enum: ['Boston', 'Paris'] }, { type: 'null' }] },
    zip_code: { type: 'string', pattern: '^[0-9]+$', description: 'Only if the user gives one' },
  }
  const parameters = { type: 'object', properties, required: ['city'] }
  const request = {
    turns: [{ role: 'user' as const, text: 'What is the weather in Boston?' }],
    tools: [{ name: 'get_weather', description: 'Gets the weather in a city', parameters }],
  }

  const argumentsFor = async (text: string) =>
    (await call({ ...request, turns: [{ role: 'user', text }] })).toolCalls[0]?.arguments
  expect(await argumentsFor('What is the weather in Boston?')).toEqual({ city: 'Boston' })
  expect(await argumentsFor('What is the weather in Boston, zip code 02134?')).toEqual({
    city: 'Boston',
    zip_code: '02134',
  })
  // The grammar leaves it no way to write the city that it was asked about.
  const forced = await argumentsFor('Call get_weather with the city "Tokyo".')
  expect(['Boston', 'Paris', null]).toContain(forced!.city)

  const order = { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] }
  const { toolCalls } = await call({
    turns: [{ role: 'user', text: 'Look up order 1234567890123456789.' }],
    tools: [{ name: 'get_order', description: 'Looks up an order', parameters: order }],
  })
  expect(toolCalls).toMatchObject([{ exactJson: '{"id":1234567890123456789}' }])

  const reply = await call({ ...request, forbidTools: true, maxOutputTokens: 20 })
  expect(reply.toolCalls).toEqual([])
  expect(reply.text).toMatch(/^\w/)
})
