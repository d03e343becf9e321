import { expect, test } from 'vitest'
import type { Store } from '@core/store/port'
import { list, read, transact } from '@core/store/transact'
import { memory, message, put } from './rows'

const ids = (rows: { id: string }[]) => rows.map(({ id }) => id)

/** What every adapter promises. `open` gives two connections to one new, empty store. */
export function storeContract(open: () => Promise<[Store, Store]>) {
  test('a committed row reads back whole from another connection', async () => {
    const [store, other] = await open()
    const row = memory('a', 'quotes " \\ 日本語 🙂 \u0000 \u2028 \ud800')
    expect(await other.get('memory', 'a')).toBeUndefined()
    await put(store, 'memory', row)
    expect(await read(other, 'memory', 'a')).toEqual(row)
    expect(await other.get('timers', 'a')).toBeUndefined()
  })

  test('a long text that rows share lasts as long as any of them', async () => {
    const [store] = await open()
    const long = `${'日本語 " \\ '.repeat(50)}\ud800`
    const rows = [
      { id: 'a', result: long, note: long, watched: '\u00000' },
      { id: 'b', result: long, note: long.replace('\ud800', '\ud801') },
    ]
    await put(store, 'carryover', ...rows)
    expect(await list(store, { table: 'carryover', index: 'id' })).toEqual(rows)
    await put(store, 'carryover', { id: 'a', note: '\u00001' })
    expect(await list(store, { table: 'carryover', index: 'id' })).toEqual([
      { id: 'a', note: '\u00001' },
      rows[1],
    ])
    await transact(store, (tx) => {
      tx.delete('carryover', 'b')
      tx.put('carryover', { id: 'c', result: long })
    })
    expect(await read(store, 'carryover', 'c')).toEqual({ id: 'c', result: long })
  })

  test('a value reads back as plain JSON', async () => {
    const [store] = await open()
    await put(store, 'carryover', { id: 'a', note: undefined })
    expect(await read(store, 'carryover', 'a')).toStrictEqual({ id: 'a' })
  })

  test('a stale revision refuses the whole batch', async () => {
    const [store, other] = await open()
    await put(store, 'memory', memory('a', 'first'))
    const { rev } = (await store.get('memory', 'a'))!
    await put(other, 'memory', memory('a', 'second'))
    const committed = await store.commit({
      expect: [{ table: 'memory', id: 'a', rev }],
      writes: [
        { table: 'memory', id: 'b', value: memory('b') },
        { table: 'memory', id: 'a', value: null },
      ],
    })
    expect(committed).toBe(false)
    expect(await list(store, { table: 'memory', index: 'id' })).toEqual([memory('a', 'second')])
  })

  test('of several commits that need a row absent, one wins', async () => {
    const stores = await open()
    const claims = [...stores, ...stores].map((store, n) =>
      store.commit({
        expect: [{ table: 'memory', id: 'a', rev: null }],
        writes: [{ table: 'memory', id: 'a', value: memory('a', String(n)) }],
      }),
    )
    const outcomes = await Promise.all(claims)
    expect(outcomes.filter(Boolean)).toHaveLength(1)
    expect((await read(stores[0], 'memory', 'a'))?.text).toBe(String(outcomes.findIndex(Boolean)))
  })

  test('a commit gives the revision that its rows have', async () => {
    const [store, other] = await open()
    const writes = [{ table: 'memory', id: 'a', value: memory('a') }] as const
    const committed = await store.commit({ expect: [], writes: [...writes] })
    expect(committed).toEqual({ rev: (await other.get('memory', 'a'))!.rev })
  })

  test('a revision is not reused after a delete', async () => {
    const [store] = await open()
    await put(store, 'memory', memory('a'))
    const { rev } = (await store.get('memory', 'a'))!
    await transact(store, (tx) => tx.delete('memory', 'a'))
    await put(store, 'memory', memory('a'))
    expect(await store.commit({ expect: [{ table: 'memory', id: 'a', rev }], writes: [] })).toBe(
      false,
    )
  })

  test('no update is lost between competing writers', async () => {
    const stores = await open()
    const addTen = async (store: Store) => {
      for (let n = 0; n < 10; n++) {
        await transact(store, async (tx) => {
          const count = (await tx.get('counters', 'n'))?.count ?? 0
          tx.put('counters', { id: 'n', count: count + 1 })
        })
      }
    }
    await Promise.all(stores.map(addTen))
    expect((await read(stores[0], 'counters', 'n'))?.count).toBe(20)
  })

  test('a batch that fails halfway writes nothing', async () => {
    const [store] = await open()
    const writes = [
      { table: 'memory', id: 'a', value: memory('a') },
      { table: 'tasks', id: 'nameless', value: { id: 'nameless' } },
    ] as const
    await expect(store.commit({ expect: [], writes: [...writes] as never })).rejects.toThrow()
    expect(await store.get('memory', 'a')).toBeUndefined()
    await put(store, 'memory', memory('b'))
    expect(await read(store, 'memory', 'b')).toEqual(memory('b'))
  })

  test.each([
    [{}, [1, 2, 10, 100]],
    [{ reverse: true }, [100, 10, 2, 1]],
    [{ from: 2, to: 10 }, [2, 10]],
    [{ limit: 2 }, [1, 2]],
    [{ reverse: true, limit: 1 }, [100]],
    [{ reverse: true, limit: 2, to: 10 }, [10, 2]],
    [{ reverse: true, limit: 9, from: 2 }, [100, 10, 2]],
    [{ reverse: true, limit: 2, from: 101 }, []],
    [{ limit: 0 }, []],
    [{ from: 10, to: 2 }, []],
  ])('a scan with %j gives positions %j', async (options, positions) => {
    const [store] = await open()
    const rows = [10, 1, 100, 2].map((position) => message('s', position))
    await put(store, 'messages', ...rows, message('s2', 5), message('r', 5), message('s ', 5))
    const scan = { table: 'messages', index: 'session', prefix: ['s'] as string[] } as const
    const found = await list(store, { ...scan, ...options })
    expect(found.map(({ position }) => position)).toEqual(positions)
  })

  test('an index follows updates and deletes', async () => {
    const [store] = await open()
    await put(store, 'memory', memory('a', '', 1), memory('b', '', 2), memory('c', '', 3))
    await transact(store, (tx) => {
      tx.put('memory', memory('a', '', 4))
      tx.delete('memory', 'b')
      tx.delete('memory', 'never there')
    })
    expect(ids(await list(store, { table: 'memory', index: 'created' }))).toEqual(['c', 'a'])
  })

  test('ids of any text stay apart and sort alike', async () => {
    const [store] = await open()
    const sorted = ['a', 'a b', 'a%', 'a~', 'aé', 'a🙂', 'a/1', 'b']
    await put(store, 'memory', ...sorted.toReversed().map((id) => memory(id)))
    expect(ids(await list(store, { table: 'memory', index: 'id' }))).toEqual(sorted)
    const scan = { table: 'memory', index: 'id', reverse: true, limit: 2 } as const
    expect(ids(await list(store, scan))).toEqual(['b', 'a/1'])
  })
}
