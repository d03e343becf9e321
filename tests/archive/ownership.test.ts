import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import type { BrowserContext } from '@playwright/test'
import { beforeEach, describe, expect, test } from 'vitest'
import { backUpNow, listBackups, restoreBackup } from '@core/api/calls'
import { callHost } from '@core/api/client'
import type { Host } from '@host/host'
import { createSqliteStore, openDatabase } from '@host/sqlite'
import { noChromium, useChromium, type Tab } from '../store/browser'
import { everything } from '../store/everything'
import { memory, put } from '../store/rows'
import { tempFolder } from '../support/folder'
import { command, hold, idsIn } from './profile'

describe.skipIf(noChromium)('zod-bg and its archive', () => {
  let home: string
  let host: Host | undefined
  /** Runs before the host hears a request. False leaves the request unanswered. */
  let intercept: ((route: string) => Promise<boolean> | boolean) | undefined

  const { openTab, newBrowser } = useChromium(async (request) => {
    const heard = (await intercept?.(request.url.split('/api/archive/')[1]!)) ?? true
    return heard && host ? host.handle(request) : new Response(null, { status: 503 })
  })

  beforeEach(async () => {
    home = tempFolder()
    intercept = undefined
    host = await hold(home, 'app')
    return () => (host = undefined)
  })

  async function quit() {
    const closing = host?.close()
    host = undefined
    await closing
  }

  async function start(browser: BrowserContext, mode: 'always' | 'ask' = 'ask') {
    const tab = await openTab(browser)
    await tab.page.evaluate((takeOver) => {
      const hostFetch = (path: string, init?: RequestInit) => fetch(path, init)
      window.archive = subject.keepArchived({ store: window.store, hostFetch, takeOver })
      return window.archive.settled
    }, mode)
    return tab
  }

  const flush = ({ page }: Tab) => page.evaluate(() => window.archive.flush())
  const useHere = ({ page }: Tab) => page.evaluate(() => window.archive.useHere())
  const lag = ({ page }: Tab) => page.evaluate(() => window.archive.lag())
  const archived = () => idsIn(host!.store)
  const eventually = <T>(look: () => Promise<T>) => expect.poll(look, { timeout: 20_000 })

  async function ownerWith(...ids: string[]) {
    const browser = await newBrowser()
    const tab = await start(browser)
    await put(tab.store, 'memory', ...ids.map((id) => memory(id)))
    await flush(tab)
    return { ...tab, browser }
  }

  async function replacedRows() {
    const backup = (await listBackups(host!.fetch)).find(({ kind }) => kind === 'replaced')!
    const plain = join(tempFolder(), 'replaced.sqlite')
    writeFileSync(plain, gunzipSync(readFileSync(join(home, 'backups', backup.name))))
    const db = openDatabase(plain)
    return idsIn(createSqliteStore(db)).finally(() => db.close())
  }

  test('the outbox is shipped unasked, and pruned only once the archive has it', async () => {
    const tab = await ownerWith('gone')
    intercept = (route) => route !== 'ship'
    await tab.page.evaluate(async () => {
      const write = (id: string, value: object | null) =>
        window.store.commit({ expect: [], writes: [{ table: 'counters', id, value } as never] })
      await Promise.all(Array.from({ length: 1_001 }, (_, count) => write('n', { id: 'n', count })))
      await window.store.commit({
        expect: [],
        writes: [{ table: 'memory', id: 'gone', value: null }],
      })
    })
    const fromStart = () => tab.page.evaluate(() => window.store.changesAfter(0))
    await expect(flush(tab)).rejects.toThrow()
    expect((await lag(tab)).commits).toBe(1_002)
    expect(await fromStart()).not.toBe('pruned')

    intercept = undefined
    await eventually(fromStart).toBe('pruned')
    expect(await everything(host!.store)).toEqual([
      { table: 'counters', id: 'n', value: { id: 'n', count: 1_000 } },
    ])
    expect(await lag(tab)).toEqual({ commits: 0, since: null })
  })

  test('a second browser writes only after taking over, and then the first cannot', async () => {
    const first = await ownerWith('a')
    const second = await start(await newBrowser())
    await expect(put(second.store, 'memory', memory('early'))).rejects.toThrow('somewhere else')

    // The first browser's last change is still unshipped when the second asks.
    let asked = false
    intercept = (route) => (asked ||= route === 'claim') || route !== 'ship'
    await put(first.store, 'memory', memory('b'))
    await useHere(second)
    await expect(put(first.store, 'memory', memory('late'))).rejects.toThrow('somewhere else')
    await put(second.store, 'memory', memory('c'))
    await flush(second)
    expect(await archived()).toEqual(['a', 'b', 'c'])

    const storeId = await first.page.evaluate(() => window.store.db.read((_, head) => head.id))
    const shipment = { storeId, after: 0, last: 9, changes: [] }
    await expect(callHost(host!.fetch, 'POST /api/archive/ship', shipment)).rejects.toThrow(
      'somewhere else',
    )
  })

  test('the profile goes to a daemon and back, and what it replaces is exported', async () => {
    const { browser, page, store } = await ownerWith('a')
    await quit()
    await put(store, 'memory', memory('unshipped'))
    await page.close()

    const closed = await command(home)
    expect([closed.via, await idsIn(closed.store)]).toEqual(['archive', ['a']])
    await expect(put(closed.store, 'memory', memory('x'))).rejects.toThrow('Start it')
    await expect(hold(home, 'daemon')).rejects.toThrow('--take-over')
    const daemon = await hold(home, 'daemon', true)
    await put(daemon.store, 'memory', memory('by the daemon'))
    await put(daemon.store, 'leases', { id: 'slot-0' } as never)
    await daemon.close()

    host = await hold(home, 'app')
    const app = await start(browser, 'always')
    expect(await idsIn(app.store)).toEqual(['a', 'by the daemon'])
    expect(await host.store.get('leases', 'slot-0')).toBeUndefined()
    expect(await replacedRows()).toEqual(['a', 'unshipped'])
  })

  test('a command that writes during a takeover is not lost', async () => {
    const many = Array.from({ length: 1_100 }, (_, n) => memory(`m${n}`))
    await put(host!.store, 'memory', ...many)
    intercept = async (route) => {
      if (route !== 'own') return true
      intercept = undefined
      return put(host!.store, 'memory', memory('just in time')).then(() => true)
    }
    const app = await start(await newBrowser(), 'always')
    expect(await idsIn(app.store)).toHaveLength(1_101)
    expect(await everything(app.store)).toEqual(await everything(host!.store))
  })

  test.each(['replaced/rows', 'replaced/finish', 'rows', 'own'])(
    'a takeover cut off at %s loses nothing',
    async (cutAt) => {
      await put(host!.store, 'memory', memory('archived'))
      const browser = await newBrowser()
      const before = await openTab(browser)
      await put(before.store, 'memory', memory('only here'))
      intercept = async (route) => {
        if (route !== cutAt) return true
        await Promise.all(browser.pages().map((page) => page.close()))
        return false
      }
      await expect(start(browser, 'always')).rejects.toThrow('closed')
      await quit()
      intercept = undefined
      expect((await command(home)).via).toBe('sqlite')

      host = await hold(home, 'app')
      expect(await idsIn((await start(browser, 'always')).store)).toEqual(['archived'])
      expect(await replacedRows()).toEqual(['only here'])
    },
  )

  test.each([
    ['deleted', (file: string) => rmSync(file)],
    ['emptied', (file: string) => writeFileSync(file, '')],
    ['overwritten with junk', (file: string) => writeFileSync(file, 'junk'.repeat(9_000))],
  ])('an archive that was %s is filled again', async (_, harm) => {
    const { browser, page } = await ownerWith('a', 'b')
    await page.close()
    await quit()
    harm(join(home, 'zod.sqlite'))

    // Were this let through, the app would load a profile of one row over its own.
    const meanwhile = await command(home)
    await expect(put(meanwhile.store, 'memory', memory('x'))).rejects.toThrow('Start Zod')
    await meanwhile.close()

    host = await hold(home, 'app')
    const stranger = await start(await newBrowser())
    expect(await stranger.page.evaluate(() => window.archive.isOwner())).toBe(false)
    await start(browser)
    expect(await archived()).toEqual(['a', 'b'])
  })

  test.skipIf(process.platform === 'win32')(
    'an archive that is deleted under the running app is filled again',
    async () => {
      const tab = await ownerWith('a')
      for (const end of ['', '-wal', '-shm']) rmSync(join(home, `zod.sqlite${end}`))
      await flush(tab)
      await quit()
      expect(await idsIn((await command(home)).store)).toEqual(['a'])
    },
  )

  test('damage deep in the archive is found after a start, and mended', async () => {
    const tab = await ownerWith('a')
    await put(tab.store, 'memory', memory('long', 'x'.repeat(100_000)))
    await flush(tab)
    await host!.housekeep()
    await quit()
    const bytes = readFileSync(join(home, 'zod.sqlite'))
    writeFileSync(join(home, 'zod.sqlite'), bytes.fill('junk', bytes.length - 40_000))

    host = await hold(home, 'app')
    await host.housekeep()
    await flush(tab)
    expect(await everything(host.store)).toEqual(await everything(tab.store))
  })

  test('a restore reaches the open app', async () => {
    const tab = await ownerWith('a')
    const { name } = await backUpNow(host!.fetch)
    await put(tab.store, 'memory', memory('b'))
    await flush(tab)
    await restoreBackup(host!.fetch, name)
    await eventually(() => idsIn(tab.store)).toEqual(['a'])
    await flush(tab)
    await put(tab.store, 'memory', memory('c'))
    await eventually(archived).toEqual(['a', 'c'])
    expect(await replacedRows()).toEqual(['a', 'b'])
  })
})
