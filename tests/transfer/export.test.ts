import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { cancelRun, runNow } from '@core/actions/runs'
import { sendChat } from '@core/actions/chat'
import { setWebhook } from '@core/api/calls'
import { newDraft } from '@core/tasks/draft'
import { saveTask } from '@core/tasks/save'
import { exportProfile, type ExportedTable } from '@core/transfer/export'
import { describeCounts } from '@core/transfer/plan'
import { emptyProfile } from './profile'

// Written by format 1, and never to be rewritten: each later version must open it whole.
const SAMPLE = readFileSync(new URL('export-v1.json', import.meta.url), 'utf8')
const changed = (change: (file: ReturnType<typeof JSON.parse>) => unknown) => {
  const file = JSON.parse(SAMPLE)
  change(file)
  return JSON.stringify(file)
}

test('an export of format 1 opens whole, and a second import adds nothing', async () => {
  const profile = await emptyProfile()
  await profile.load(SAMPLE)
  const { tables } = JSON.parse(SAMPLE)
  for (const table of Object.keys(tables) as ExportedTable[]) {
    const kept = tables[table].map(({ nextDueAt, cursorSetAt, ...row }: never) => row)
    expect(kept.length, table).toBeGreaterThan(0)
    expect(await profile.rows(table), table).toMatchObject(kept)
  }
  expect(await profile.rows('counters')).toEqual([{ id: 'tasks', count: tables.tasks.length }])
  expect(describeCounts((await profile.load(SAMPLE)).counts)).toBe('')
})

test("a run's event goes with it, and a webhook task is told that it needs a secret", async () => {
  const [profile, other] = [await emptyProfile(), await emptyProfile()]
  const task = await saveTask(profile, newDraft({ prompt: 'Look.', schedule: { kind: 'webhook' } }))
  const { id } = await runNow(profile, task.id, { input: { text: '{"a":1}' } })
  const { notes } = await other.load(await exportProfile(profile.store, 0))
  expect(await other.rows('events')).toMatchObject([{ id, source: 'webhook', text: '{"a":1}' }])
  expect(notes).toContainEqual(expect.stringContaining(`zod task secret ${task.id}`))
})

test('an import keeps a newer task, and sets off no missed or unfinished work', async () => {
  const profile = await emptyProfile()
  await profile.load(
    changed(({ tables }) => {
      for (const progress of tables.progress) progress.nextDueAt = 1
      for (const task of tables.tasks) task.updatedAt = 1
      tables.runs[0].status = 'running'
    }),
  )
  expect((await profile.rows('runs'))[0]!.status).toBe('cancelled')
  expect((await profile.rows('progress')).filter(({ nextDueAt }) => nextDueAt === 1)).toEqual([])

  const [task] = await profile.rows('tasks')
  await saveTask(profile, { ...task!, prompt: 'Newer' })
  await profile.load(changed(({ tables }) => (tables.tasks[0].updatedAt = 2)))
  expect((await profile.rows('tasks'))[0]!.prompt).toBe('Newer')
})

test('an export holds every row of a long table, and no secret', async () => {
  const profile = await emptyProfile({ OPENAI_API_KEY: 'sk-hidden' })
  const memory = Array.from({ length: 2_001 }, (_, n) => ({ id: `m${n}`, text: 'x', createdAt: n }))
  await profile.load(changed(({ tables }) => (tables.memory = memory)))
  await setWebhook(
    profile.hostFetch,
    (await profile.rows('tasks'))[0]!.id,
    'http://127.0.0.1/hidden',
  )
  const exported = await exportProfile(profile.store, 0)
  expect(JSON.parse(exported).tables.memory).toHaveLength(2_001)
  expect(exported).not.toContain('hidden')
})

test.each([
  ['newer Zod', changed((file) => (file.version = 2))],
  ['cut short', SAMPLE.slice(0, -50)],
  ['messages, row 2 (text)', changed(({ tables }) => delete tables.messages[1].text)],
  ['tasks, row 1 (catchUp)', changed(({ tables }) => (tables.tasks[0].catchUp = 'banana'))],
  [
    'runs, row 1 (waiting)',
    changed(({ tables }) => (tables.runs[0].waiting = { asks: [], expiresAt: 1 })),
  ],
  ['not a time zone', changed(({ tables }) => (tables.tasks[0].timeZone = 'Mars/Olympus'))],
])('an export that cannot be read changes nothing: %s', async (cause, text) => {
  const profile = await emptyProfile()
  await expect(profile.load(text)).rejects.toThrow(cause)
  expect(await profile.rows('sessions')).toEqual([])
})

test('two profiles that went their own ways are merged in the open', async () => {
  const [mine, theirs] = [await emptyProfile(), await emptyProfile()]
  async function say(profile: typeof mine, text: string, sessionId?: string) {
    const run = await sendChat(profile, { text, sessionId })
    await cancelRun(profile, run.id)
    return run.sessionId!
  }
  const harness = (prompt: string) =>
    `harnesses: [{ name: H, steps: [{ name: a, prompt: ${prompt} }] }]`
  await theirs.load(harness('One'))
  const sessionId = await say(theirs, 'Start')
  await mine.load(await exportProfile(theirs.store, 0))
  await theirs.load(harness('Two'))
  for (const [side, profile] of Object.entries({ mine, theirs })) {
    await profile.load('tasks: [{ name: Digest, prompt: Go, daily: 9am }]')
    for (const n of [1, 2]) await say(profile, `${side} ${n}`, sessionId)
  }

  const file = await exportProfile(theirs.store, 0)
  const { items, notes } = await mine.load(file)
  expect(items).toMatchObject([
    { name: 'Digest (imported)', summary: expect.stringContaining('switched off') },
    { kind: 'harness', name: 'H', update: true },
  ])
  expect(notes).toContainEqual(expect.stringContaining('1 chat went on both'))
  const said = (await mine.rows('messages'))
    .filter(({ role }) => role === 'user')
    .sort((a, b) => a.position - b.position)
  expect(said.map(({ text }) => text)).toEqual([
    'Start',
    'mine 1',
    'mine 2',
    'theirs 1',
    'theirs 2',
  ])
  expect(describeCounts((await mine.load(file)).counts)).toBe('')
})

test("a task file's preview names what is unchanged, and the grants that a task would lose", async () => {
  const profile = await emptyProfile()
  const file = (more = '') => `tasks: [{ name: Digest, prompt: Go, daily: 9am${more} }]`
  await profile.load(file(', allow: write_file'))
  expect((await profile.load(file(', allow: write_file'))).items).toMatchObject([
    { unchanged: true },
  ])
  const { items, notes } = await profile.load(file())
  expect(items[0]).not.toHaveProperty('unchanged')
  expect(notes).toEqual([expect.stringMatching(/loses these grants.*write_file/)])
})
