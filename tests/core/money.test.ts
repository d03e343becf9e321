import { setImmediate } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { cancelRun, runNow } from '@core/actions/runs'
import { dailyBudgetWarning, taskBudgetWarning } from '@core/agent/budget-warning'
import { createModels } from '@core/llm'
import { listProviders, saveProvider, updateModel } from '@core/llm/providers'
import { formatUsage, tokensOf } from '@core/llm/usage'
import type { ModelInfo } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { saveTask } from '@core/tasks/save'
import { MAX_ANSWER_CHARS } from '@core/util/limits'
import type { Answer } from '../support/provider'
import { DAY, every, HOUR, SECOND, testWorld, type World } from './world'

const spent = async (world: World) =>
  (await world.rows('spend')).find(({ scope }) => scope === 'all')!
const apiOf = ({ store, clock, host }: World) => ({ store, clock, hostFetch: host.fetch })
const priced = (id: string, price: number): ModelInfo => ({
  id,
  prices: { inputPerMillion: price, outputPerMillion: price },
})
const addModels = (world: World, ...models: ModelInfo[]) =>
  saveProvider(apiOf(world), {
    ...{ id: 'p', name: 'Acme', preset: 'custom', baseUrl: world.provider.baseUrl, models },
  })
const billed = (inputTokens: number, outputTokens: number, costUsd?: number): Answer => ({
  text: 'Done.',
  usage: { inputTokens, outputTokens, costUsd },
})
const delta = (fields: object) => ({ choices: [{ index: 0, delta: fields }] })
const argumentsDelta = (text: string) =>
  delta({ tool_calls: [{ index: 0, id: 'c', function: { name: 'notify', arguments: text } }] })

