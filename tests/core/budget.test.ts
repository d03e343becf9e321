import { expect, test } from 'vitest'
import { decide, retryRun } from '@core/actions/runs'
import { takeNotices } from '@core/delivery/channels/notification'
import { saveHarness } from '@core/harness/save'
import { tokensOf } from '@core/llm/usage'
import { updateSettings } from '@core/store/settings'
import { transact } from '@core/store/transact'
import { saveTask } from '@core/tasks/save'
import { call, DAY, every, HOUR, MINUTE, rounds, SECOND, testWorld, type World } from './world'

const spent = async (world: World) =>
  (await world.rows('spend')).find(({ scope }) => scope === 'all')!

test('three tasks that loop for ever stay under the daily cap, are stopped once, and start again next day', async () => {
  const world = await testWorld()
  // The provider bills exactly what Zod estimated, so that any excess is Zod's.
  const models = { ...world.models }
  models.call = async (request, ...rest) => {
    const reply = await world.models.call(request, ...rest)
    const { inputTokens } = await world.models.quote(request)
    return { ...reply, usage: { inputTokens, outputTokens: request.maxOutputTokens! } }
  }
  world.state.script = () => call('current_time')
  await updateSettings(world.store, { dailyBudget: { tokens: 60_000 } })
  for (let n = 0; n < 3; n++) await world.addTask({ schedule: every(MINUTE) })
  const runner = await world.startRunner({ models })
  await world.advance(8 * MINUTE)

  expect(tokensOf(await spent(world))).toBeLessThanOrEqual(60_000)
  expect(tokensOf(await spent(world))).toBeGreaterThan(55_000)
  expect(world.provider.requests.every((request) => request.max_tokens! > 0)).toBe(true)
  expect((await world.runs()).at(-1)!.error).toMatchObject({
    fix: 'budget',
    message: expect.stringContaining('60,000 tokens'),
  })
  expect((await takeNotices(world.store)).filter(({ kind }) => kind === 'failed')).toHaveLength(1)

  const calls = world.provider.requests.length
  world.clock.jump(DAY)
  await runner.tick()
  await world.settle()
  expect(world.provider.requests.length).toBeGreaterThan(calls)
})

test("a run's budget in money stops it before the call that would pass it", async () => {
  const world = await testWorld(() => ({
    ...call('current_time'),
    usage: { inputTokens: 2_000, outputTokens: 0 },
  }))
  const models = [{ id: 'priced', prices: { inputPerMillion: 10, outputPerMillion: 10 } }]
  await transact(world.store, (tx) =>
    tx.put('providers', {
      id: 'p',
      name: 'P',
      preset: 'custom',
      baseUrl: world.provider.baseUrl,
      models,
    }),
  )
  const task = await world.addTask({
    model: { providerId: 'p', model: 'priced' },
    runBudget: { usd: 0.05 },
  })
  const run = await world.runNow(task.id)
  expect(run).toMatchObject({ status: 'failed', error: { fix: 'budget' } })
  expect(run.usage.costUsd).toBeCloseTo(0.04)
})

test('a call lost in a crash counts as spent', async () => {
  const world = await testWorld((_, index) => (index === 0 ? { stall: true } : 'Done.'))
  await world.addTask({ dailyBudget: { tokens: 100_000 } })
  const doomed = await world.startRunner()
  await world.advance(HOUR)
  const reserved = tokensOf(await spent(world))
  doomed.crash()
  await world.startRunner()
  await world.advance(16 * SECOND)
  expect(reserved).toBeGreaterThan(1_000)
  expect(tokensOf(await spent(world))).toBe(reserved + 15)
})

test.each([[{}], [{ tokens: 100_000 }]])(
  'a call that was billed and gave no answer counts as spent (budget %j)',
  async (dailyBudget) => {
    const usage = { inputTokens: 100, outputTokens: 900 }
    const world = await testWorld(() => ({ reasoning: 'Hm.', finishReason: 'length', usage }))
    const run = await world.runNow((await world.addTask({ dailyBudget })).id)
    expect(run).toMatchObject({ status: 'failed', usage })
    expect(await spent(world)).toMatchObject(usage)
  },
)

test('steps side by side share a budget, instead of the first reserving it all', async () => {
  const world = await testWorld()
  const steps = ['a', 'b', 'c'].map((name) => ({
    ...({ kind: 'agent', name, prompt: name } as const),
    needs: [],
    tools: [],
  }))
  const harness = await saveHarness(world, { name: 'wide', description: '', steps })
  const task = await world.addTask({ harnessId: harness.id, runBudget: { tokens: 8_000 } })
  expect(await world.runNow(task.id)).toMatchObject({ status: 'done', error: null })
})

