import { beforeAll, describe, expect, test } from 'vitest'
import { list, transact } from '@core/store/transact'
import { noChromium, useChromium, type Tab } from './browser'
import { storeContract } from './contract'
import { memory, put } from './rows'

describe.skipIf(noChromium)('zod-bg in Chromium', () => {
  const { openTab, sharedBrowser } = useChromium(() => new Response(null, { status: 404 }))
  let first: Tab
  let second: Tab

  beforeAll(async () => {
    const browser = await sharedBrowser()
    ;[first, second] = await Promise.all([openTab(browser), openTab(browser)])
  })

  // Both tabs keep their adapter, so each test also shows that it outlives its database.
  const discard = () =>
    first.page.evaluate(
      () => new Promise((done) => (indexedDB.deleteDatabase('zod-bg').onsuccess = () => done(0))),
    )
  const changesAfter = (place: number) =>
    second.page.evaluate((after) => window.store.changesAfter(after), place)
  const lastChange = () => second.page.evaluate(() => window.store.lastChange())

  storeContract(async () => {
    await discard()
    return [first.store, second.store]
  })

  test('the outbox gives each changed row once, as it is now, without leases', async () => {
    await discard()
    await put(first.store, 'memory', memory('before'))
    const place = await lastChange()
    await put(first.store, 'memory', memory('a', 'old'), memory('b'))
    await put(first.store, 'memory', memory('a', 'new'))
    await transact(first.store, (tx) => tx.delete('memory', 'b'))
    const last = await lastChange()
    await put(first.store, 'leases', { id: 'slot-0' } as never)

    expect(await changesAfter(place)).toEqual({
      last,
      changes: [
        { table: 'memory', id: 'a', value: memory('a', 'new') },
        { table: 'memory', id: 'b', value: null },
      ],
    })
    expect(await changesAfter(last)).toEqual({ last, changes: [] })
    await discard()
    expect(await changesAfter(last)).toBe('pruned')
  })

  test('a commit nudges its own tab and the others', async () => {
    const listen = ({ page }: Tab) =>
      page.evaluateHandle(() => ({
        heard: new Promise((resolve) => window.store.onChange(() => resolve(true))),
      }))
    const listeners = await Promise.all([first, second].map(listen))
    await put(first.store, 'memory', memory('a'))
    for (const listener of listeners) {
      expect(await listener.evaluate(({ heard }) => heard)).toBe(true)
    }
  })

  test('a database from a newer version is refused', async () => {
    await discard()
    await first.page.evaluate(
      () =>
        new Promise((done) => {
          const request = indexedDB.open('zod-bg', 99)
          request.onsuccess = () => done(request.result.close())
        }),
    )
    await expect(list(first.store, { table: 'memory', index: 'id' })).rejects.toThrow('newer Zod')
  })
})
