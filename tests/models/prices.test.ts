import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { targetsOf } from '@core/llm/providers'
import { PRICE_TABLE } from '@core/llm/proxy'
import type { ModelInfo } from '@core/schema'
import { withApi } from './setup'

async function costOf(model: ModelInfo, usage: object, baseUrl = 'https://gateway.example/v1') {
  const json = {
    choices: [{ message: { content: 'Hi' } }],
    usage: { completion_tokens: 1_000, ...usage },
  }
  const world = await withApi(
    { [`${new URL(baseUrl).pathname}/chat/completions`]: () => ({ json }) },
    { baseUrl, models: [model] },
  )
  return (await world.call()).usage.costUsd
}

const HALF_CACHED = { prompt_tokens: 20_000, prompt_tokens_details: { cached_tokens: 10_000 } }

test("the date that is shown is that of the table's installed version", () => {
  const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
  expect(devDependencies['@pydantic/genai-prices'], 'After an update, change PRICE_TABLE.').toBe(
    PRICE_TABLE.version,
  )
})

test('a well-known model has its prices at any gateway, with cached input at its own', async () => {
  expect(await costOf({ id: 'gpt-4o-2024-08-06' }, HALF_CACHED)).toBeCloseTo(
    0.025 + 0.0125 + 0.01,
    9,
  )
  expect(await costOf({ id: 'openai/gpt-4o' }, { prompt_tokens: 20_000 })).toBeCloseTo(0.06, 9)
})

test('a long request costs the higher rate throughout, where a model has one', async () => {
  expect(await costOf({ id: 'gpt-5.4' }, { prompt_tokens: 200_000 })).toBeCloseTo(0.5 + 0.015, 9)
  expect(await costOf({ id: 'gpt-5.4' }, { prompt_tokens: 300_000 })).toBeCloseTo(1.5 + 0.0225, 9)
})

test('an open model has the price of the provider that serves it, and none elsewhere', async () => {
  const [model, usage] = [{ id: 'openai/gpt-oss-120b' }, { prompt_tokens: 10_000 }]
  expect(await costOf(model, usage, 'https://api.groq.com/openai/v1')).toBeCloseTo(
    0.0015 + 0.0006,
    9,
  )
  expect(await costOf(model, usage)).toBeUndefined()
  expect(await costOf({ id: 'gpt-oss:20b' }, usage, 'http://127.0.0.1:1/v1')).toBeUndefined()
})

test("the user's prices win, and a cached price that they left out keeps its listed ratio", async () => {
  const prices = { inputPerMillion: 10, outputPerMillion: 20 }
  expect(await costOf({ id: 'gpt-4o', prices }, HALF_CACHED)).toBeCloseTo(0.1 + 0.05 + 0.02, 9)
  const own = { ...prices, cachedPerMillion: 0 }
  expect(await costOf({ id: 'gpt-4o', prices: own }, HALF_CACHED)).toBeCloseTo(0.1 + 0.02, 9)
  expect(await costOf({ id: 'unknown', prices }, HALF_CACHED)).toBeCloseTo(0.2 + 0.02, 9)
  const deepSeek = { prompt_tokens: 20_000, prompt_cache_hit_tokens: 10_000 }
  expect(await costOf({ id: 'unknown', prices: own }, deepSeek)).toBeCloseTo(0.1 + 0.02, 9)
})

test("a size or price is the user's, else the server's, else the table's", async () => {
  const data = [
    {
      id: 'gpt-4.1',
      context_length: 50_000,
      pricing: { prompt: '0.000001', completion: '0.000002' },
    },
  ]
  const models = [
    { id: 'gpt-4.1-mini', contextTokens: 9_000 },
    { id: 'gpt-4.1' },
    { id: 'gpt-5' },
    { id: 'm' },
  ]
  const { hostFetch, provider } = await withApi(
    { '/v1/models': () => ({ json: { data } }) },
    { models },
  )
  const targets = await targetsOf(hostFetch, provider)
  expect(
    targets.map((each) => [each.contextTokens, each.prices?.inputPerMillion, each.sources]),
  ).toEqual([
    [9_000, 0.4, { context: 'user', prices: 'table' }],
    [50_000, 1, { context: 'server', prices: 'server' }],
    [400_000, 1.25, { context: 'table', prices: 'table' }],
    [128_000, undefined, { context: 'assumed' }],
  ])
})

test('an open model that is named after a paid one is free', async () => {
  const model = { id: 'claude-3.7-sonnet-reasoning-gemma3-12b' }
  expect(await costOf(model, { prompt_tokens: 10_000 }, 'http://127.0.0.1:1/v1')).toBeUndefined()
})

test("with the user's own key behind OpenRouter, the cost includes what that key is charged", async () => {
  const usage = { prompt_tokens: 10, cost: 0.002, cost_details: { upstream_inference_cost: 0.04 } }
  expect(await costOf({ id: 'm' }, { ...usage, is_byok: true })).toBeCloseTo(0.042, 9)
  expect(await costOf({ id: 'm' }, usage)).toBe(0.002)
})
