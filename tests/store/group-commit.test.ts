import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createGroupCommit } from '@core/store/group-commit'
import type { Batch } from '@core/store/port'
import { read, transact, type Transaction } from '@core/store/transact'
import { openDatabase } from '@host/sqlite/database'
import { createSqliteStore } from '@host/sqlite/store'
import { tempFolder } from '../support/folder'

function setUp() {
  const real = createSqliteStore(openDatabase(join(tempFolder(), 'zod.sqlite')))
  const batches: Batch[] = []
  const store = { ...real, commit: (batch: Batch) => (batches.push(batch), real.commit(batch)) }
  const commit = createGroupCommit(store, async () => {})
  const add = async (tx: Transaction) => {
    const count = ((await tx.get('counters', 'n'))?.count ?? 0) + 1
    tx.put('counters', { id: 'n', count })
    return count
  }
  return { real, store, batches, commit, add }
}

test('work that comes together shares a commit, and a piece that throws writes nothing', async () => {
  const { store, batches, commit, add } = setUp()
  const failing = async (tx: Transaction) => Promise.reject(new Error(`No ${await add(tx)}`))
  const outcomes = await Promise.allSettled([commit(add), commit(failing), commit(add)])
  expect(outcomes).toMatchObject([{ value: 1 }, { reason: { message: 'No 2' } }, { value: 2 }])
  expect([batches.length, (await read(store, 'counters', 'n'))!.count]).toEqual([1, 2])
})

test('after a conflict the whole group runs again, and work can ask for a commit of its own', async () => {
  const { real, batches, commit, add } = setUp()
  let interfered = false
  async function interfere() {
    if (!interfered) await transact(real, add)
    interfered = true
  }
  const all = [commit(add), commit(interfere), commit(add, { alone: true }), commit(add)]
  expect(await Promise.all(all)).toEqual([2, undefined, 3, 4])
  expect(batches).toHaveLength(4)
})