test('an answer that the budget cut off fails the run, and a retry has the raised budget', async () => {
  const world = await testWorld(({ max_tokens: outputTokens = 0 }) =>
    outputTokens < 5_000
      ? { text: 'Half of', finishReason: 'length', usage: { inputTokens: 10, outputTokens } }
      : 'All of it.',
  )
  const task = await world.addTask({ runBudget: { tokens: 4_000 } })
  const failed = await world.runNow(task.id)
  expect(failed).toMatchObject({ status: 'failed', reply: 'Half of', error: { fix: 'budget' } })
  await saveTask(world, { ...task, runBudget: { tokens: 40_000 } })
  expect((await world.finish(await retryRun(world, failed.id))).reply).toBe('All of it.')
})

test('a daily cap that is lowered stops a run under way', async () => {
  const world = await testWorld(async () => {
    await updateSettings(world.store, { dailyBudget: { tokens: 10 } })
    return call('current_time')
  })
  const run = await world.runNow((await world.addTask()).id)
  expect([run.error?.fix, world.provider.requests.length]).toEqual(['budget', 1])
})

test('a spent cap is told even if a silent task met it first, and again once it has been raised', async () => {
  const world = await testWorld()
  await updateSettings(world.store, { dailyBudget: { tokens: 10 } })
  await world.addTask({ schedule: every(MINUTE), notify: 'never' })
  await world.addTask({ schedule: every(90 * SECOND) })
  await world.startRunner()
  await world.advance(5 * MINUTE)
  expect(await takeNotices(world.store)).toHaveLength(1)
  await updateSettings(world.store, { dailyBudget: { tokens: 20 } })
  await world.advance(5 * MINUTE)
  expect(await takeNotices(world.store)).toHaveLength(1)
})

test('a retry that meets the same spent budget still answers in its session', async () => {
  const world = await testWorld()
  await world.addTask({ dailyBudget: { tokens: 10 } })
  await world.startRunner()
  await world.advance(HOUR)
  const run = await world.finish(await retryRun(world, (await world.runs())[0]!.id))
  expect((await world.messages(run.sessionId))[1]).toMatchObject({
    report: { error: { fix: 'budget' } },
  })
})

test('the note that a model has no price outlasts a wait for approval', async () => {
  const world = await testWorld(rounds(call('write_file', { path: 'a', content: '' })))
  const waiting = await world.runNow((await world.addTask({ runBudget: { usd: 1 } })).id)
  world.state.script = () => ({ status: 401 })
  const run = await world.finish(await decide(world, waiting.id, 'reject'))
  expect(run.notes).toEqual([expect.stringContaining('no price')])
})

/** Has 20,000 tokens to say, and keeps to the limit that it is given. */
const longWinded = ({ max_tokens = Infinity }) => ({
  text: max_tokens < 20_000 ? 'Half of' : 'All of it.',
  finishReason: max_tokens < 20_000 ? 'length' : 'stop',
  usage: { inputTokens: 10, outputTokens: Math.min(max_tokens, 20_000) },
})

test("an answer may be as long as its task's budget allows", async () => {
  const world = await testWorld(longWinded)
  const run = await world.runNow((await world.addTask({ runBudget: { tokens: 30_000 } })).id)
  expect(run).toMatchObject({ reply: 'All of it.', flags: [], usage: { outputTokens: 20_000 } })
  expect(world.provider.requests[0]!.max_tokens).toBeLessThan(30_000)
})

test('under a shared budget, a long answer gets a larger reservation, and both calls are counted', async () => {
  const world = await testWorld(longWinded)
  await updateSettings(world.store, { dailyBudget: { tokens: 120_000 } })
  const run = await world.runNow((await world.addTask()).id)
  expect(run).toMatchObject({
    reply: 'All of it.',
    flags: [],
    notes: [expect.stringMatching(/asked again/)],
  })
  expect((await spent(world)).outputTokens).toBe(8_192 + 20_000)
  expect(world.provider.requests[1]!.max_tokens).toBeLessThanOrEqual(120_000 / 3)
})

test.each([{}, { usage: null }])(
  "an answer cut at the model's own limit is flagged, and the budget is not blamed (%j)",
  async (more) => {
    const world = await testWorld(() => ({ ...longWinded({ max_tokens: 4_096 }), ...more }))
    const run = await world.runNow((await world.addTask({ runBudget: { tokens: 100_000 } })).id)
    expect(run).toMatchObject({ status: 'done', flags: ['answer-cut'], error: null })
  },
)
