import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { importFileAt } from '../../src/cli/files'
import type { Store } from '@core/store/port'
import { EXPORTED_TABLES, exportProfile } from '@core/transfer/export'
import { planImport } from '@core/transfer/import'
import type { ImportFile } from '@core/transfer/import-file'
import { ImportInterrupted } from '@core/transfer/plan'
import { readExport } from '@core/transfer/read-export'
import { openShell } from '../cli/shell'
import { emptyProfile } from './profile'

const SAMPLE = readFileSync(new URL('export-v1.json', import.meta.url), 'utf8')
const sample = () => JSON.parse(SAMPLE)
/** The sample is older than events and versions. Importing gives each task and harness its first. */
function rowsExpected(table: string) {
  const { tables } = sample()
  const added = { events: [], versions: [...tables.tasks, ...tables.harnesses] }
  return { ...added, ...tables }[table].length
}
const notes = (texts: string[]) => texts.map((text, n) => ({ id: `m${n}`, text, createdAt: n }))
const heading = { format: 'zod-profile', version: 1 }

const inChunks = (bytes: Buffer, size: number): ImportFile => ({
  bytes: bytes.length,
  async *read() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size)
  },
})

test('any text is read back exactly, wherever the chunks end', async () => {
  const awkward = fc.constantFrom(
    '\uFEFF',
    '\\',
    '"',
    '\n',
    '\0',
    '\ud83d',
    '\ude00',
    '😀',
    'é',
    'u',
  )
  const text = fc.string({ unit: fc.oneof(awkward, fc.string({ unit: 'binary' })), minLength: 1 })
  await fc.assert(
    fc.asyncProperty(fc.array(text), fc.integer({ min: 1, max: 50 }), async (texts, size) => {
      const bytes = Buffer.from(JSON.stringify({ ...heading, tables: { memory: notes(texts) } }))
      const rows = []
      for await (const batch of readExport(inChunks(bytes, size))) rows.push(...batch.rows)
      expect(rows).toMatchObject(notes(texts))
    }),
  )
})

const pretty = `\uFEFF${JSON.stringify(sample(), null, 4)}\n`.replaceAll('\n', '\r\n')
const sorted = {
  version: 1,
  tables: Object.fromEntries(Object.entries(sample().tables).sort()),
  format: heading.format,
}
test.each([
  ['indented, with a BOM and CRLF', Buffer.from(pretty)],
  ['as UTF-16', Buffer.from(pretty, 'utf16le')],
  ['with its keys in another order', Buffer.from(JSON.stringify(sorted))],
])('an export imports whole when it was saved again %s', async (_, bytes) => {
  const profile = await emptyProfile()
  await (await planImport(profile, inChunks(bytes, 1_001))).apply({ withAccess: true })
  for (const table of EXPORTED_TABLES)
    expect(await profile.rows(table), table).toHaveLength(rowsExpected(table))
})

test.each([
  ['its heading (tables.tasks)', JSON.stringify({ ...heading, tables: { tasks: { id: 'a' } } })],
  ['its heading (tables)', JSON.stringify(heading)],
  ['not valid JSON', SAMPLE + SAMPLE],
  [
    'memory, row 3 (text)',
    JSON.stringify({ ...heading, tables: { memory: notes(['a', 'b', 3 as never]) } }),
  ],
])('a malformed export is refused: %s', async (cause, text) => {
  await expect(planImport(await emptyProfile(), text)).rejects.toThrow(cause)
})

test('an import that stops at any commit starts no task early, and a second one finishes it', async () => {
  for (let commits = 1; ; commits++) {
    const profile = await emptyProfile()
    let left = commits
    const store: Store = {
      ...profile.store,
      commit: (batch) =>
        left-- > 0 ? profile.store.commit(batch) : Promise.reject(new Error('The disk is full.')),
    }
    const plan = await planImport({ ...profile, store }, SAMPLE)
    const error = await plan.apply({ withAccess: true }).catch((thrown) => thrown)
    if (!error) return expect(commits).toBeGreaterThan(5)
    expect(error).toBeInstanceOf(ImportInterrupted)
    if ((await profile.rows('tasks')).length > 0)
      expect(await profile.rows('steps')).toHaveLength(sample().tables.steps.length)

    await profile.load(SAMPLE)
    for (const table of EXPORTED_TABLES)
      expect(await profile.rows(table), table).toHaveLength(rowsExpected(table))
    expect(await profile.rows('counters')).toEqual([
      { id: 'tasks', count: sample().tables.tasks.length },
    ])
  }
})

test('a file that changes after its preview is not imported', async () => {
  const profile = await emptyProfile()
  const path = join(profile.folder, 'export.json')
  writeFileSync(path, SAMPLE)
  const plan = await planImport(profile, await importFileAt(path))
  appendFileSync(path, ' ')
  await expect(plan.apply({ withAccess: true })).rejects.toThrow('The file changed')
  expect(await profile.rows('sessions')).toEqual([])
})

test('a message that came during the export keeps its position', async () => {
  const file = sample()
  for (const session of file.tables.sessions) session.nextPosition = 0
  const profile = await emptyProfile()
  await profile.load(JSON.stringify(file))
  const { tables } = JSON.parse(await exportProfile(profile.store, 0))
  for (const { sessionId, position } of tables.messages)
    expect(
      tables.sessions.find(({ id }: { id: string }) => id === sessionId).nextPosition,
    ).toBeGreaterThan(position)
})

test('a profile larger than the heap makes the round trip', async (context) => {
  const { folder, profile, json, write } = await openShell(context)
  const file = sample()
  const step = file.tables.steps[0]
  const padding = 'Some text, é. '.repeat(20_000)
  file.tables.steps = Array.from({ length: 250 }, (_, n) => ({
    ...step,
    id: `s${1_000 + n}`,
    padding,
  }))
  write('in.json', JSON.stringify(file))
  profile.env.NODE_OPTIONS = '--max-old-space-size=50'

  const counts = await json('import', 'in.json', '--yes')
  expect(await json('export', 'out.json')).toEqual(counts)
  const out = join(folder, 'out.json')
  const { steps } = JSON.parse(readFileSync(out, 'utf8')).tables
  expect(steps.filter((each: { padding: string }) => each.padding === padding).length).toBe(250)
  expect(statSync(out).mode & 0o777).toBe(0o600)
  expect(readdirSync(folder).sort()).toEqual(['home', 'in.json', 'out.json'])
})
