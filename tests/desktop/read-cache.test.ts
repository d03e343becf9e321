import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import { afterAll, expect, test, vi } from 'vitest'
import type { Scan } from '@core/store/port'
import { transact } from '@core/store/transact'
import { createSqliteStore, openDatabase } from '@host/sqlite'
import { cacheReads } from '../../src/main/read-cache'

const folder = mkdtempSync(join(tmpdir(), 'zod-'))
const db = openDatabase(join(folder, 'zod.sqlite'))
const store = createSqliteStore(db)
afterAll(() => {
  db.close()
  rmSync(folder, { recursive: true })
})

const IDS = ['a', 'b', 'c', 'd']
const ALL = { table: 'memory', index: 'created' } as const
const SCANS: Scan<'memory'>[] = [
  ALL,
  { ...ALL, limit: 1 },
  { ...ALL, from: 3, to: 5 },
  { ...ALL, to: 6, reverse: true, limit: 2 },
]

test('after any of its own commits, the cache answers as the store does', async () => {
  const write = fc.record({ id: fc.constantFrom(...IDS), createdAt: fc.option(fc.nat(9)) })
  const property = fc.asyncProperty(fc.array(write), async (writes) => {
    const cache = cacheReads(store)
    for (const { id, createdAt } of writes) {
      const value = createdAt === null ? null : { id, text: id, createdAt, runId: null }
      const meanwhile = cache.scan(ALL)
      await cache.commit({ expect: [], writes: [{ table: 'memory', id, value }] })
      await meanwhile
      for (const scan of SCANS) expect(await cache.scan(scan)).toEqual(await store.scan(scan))
      expect(await cache.get('memory', id)).toEqual(await store.get('memory', id))
    }
  })
  await fc.assert(property, { numRuns: 40, seed: 1 })
})

test("a stale answer never overwrites somebody else's commit", async () => {
  const get = vi.fn(store.get)
  const cache = cacheReads({ ...store, get } as typeof store)
  const addOne = (to: typeof store) =>
    transact(to, async (tx) => {
      const count = (await tx.get('counters', 'n'))?.count ?? 0
      tx.put('counters', { id: 'n', count: count + 1 })
    })
  await cache.get('counters', 'n')
  await addOne(store)
  expect(await cache.get('counters', 'n')).toBeUndefined()
  expect(get).toHaveBeenCalledTimes(1)

  await addOne(cache)
  expect((await store.get('counters', 'n'))!.value.count).toBe(2)
})
