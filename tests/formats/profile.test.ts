// The samples were written by the version that introduced each format. Never write them again:
// a new format adds a folder, and a failure here means that a migration is missing.
import { copyFileSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { search } from '@core/api/calls'
import { readRun } from '@core/runs/report'
import type { Store } from '@core/store/port'
import { indexKeys } from '@core/store/tables'
import { list, read } from '@core/store/transact'
import { openDatabase } from '@host/sqlite/database'
import { readRows, writeRows } from '@host/sqlite/rows'
import { inTransaction } from '@host/sqlite/statements'
import { command } from '../archive/profile'
import { noChromium, useChromium } from '../store/browser'
import { everything } from '../store/everything'
import { memory, put } from '../store/rows'
import { tempFolder } from '../support/folder'
import { emptyProfile } from '../transfer/profile'

/** An IndexedDB database as Chromium held it. */
interface Dump {
  version: number
  stores: Record<
    string,
    {
      indexes: { name: string; keyPath: string; multiEntry: boolean }[]
      entries: [string, never][]
    }
  >
}

function restoreDump({ version, stores }: Dump) {
  const request = indexedDB.open('zod-bg', version)
  request.onupgradeneeded = () => {
    for (const [name, { indexes, entries }] of Object.entries(stores)) {
      const store = request.result.createObjectStore(name)
      for (const index of indexes) store.createIndex(index.name, index.keyPath, index)
      for (const [key, value] of entries) store.put(value, key)
    }
  }
  return new Promise((done) => (request.onsuccess = () => done(request.result.close())))
}

const samples = join(import.meta.dirname, 'samples')

describe.each(readdirSync(samples))('a profile of %s', (format) => {
  const dump: Dump = JSON.parse(readFileSync(join(samples, format, 'zod-bg.json'), 'utf8'))
  const written = dump.stores
    .rows!.entries.map(([key, { json }]) => ({
      table: key.split(' ')[0] as never,
      value: JSON.parse(json),
    }))
    .filter(({ table }) => table !== 'leases')

  async function expectWhole(store: Store) {
    const rows = await everything(store)
    expect(rows).toHaveLength(written.length)
    for (const { table, value } of written) {
      expect(await read(store, table, value.id)).toMatchObject(value)
    }
    for (const { table, value } of rows) {
      for (const key of indexKeys(table, value!)) {
        const index = key.split(' ')[1] as 'id'
        expect(await list(store, { table, index }), key).toContainEqual(value)
      }
    }
    const runs = await list(store, { table: 'runs', index: 'created' })
    const reports = await Promise.all(
      runs.map(async ({ id }) => (await readRun(store, id))!.report),
    )
    expect(reports.flatMap(({ toolCalls }) => toolCalls)).toContainEqual(
      expect.objectContaining({ name: 'calculator', result: '42' }),
    )
  }

  test('opens whole from SQLite', async () => {
    const home = tempFolder()
    copyFileSync(join(samples, format, 'zod.sqlite'), join(home, 'zod.sqlite'))
    const { store, hostFetch } = await command(home)
    await expectWhole(store)
    expect(await search(hostFetch, { query: 'cafe 東京' })).toMatchObject([{ kind: 'message' }])
  })

  test('its rows can be rewritten and deleted, and then leave nothing behind', () => {
    const file = join(tempFolder(), 'zod.sqlite')
    copyFileSync(join(samples, format, 'zod.sqlite'), file)
    const db = openDatabase(file)
    const rows = [...readRows(db)]
    inTransaction(db, () => writeRows(db, rows))
    expect([...readRows(db)]).toEqual(rows)
    inTransaction(db, () =>
      writeRows(
        db,
        rows.map((row) => ({ ...row, value: null })),
      ),
    )
    const left = ['rows', 'index_keys', 'texts', 'search'].map((table) =>
      db.prepare(`SELECT count(*) FROM ${table}`).pluck().get(),
    )
    expect([left, db.pragma('auto_vacuum', { simple: true })]).toEqual([[0, 0, 0, 0], 1])
    db.close()
  })

  describe.skipIf(noChromium)('in Chromium', () => {
    const { openTab, newBrowser } = useChromium(() => new Response(null, { status: 404 }))

    test('opens whole from zod-bg, and takes new rows', async () => {
      const { page, store } = await openTab(await newBrowser())
      await page.evaluate(restoreDump, dump)
      await expectWhole(store)
      await put(store, 'memory', memory('new'))
      expect(await read(store, 'memory', 'new')).toEqual(memory('new'))
    })
  })
})

test("the release's export imports whole", async () => {
  const text = readFileSync(join(samples, 'release-0.1.0', 'export.json'), 'utf8')
  const profile = await emptyProfile()
  await profile.load(text)
  for (const [table, rows] of Object.entries<{ id: string }[]>(JSON.parse(text).tables))
    expect(
      (await profile.rows(table as never)).map(({ id }) => id),
      table,
    ).toEqual(rows.map(({ id }) => id))
})