describe('a cap that was passed is flagged, and then holds', () => {
  test.each<[string, Answer, object, ModelInfo?]>([
    ['a cost with no price known', billed(1_500, 50, 0.5), { usd: 0.01 }],
    ['a cost with placeholder counts', billed(10, 5, 0.5), { usd: 0.01 }],
    ['a cost with far more input', billed(100_000, 50, 0.5), { usd: 0.01 }],
    ['a cost above the price', billed(1_500, 50, 0.5), { usd: 0.01 }, priced('m', 1)],
    ['a cost for a free model', billed(1_500, 50, 0.5), { usd: 0.01 }, priced('m', 0)],
    ['more input than was sent', billed(9_000, 5), { tokens: 5_000 }],
    ['hidden reasoning past the limit', billed(1_500, 9_000), { tokens: 5_000 }],
  ])('%s', async (_, answer, runBudget, model) => {
    const world = await testWorld(() => answer)
    if (model) await addModels(world, model)
    const task = await world.addTask({ runBudget })
    expect(await world.runNow(task.id)).toMatchObject({
      status: 'done',
      flags: ['over-budget'],
      notes: [expect.stringMatching(/This run's budget was passed: .* used/)],
    })

    // Another runner, which has only the store to go by.
    const next = await runNow(world, task.id)
    await world.runner({ models: createModels(apiOf(world)) }).start(next.id)
    expect((await world.run(next.id)).error).toMatchObject({
      fix: 'budget',
      message: expect.stringContaining('billed before'),
    })
    expect(world.provider.requests).toHaveLength(1)

    await saveTask(world, { ...task, runBudget: { usd: 5, tokens: 500_000 } })
    expect(await world.runNow(task.id)).toMatchObject({ status: 'done', flags: [] })
  })

  test('on the next day too, and a quiet run that passes it is not quiet', async () => {
    const toolCalls = [{ name: 'end_run', arguments: { outcome: 'quiet' } }]
    const world = await testWorld(() => ({ ...billed(1_500, 50, 0.5), toolCalls }))
    await updateSettings(world.store, { dailyBudget: { usd: 0.1 } })
    const task = await world.addTask({ onlyIfNews: true })
    expect(await world.runNow(task.id)).toMatchObject({ status: 'done', flags: ['over-budget'] })
    world.clock.jump(DAY)
    expect((await world.runNow(task.id)).error?.fix).toBe('budget')
    expect(world.provider.requests).toHaveLength(1)
  })
})

test('a provider that counts a little more than Zod gets a shorter allowance, and is still used', async () => {
  const world = await testWorld(({ max_tokens = 0 }) => billed(3_000, max_tokens + 2))
  const task = await world.addTask({ runBudget: { tokens: 5_000 } })
  expect((await world.runNow(task.id)).flags).toEqual(['over-budget'])
  const next = await world.runNow(task.id)
  expect(next).toMatchObject({ status: 'done', flags: [] })
  expect(tokensOf(next.usage)).toBeGreaterThan(4_900)
  expect(tokensOf(next.usage)).toBeLessThanOrEqual(5_000)
})

test('a learned price lets the runs that fit a daily cap go ahead', async () => {
  const world = await testWorld(() => billed(100, 20, 0.004))
  const task = await world.addTask({ dailyBudget: { usd: 0.01 } })
  const runs = []
  for (let n = 0; n < 3; n++) runs.push(await world.runNow(task.id))
  expect(runs.map(({ status }) => status)).toEqual(['done', 'done', 'failed'])
  expect((await spent(world)).costUsd).toBeCloseTo(0.008)
})

test("a learned price outlasts an edit of its provider, and gives way to the user's new one", async () => {
  const world = await testWorld(() => billed(1_500, 50, 0.5))
  await addModels(world, { id: 'm' })
  const task = await world.addTask({ runBudget: { usd: 0.01 } })
  await world.runNow(task.id)
  const learned = async () => (await listProviders(apiOf(world))).at(-1)?.learned
  await addModels(world, { id: 'm', effort: 'low' })
  expect(await learned()).toHaveLength(1)
  await updateModel(apiOf(world), priced('m', 1))
  expect(await learned()).toBeUndefined()
})

test('saving a dollar cap warns of each model that has no price, until one is known', async () => {
  const world = await testWorld(() => billed(1_500, 50, 0.001))
  const task = await world.addTask({ runBudget: { usd: 1 } })
  expect(await taskBudgetWarning(world, task)).toMatch(/no price for test-model/)
  expect(await taskBudgetWarning(world, { ...task, runBudget: { tokens: 9 } })).toBeUndefined()
  await world.runNow(task.id)
  expect(await taskBudgetWarning(world, task)).toBeUndefined()

  await updateSettings(world.store, { fallbackModel: { providerId: '', model: 'spare' } })
  expect(await dailyBudgetWarning(world)).toBeUndefined()
  await updateSettings(world.store, { dailyBudget: { usd: 1 } })
  expect(await dailyBudgetWarning(world)).toMatch(/no price for spare,/)
})

test('a report that is negative or not a number gives nothing back to the budget', async () => {
  const usage = { prompt_tokens: -5_000, completion_tokens: 'many', cost: -3 }
  const events = [delta({ content: 'Done.' }), { choices: [], usage }, '[DONE]']
  const world = await testWorld(() => ({ events }))
  await addModels(world, priced('m', 1))
  const run = await world.runNow((await world.addTask({ dailyBudget: { usd: 1 } })).id)
  expect(run.usage).toMatchObject({ outputTokens: 2, estimated: true })
  expect(run.usage.costUsd).toBeCloseTo(tokensOf(run.usage) / 1e6, 9)
})

const LONG = 'word '.repeat(30_000)

test.each<[string, Answer]>([
  ['between its events', { events: [argumentsDelta(`{"message":"${LONG}`)] }],
  ['inside an event', { body: `data: ${JSON.stringify(argumentsDelta(LONG)).slice(0, -9)}` }],
  [
    'after an early report',
    {
      events: [
        { choices: [], usage: { prompt_tokens: 1_500, completion_tokens: 1 } },
        argumentsDelta(LONG),
      ],
    },
  ],
])('a long tool call is counted when its stream breaks %s', async (_, answer) => {
  const world = await testWorld(() => answer)
  const run = await world.runNow((await world.addTask({ dailyBudget: { tokens: 5_000 } })).id)
  expect(run).toMatchObject({ error: { fix: 'budget' }, usage: { estimated: true } })
  expect(run.notes).toEqual([expect.stringMatching(/daily budget was passed: ~/)])
  expect((await spent(world)).outputTokens).toBeGreaterThan(30_000)
  expect(world.provider.requests).toHaveLength(1)
})

test.each([
  ['long words', ' understanding', 1],
  ['Chinese', '我们', 1],
  ['indented code', '\n        return', 2],
])(
  'a provider that keeps to the limit in %s is heard out, though Zod estimates more',
  async (_, piece, tokens) => {
    let pieces = 0
    const world = await testWorld(({ max_tokens = 0 }) => {
      pieces = Math.floor(max_tokens / tokens) - 1
      const usage = { prompt_tokens: 100, completion_tokens: pieces * tokens }
      const text = Array<object>(pieces).fill(delta({ content: piece }))
      return { events: [...text, { choices: [], usage }, '[DONE]'] }
    })
    const run = await world.runNow((await world.addTask({ runBudget: { tokens: 5_000 } })).id)
    expect(run).toMatchObject({ status: 'done', flags: [] })
    expect(run.reply.trim()).toBe(piece.repeat(pieces).trim())
    expect(run.usage).toEqual({ inputTokens: 100, outputTokens: pieces * tokens })
  },
)

describe('a provider that ignores the limit and never stops', () => {
  const many = (event: object) => ({ events: Array<object>(4_000).fill(event) })

  test.each<[string, Answer]>([
    ['in its text', many(delta({ content: 'and so on ' }))],
    ['in blanks', many(delta({ content: '\n\n\n\n' }))],
    ['in its reasoning', many(delta({ reasoning_content: 'and so on ' }))],
    ['in a tool call', many(argumentsDelta('and so on '))],
  ])('is cut off at the allowance %s', async (_, answer) => {
    const world = await testWorld(() => answer)
    const run = await world.runNow((await world.addTask({ runBudget: { tokens: 5_000 } })).id)
    expect(run.error?.message).toMatch(/This run's budget cut the answer off/)
    expect(run.usage.estimated).toBe(true)
    expect(Math.abs(tokensOf(run.usage) - 5_000)).toBeLessThan(10)
    expect(world.provider.requests).toHaveLength(1)
  })

  test('is cut off at a stated size with no budget, and hung up on', async () => {
    const world = await testWorld((request) => ({
      text: (async function* () {
        while (!request.aborted) yield await setImmediate('and so on '.repeat(1_000))
      })(),
    }))
    const run = await world.runNow((await world.addTask()).id)
    expect(run).toMatchObject({
      flags: ['answer-cut'],
      notes: [expect.stringContaining('cut it off at 1,000,000 characters')],
      usage: { estimated: true },
    })
    expect(run.reply.length).toBe(MAX_ANSWER_CHARS)
    await expect.poll(() => world.provider.requests[0]!.aborted, { timeout: 30_000 }).toBe(true)
  })

  test('is cut off in a line that has no end', async () => {
    const world = await testWorld(() => ({ body: `data: ${'x'.repeat(9 * MAX_ANSWER_CHARS)}` }))
    await addModels(world, { id: 'm' })
    const run = await world.runNow((await world.addTask()).id)
    expect(run.error?.message).toMatch(/did not stop/)
  })
})

describe('an estimate is marked as one', () => {
  /** Starts a run whose provider goes silent after a few words. */
  async function stalledRun(given: Parameters<World['addTask']>[0]) {
    const world = await testWorld(() => ({ text: 'A few words', stall: true }))
    await addModels(world, priced('m', 10))
    const task = await world.addTask({ schedule: every(DAY), ...given })
    const { id } = await runNow(world, task.id)
    const streamed: string[] = []
    const runner = await world.startRunner({ onLive: ({ delta }) => streamed.push(delta.type) })
    await expect.poll(() => streamed, { timeout: 30_000 }).toContain('text')
    return { world, task, id, runner }
  }

  test.each([{ tokens: 8_000 }, {}])(
    'a cancelled run counts what had streamed (budget %j)',
    async (dailyBudget) => {
      const { world, task, id, runner } = await stalledRun({ dailyBudget })
      await cancelRun(world, id)
      await runner.tick()
      await world.settle()
      const { usage } = await world.run(id)
      expect(usage).toMatchObject({ outputTokens: 3, estimated: true })
      expect(formatUsage(usage)).toMatch(/^~.* tokens · ~\$/)
      expect(await spent(world)).toMatchObject({ outputTokens: 3, estimated: true })

      world.state.script = () => 'Done.'
      expect(await world.runNow(task.id)).toMatchObject({ status: 'done' })
      expect(await spent(world)).toMatchObject({ outputTokens: 8, estimated: true })
    },
  )

  test('so does a run that passes its deadline', async () => {
    const { world, id } = await stalledRun({ runBudget: { usd: 1 }, deadlineMs: 10 * SECOND })
    await world.advance(11 * SECOND)
    expect(await world.run(id)).toMatchObject({
      status: 'failed',
      usage: { outputTokens: 3, estimated: true },
    })
  })

  test('a reservation that a crash left stays marked after the run has finished', async () => {
    const world = await testWorld((_, index) => (index === 0 ? { stall: true } : 'Done.'))
    await world.addTask({ dailyBudget: { tokens: 100_000 } })
    const doomed = await world.startRunner()
    await world.advance(HOUR)
    doomed.crash()
    await world.startRunner()
    await world.advance(16 * SECOND)
    const [run] = await world.runs()
    const marked = { estimated: true, estimatedTokens: tokensOf(run!.usage) - 15 }
    expect(run).toMatchObject({ status: 'done', usage: marked })
    expect(await spent(world)).toMatchObject(marked)
  })

  test('a reservation that the real usage has replaced leaves no mark', async () => {
    const world = await testWorld()
    const run = await world.runNow((await world.addTask({ dailyBudget: { tokens: 9_000 } })).id)
    expect(run.usage).toEqual({ inputTokens: 10, outputTokens: 5 })
    expect(await spent(world)).not.toHaveProperty('estimated')
  })
})

describe('the fallback', () => {
  async function withFallback(first: Answer, second: Answer | string, price = 50) {
    const world = await testWorld(({ model }) => (model === 'first' ? first : second))
    await addModels(world, priced('first', 1), priced('spare', price))
    await updateSettings(world.store, { fallbackModel: { providerId: 'p', model: 'spare' } })
    return world
  }

  test('answers for a model that fails, whose half-answer is withdrawn but counted', async () => {
    const world = await withFallback({ text: 'Half', cut: true }, 'Whole')
    const deltas: string[] = []
    const { id } = await runNow(world, (await world.addTask()).id)
    await world.runner({ onLive: ({ delta }) => deltas.push(delta.type) }).start(id)
    expect(await world.run(id)).toMatchObject({
      reply: 'Whole',
      usage: { outputTokens: 1 + 5 },
      notes: [expect.stringMatching(/fallback, spare, answered.*Acme/)],
    })
    expect(deltas).toEqual(['restart', 'text', 'restart', 'text'])
  })

  test('is tried again with the first model, and both faults are named', async () => {
    const world = await withFallback({ status: 503 }, { status: 401 })
    const run = await world.runNow((await world.addTask()).id)
    expect(run.error?.message).toMatch(/status 503.*fallback failed too.*API key/s)
    expect(world.provider.requests).toHaveLength(6)
  })

  test.each([
    [50, 0.2, 1_000, 4_000],
    [2, 0.2, 90_000, 100_000],
  ])('at $%d a million gets what $%d buys at that price', async (price, usd, least, most) => {
    const world = await withFallback({ status: 401 }, 'Whole', price)
    await world.runNow((await world.addTask({ runBudget: { usd } })).id)
    expect(world.provider.requests[1]!.max_tokens).toBeGreaterThan(least)
    expect(world.provider.requests[1]!.max_tokens).toBeLessThan(most)
  })

  test('is not asked when the budget has no room at its price', async () => {
    const world = await withFallback({ status: 503 }, 'Whole')
    const run = await world.runNow((await world.addTask({ runBudget: { usd: 0.01 } })).id)
    expect(run.error?.message).toMatch(/status 503.*no room.*A call to spare needs/s)
    expect(world.provider.requests.map(({ model }) => model)).toEqual(['first', 'first', 'first'])
    expect(run.usage).toEqual({ inputTokens: 0, outputTokens: 0, costUsd: 0 })
  })
})
