import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Scan } from '@core/store/port'
import { list } from '@core/store/transact'
import { createSqliteStore, openDatabase } from '@host/sqlite'
import { mergerOf } from '@renderer/state/merge'

const time = fc.integer({ min: 0, max: 9 })
const change = fc.tuple(fc.constantFrom(...'abcdefg'), fc.option(time)).map(([id, createdAt]) => ({
  id,
  value: createdAt === null ? null : { id, createdAt, text: '', runId: null },
}))
const commit = fc.uniqueArray(change, { selector: ({ id }) => id, minLength: 1, maxLength: 3 })
const bounds = fc.record(
  { from: time, to: time, reverse: fc.boolean(), limit: fc.integer({ min: 1, max: 4 }) },
  { requiredKeys: [] },
)

test('a live scan shows what the store would give, or knows that it must read again', async () => {
  const property = fc.asyncProperty(bounds, fc.array(commit), async (bounds, commits) => {
    const db = openDatabase(':memory:')
    const store = createSqliteStore(db)
    const scan: Scan<'memory'> = { table: 'memory', index: 'created', ...bounds }
    const merge = mergerOf(scan)
    let shown = await list(store, scan)
    for (const changes of commits) {
      await store.commit({ expect: [], writes: changes.map((c) => ({ table: 'memory', ...c })) })
      const truth = await list(store, scan)
      const merged = merge(shown, changes)
      if (!merged.mayLackRows) expect(merged.rows).toEqual(truth)
      if (scan.limit === undefined) expect(merged.mayLackRows).toBe(false)
      shown = truth
    }
    db.close()
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})
