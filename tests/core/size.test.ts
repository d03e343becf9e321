import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { updateSession } from '@core/actions/sessions'
import { callHost } from '@core/api/client'
import { fireTimer } from '@core/delivery/reminders'
import { applyRetention } from '@core/runner/retention'
import { readSteps } from '@core/runs/report'
import { transact } from '@core/store/transact'
import { deleteTask } from '@core/tasks/save'
import { compactDatabase } from '@host/sqlite/compact'
import { call, DAY, every, HOUR, MINUTE, rounds, testWorld, type World } from './world'

const count = (world: World, query: string) =>
  world.host.context.db().prepare(query).pluck().get() as number
const REPLY = 'The ferns are doing well. '.repeat(40)

async function watching(world: World, text: string) {
  const path = join(world.folder, 'page.txt')
  writeFileSync(path, text)
  const task = await world.addTask({
    schedule: every(MINUTE),
    watch: { source: { kind: 'path', path }, stopAfterReport: false },
  })
  return { path, task, scheduler: await world.startRunner() }
}

test('a reply and a prompt are stored once, and go with the last row that has them', async () => {
  const world = await testWorld((_, index) => `${index}: ${REPLY}`.trim())
  const task = await world.addTask({
    prompt: `Report. ${'In detail. '.repeat(50)}`,
    enabled: false,
  })
  for (let n = 0; n < 3; n++)
    expect((await world.runNow(task.id)).reply).toBe(`${n}: ${REPLY}`.trim())
  // The prompt, the system prompt, the tools, three replies, and the briefings of the later runs.
  expect(count(world, 'SELECT count(*) FROM texts')).toBe(8)
  await deleteTask(world, task.id)
  world.clock.jump(91 * DAY)
  await applyRetention(world)
  expect(count(world, 'SELECT count(*) FROM texts')).toBe(0)
})

test("a watch's run keeps what changed, and not the whole text", async () => {
  const world = await testWorld()
  const lines = Array.from({ length: 3_000 }, (_, n) => `Item ${n} is in stock`)
  const { path } = await watching(world, lines.join('\n'))
  await world.advance(MINUTE)
  writeFileSync(path, lines.with(1_500, 'Item 1500 is sold out').join('\n'))
  await world.advance(MINUTE)
  const steps = JSON.stringify(await readSteps(world.store, (await world.runs())[1]!.id))
  expect(steps).toContain('+Item 1500 is sold out')
  expect(steps).not.toContain('Item 10 ')
})

test('of failed checks, only the latest keeps the whole text', async () => {
  const world = await testWorld(() => ({ status: 401 }))
  await watching(world, 'Price: 10')
  await world.advance(3 * MINUTE)
  const steps = await Promise.all((await world.runs()).map(({ id }) => readSteps(world.store, id)))
  expect(steps.map(([watch]) => 'text' in watch!)).toEqual([false, false, true])
})

test('consecutive quiet runs share a row, and do not run again when the clock goes back', async () => {
  const world = await testWorld()
  const { scheduler } = await watching(world, 'Same')
  await world.advance(11 * MINUTE)
  const [first, quiet] = await world.runs()
  expect(await world.runs()).toMatchObject([
    { status: 'done' },
    { status: 'quiet', count: 10, quietSince: first!.dueAt + MINUTE },
  ])

  world.clock.jump(-5 * MINUTE)
  await scheduler.tick()
  await world.advance(6 * MINUTE)
  expect(await world.runs()).toMatchObject([
    { status: 'done' },
    { count: 11, dueAt: quiet!.dueAt + MINUTE },
  ])
})

test('quiet runs add up their usage, but one that changed something keeps its own row', async () => {
  const quiet = call('end_run', { outcome: 'quiet', reason: 'No news.' })
  const world = await testWorld(rounds(quiet))
  await world.addTask({ onlyIfNews: true, grants: ['write_file'] })
  await world.startRunner()
  await world.advance(3 * HOUR)
  world.state.script = rounds(call('write_file', { path: 'a.txt', content: 'x' }), quiet)
  await world.advance(2 * HOUR)
  expect(
    (await world.runs()).map(({ status, count, usage }) => [status, count, usage.inputTokens]),
  ).toEqual([
    ['quiet', 3, 30],
    ['quiet', 1, 20],
    ['quiet', 1, 20],
  ])
})

test('catch-up runs stop when failures pause the task', async () => {
  const world = await testWorld(() => ({ status: 401 }))
  const task = await world.addTask({ catchUp: 'all' })
  world.clock.jump(8 * HOUR)
  await world.startRunner()
  await world.advance(MINUTE)
  expect((await world.runs()).map(({ status }) => status)).toEqual([
    ...Array(5).fill('failed'),
    ...Array(3).fill('skipped'),
  ])
  expect(await world.progress(task.id)).toMatchObject({ open: [], lastRun: { status: 'failed' } })
})

test('retention covers shared sessions, reminders and spend, and the file shrinks', async () => {
  const world = await testWorld(() =>
    Array.from({ length: 500 }, () => crypto.randomUUID()).join(' '),
  )
  const kept = { delivery: { kind: 'kept' }, enabled: false } as const
  const [task, pinned, deleted] = [
    await world.addTask(kept),
    await world.addTask(kept),
    await world.addTask(kept),
  ]
  await updateSession(world, (await world.runNow(pinned.id)).sessionId!, { pinned: true })
  for (let n = 0; n < 15; n++) for (const { id } of [task, deleted]) await world.runNow(id)
  await deleteTask(world, deleted.id)
  const remind = () =>
    transact(world.store, async (tx) => {
      tx.put('timers', { id: 't', message: 'Hello', dueAt: 0, everyMs: null, sessionId: null })
      await fireTimer(tx, 't', world.clock.now())
    })
  await remind()
  const pages = count(world, 'PRAGMA page_count')
  const { parts } = await callHost(world.host.fetch, 'GET /api/space')
  expect(
    parts
      .slice(0, 2)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['Report.', 'Report. 3 (deleted)'])

  world.clock.jump(200 * DAY)
  const latest = await world.runNow(task.id)
  await remind()
  await Promise.all([applyRetention(world), world.advance(0)])
  expect((await world.messages(latest.sessionId)).map(({ id }) => id)).toEqual([
    `${latest.id}-prompt`,
    latest.messageId,
  ])
  expect(await world.messages('reminders')).toHaveLength(1)
  expect(await world.rows('messages')).toHaveLength(5)
  expect(await world.rows('sessions')).toHaveLength(3)
  expect(await world.rows('spend')).toHaveLength(2)
  await compactDatabase(world.host.context.db())
  expect(count(world, 'PRAGMA page_count')).toBeLessThan(pages / 3)
})
