import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { CONNECT_A_MODEL, DEMO_PROMPTS } from '@core/llm/demo/tour'
import { createHostTools } from '@core/api/tools'
import { systemClock as clock } from '@core/util/clock'
import type { Run } from '@core/schema'
import { readCard } from '@core/reply/cards'
import { parseReply } from '@core/reply/sections'
import { decide, runNow } from '@core/actions/runs'
import { readRun } from '@core/runs/report'
import { createScheduler } from '@core/runner/scheduler'
import { sendChat } from '@core/actions/chat'
import { list } from '@core/store/transact'
import { findTask } from '@core/tasks/save'
import { planStarter, STARTERS } from '@core/transfer/starters'
import { tempFolder } from '../support/folder'
import { listen } from '../support/site'
import { openModels, serve } from './setup'

/** The real loop and the real tools, with no provider set up. */
async function openDemo() {
  const { store, hostFetch, models } = await openModels()
  const ctx = { store, clock, hostFetch }
  const scheduler = createScheduler({
    ...ctx,
    models,
    hostTools: createHostTools(hostFetch),
    runner: 'command',
    isPreferred: () => true,
    onError: (error) => expect.fail(String(error)),
  })
  onTestFinished(() => scheduler.close())

  async function finish({ id }: Run) {
    await scheduler.start(id)
    const { run, report } = (await readRun(store, id))!
    return { ...run, report, tools: report.toolCalls.map(({ name }) => name) }
  }
  return {
    ctx,
    finish,
    ask: async (text: string, harnessId?: string) =>
      finish(await sendChat(ctx, { text, harnessId })),
    runTask: async (name: string) => finish(await runNow(ctx, (await findTask(store, name)).id)),
    async install(id: string, answer = '') {
      await (
        await planStarter(
          ctx,
          STARTERS.find((starter) => starter.id === id)!,
          answer,
        )
      ).apply({ withAccess: true })
    },
  }
}

test('the demo really calls its tools, and labels every answer', async () => {
  const { ask } = await openDemo()
  for (const [prompt, tool, words] of [
    ['What is (12 + 1,000) times 3?', 'calculator', '3036'],
    ['Convert 2 km to m', 'calculator', '2000 m'],
    ['Remember that I take my tea black.', 'memory_save', 'remember'],
    ['What do you remember about tea?', 'memory_search', '- I take my tea black'],
    ['What is my locker number?', 'memory_search', 'Nothing in memory matches'],
    ['What time is it?', 'current_time', String(new Date().getFullYear())],
    ['Remind me in 10 minutes to stretch', 'set_timer', '"stretch"'],
  ] as const) {
    const run = await ask(prompt)
    expect(run).toMatchObject({ status: 'done', flags: [], tools: [tool], report: { demo: true } })
    expect(run.reply).toContain(words)
    expect(run.reply).toContain('Scripted demo')
  }
  expect((await ask('What is 2 apples in pears?')).reply).toContain('[error:calculator]')
})

test('an unknown prompt is offered ones that work, and the sample task stays on the demo and schedules no copy of itself', async () => {
  const { ctx, ask, finish, runTask } = await openDemo()
  const { reply } = await ask('Who won the cup?')
  expect(reply.split('[suggestions]\n')[1]!.split('\n')).toEqual([...DEMO_PROMPTS, CONNECT_A_MODEL])
  for (const prompt of DEMO_PROMPTS.slice(0, -1)) expect((await ask(prompt)).reply).not.toBe(reply)

  const waiting = await ask(DEMO_PROMPTS.at(-1)!)
  const dates = waiting.waiting!.asks[0]!.text.split('Next: ')[1]!.split(' · ')
  expect(new Set(dates).size).toBe(3)
  await decide(ctx, waiting.id, 'once')
  await finish(waiting)
  const [task] = await list(ctx.store, { table: 'tasks', index: 'id' })
  expect(task!.schedule).toEqual({ kind: 'every', everyMs: 10_000 })
  expect(task!.model).toEqual({ providerId: 'demo', model: 'scripted' })
  expect(await runTask(task!.id)).toMatchObject({ status: 'done', tools: ['current_time'] })
})

test('the demo shows all sixteen cards, with no line left over', async () => {
  const { reply } = await (await openDemo()).ask('Show me every card')
  const cards = parseReply(reply).map(readCard)
  expect(new Set(cards.map(({ card }) => card.kind).filter((kind) => kind !== 'text')).size).toBe(
    16,
  )
  expect(cards.flatMap(({ unfit }) => unfit)).toEqual([])
})

test('the recap leaves out what tasks said, and a brief of a feed lists headlines', async () => {
  const { install, runTask } = await openDemo()
  const item = '<item><title>Bridge opens</title><link>http://127.0.0.1/a</link></item>'
  const { origin, close } = await listen((_, response) => {
    response.setHeader('content-type', 'application/rss+xml')
    response.end(`<rss version="2.0"><channel><title>Town</title>${item}</channel></rss>`)
  })
  onTestFinished(close)
  await install('morning-brief', origin)
  expect((await runTask('Morning brief')).reply).toContain('- [Bridge opens](http://127.0.0.1/a)')

  await install('nightly-recap')
  const { status, report } = await runTask('Nightly recap')
  expect([status, report.toolCalls[0]!.result]).toEqual(['quiet', 'Nothing was found.'])
})

test('the five starters give an answer from what they read', async () => {
  const { ctx, ask, install, runTask } = await openDemo()
  const { baseUrl } = await serve(undefined, { '/v1/news': { headline: 'Heat pumps sell out' } })
  const folder = join(tempFolder(), 'papers')
  mkdirSync(folder)
  writeFileSync(join(folder, 'old.txt'), 'Old')

  await install('nightly-recap')
  expect((await runTask('Nightly recap')).status).toBe('quiet')
  await ask('What is 6 * 7?')
  expect((await runTask('Nightly recap')).reply).toContain('6 * 7')

  await install('morning-brief', `${baseUrl}/news`)
  expect((await runTask('Morning brief')).reply).toMatch(/Your brief.*Heat pumps/s)
  expect((await runTask('Morning brief')).reply).toContain('Nothing is new')

  await install('page-watcher', `${baseUrl}/news`)
  expect((await runTask('Watch 127.0.0.1')).reply).toMatch(/first check.*Heat pumps/s)

  await install('folder-digest', folder)
  expect((await runTask('Folder digest')).reply).toContain('old.txt')
  writeFileSync(join(folder, 'new.txt'), 'New')
  expect((await runTask('Folder digest')).reply).toMatch(/^\*\*New\*\*\s+- new.txt/)

  await install('draft-critique-revise')
  const harnesses = await list(ctx.store, { table: 'harnesses', index: 'id' })
  const revised = await ask('Shorter notes', harnesses.find(({ steps }) => steps.length === 4)!.id)
  expect(revised.reply).toMatch(/Shorter notes.*1 long sentence taken out/s)
})

test('the demo works out a whole expression, never a part of it', async () => {
  const { ask } = await openDemo()
  const sums = {
    'sqrt(16) + 2': 6,
    '.5 * 4': 2,
    '2(3+4)': 14,
    '3! + 1': 7,
    '10 % 3 + 1': 2,
    '$5 + $3 * 2': 11,
    '1e+3 * 2 (roughly)': 2000,
    'max(1, 2) + 3': 5,
    '1,200 / max(2,4)': 300,
  }
  for (const [sum, value] of Object.entries(sums))
    expect((await ask(`What is ${sum}?`)).reply).toContain(`= **${value}**`)
})
