import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import {
  backUpNow,
  listBackups,
  readBackupFolder,
  restoreBackup,
  search,
  setBackupFolder,
} from '@core/api/calls'
import type { HostFetch } from '@core/api/client'
import type { Backup } from '@core/api/types'
import { DAY_MS } from '@core/util/clock'
import { backupName } from '@host/profile/backup-files'
import { memory, message, put } from '../store/rows'
import { tempFolder } from '../support/folder'
import { command, hold, idsIn } from './profile'

const NOON = new Date(2030, 0, 1, 12).getTime()

test('one backup is made each day, and the last seven are kept', async () => {
  const host = await hold(tempFolder(), 'daemon')
  for (let day = 0; day < 9; day++) {
    await put(host.store, 'memory', memory(`day ${day}`))
    await host.housekeep(NOON + day * DAY_MS)
    await host.housekeep(NOON + day * DAY_MS + 1_000)
  }
  const backups = await listBackups(host.fetch)
  expect(backups.map(({ at }) => (at - NOON) / DAY_MS)).toEqual([8, 7, 6, 5, 4, 3, 2])
  await restoreBackup(host.fetch, backups.at(-1)!.name)
  expect(await idsIn(host.store)).toEqual(['day 0', 'day 1', 'day 2'])
})

test('a restore can be undone, and search follows it', async () => {
  const { store, hostFetch } = await command(tempFolder())
  await put(store, 'messages', message('s', 1, 'early'))
  const { name } = await backUpNow(hostFetch)
  await put(store, 'messages', message('s', 2, 'late'))

  await restoreBackup(hostFetch, name)
  expect(await search(hostFetch, { query: 'late' })).toEqual([])
  expect(await search(hostFetch, { query: 'early' })).toHaveLength(1)
  const replaced = (await listBackups(hostFetch)).find(({ kind }) => kind === 'replaced')!
  await restoreBackup(hostFetch, replaced.name)
  expect(await idsIn(store)).toEqual(['s/1', 's/2'])
})

test('a damaged or unknown backup changes nothing', async () => {
  const home = tempFolder()
  const { store, hostFetch } = await command(home)
  await put(store, 'memory', memory('a'))
  const { name } = await backUpNow(hostFetch)
  for (const content of ['junk'.repeat(2_000), '']) {
    writeFileSync(join(home, 'backups', name), content)
    await expect(restoreBackup(hostFetch, name)).rejects.toThrow('is damaged')
  }
  await expect(restoreBackup(hostFetch, '../zod.sqlite')).rejects.toThrow('no backup named')
  expect(await idsIn(store)).toEqual(['a'])
})

test('without an app, a damaged file is reported, kept, and mended by a restore', async () => {
  const home = tempFolder()
  const before = await command(home)
  await put(before.store, 'memory', memory('a'))
  const { name } = await backUpNow(before.hostFetch)
  await before.close()
  writeFileSync(join(home, 'zod.sqlite'), 'junk'.repeat(2_000))

  const { store, hostFetch } = await command(home)
  await expect(idsIn(store)).rejects.toThrow(/is damaged.*zod backup restore/)
  await expect(hold(home, 'daemon')).rejects.toThrow('is damaged')
  await restoreBackup(hostFetch, name)
  expect(await idsIn(store)).toEqual(['a'])
  expect(readdirSync(home)).toContainEqual(expect.stringContaining('zod.sqlite.damaged-'))
})

test('damage deep in the file is found before it can become a backup', async () => {
  const home = tempFolder()
  const before = await command(home)
  await put(before.store, 'memory', memory('a', 'x'.repeat(100_000)))
  await before.close()
  const bytes = readFileSync(join(home, 'zod.sqlite'))
  writeFileSync(join(home, 'zod.sqlite'), bytes.fill('junk', bytes.length - 40_000))

  await expect(idsIn((await command(home)).store)).rejects.toThrow('zod backup restore')
  const host = await hold(home, 'daemon')
  await expect(host.housekeep()).rejects.toThrow('is damaged')
  expect(await listBackups(host.fetch)).toEqual([])
})

test('a backup is a compressed SQLite file', async () => {
  const home = tempFolder()
  const { store, hostFetch } = await command(home)
  await put(store, 'memory', memory('a'))
  const { name, bytes } = await backUpNow(hostFetch)
  const plain = gunzipSync(readFileSync(join(home, 'backups', name)))
  expect(plain.toString('latin1', 0, 15)).toBe('SQLite format 3')
  expect(bytes).toBeLessThan(plain.length / 4)
})

const samples = join(import.meta.dirname, '../formats/samples')

test.each(readdirSync(samples))('an uncompressed backup of %s is restored', async (format) => {
  const home = tempFolder()
  const name = 'daily-2026-01-01T033000.000Z.sqlite'
  const sample = join(samples, format, 'zod.sqlite')
  cpSync(sample, join(home, 'backups', name))
  const { hostFetch } = await command(home)
  expect(await listBackups(hostFetch)).toMatchObject([{ name, kind: 'daily' }])
  await restoreBackup(hostFetch, name)
  expect(await search(hostFetch, { query: 'cafe 東京' })).toHaveLength(1)
  expect(readFileSync(join(home, 'backups', name)).equals(readFileSync(sample))).toBe(true)
})

/** Empty files stand for the daily backups of the week before `NOON`. */
function addWeekOfBackups(folder: string) {
  mkdirSync(folder, { recursive: true })
  for (let day = 1; day <= 7; day++)
    writeFileSync(join(folder, backupName('daily', NOON - day * DAY_MS)), '')
}

const daysOf = (backups: Backup[]) => backups.map(({ at }) => (at - NOON) / DAY_MS)

test.each([365, -365])('a clock that is %i days off for a moment costs nothing', async (days) => {
  const home = tempFolder()
  addWeekOfBackups(join(home, 'backups'))
  const host = await hold(home, 'daemon')
  await put(host.store, 'memory', memory('a'))
  const db = host.context.db()
  const addAction = db.prepare("INSERT INTO actions VALUES (?, NULL, ?, '{}')")
  addAction.run('old', NOON - 200 * DAY_MS)
  addAction.run('recent', NOON - 80 * DAY_MS)

  await host.housekeep(NOON + days * DAY_MS)
  const others = async () => daysOf(await listBackups(host.fetch)).filter((day) => day !== days)
  expect(await others()).toEqual([-1, -2, -3, -4, -5, -6, -7])
  await host.housekeep(NOON)
  expect(await others()).toEqual([0, -1, -2, -3, -4, -5, -6])
  await host.housekeep(NOON + DAY_MS)
  expect(db.prepare('SELECT key FROM actions').pluck().all()).toEqual(['recent'])
})

test('a backup that cannot be written says why, and is made once it can be', async () => {
  const home = tempFolder()
  const host = await hold(home, 'daemon')
  await put(host.store, 'memory', memory('a'))
  writeFileSync(join(home, 'backups'), '')
  await expect(host.housekeep(NOON)).rejects.toThrow(/No backup could be made in .*: a file is/)
  rmSync(join(home, 'backups'))
  await host.housekeep(NOON + 1_000)
  expect(await listBackups(host.fetch)).toHaveLength(1)
})

test('the second folder gets copies, is pruned, and restores a profile that is gone', async () => {
  const [home, second] = [tempFolder(), tempFolder()]
  addWeekOfBackups(second)
  writeFileSync(join(second, 'notes.txt'), "The user's own.")
  const host = await hold(home, 'daemon')
  await put(host.store, 'memory', memory('a'))
  expect(await setBackupFolder(host.fetch, second)).toMatchObject({ problem: null, sameDisk: true })
  await host.housekeep(NOON)
  const backups = await listBackups(host.fetch)
  expect(daysOf(backups)).toEqual([0, -1, -2, -3, -4, -5, -6])
  expect(backups.slice(0, 2).map(({ folder }) => folder)).toEqual(['both', 'second'])
  expect(readdirSync(second)).toContain('notes.txt')

  const { name } = backups[0]!
  truncateSync(join(home, 'backups', name), 100)
  expect((await restoreBackup(host.fetch, name)).notes[0]).toMatch(/is damaged, so .* was used/)

  const fresh = await command(join(tempFolder(), 'new'))
  await setBackupFolder(fresh.hostFetch, second)
  await restoreBackup(fresh.hostFetch, name)
  expect(await idsIn(fresh.store)).toEqual(['a'])
})

test('a missing second folder is reported, stops no backup, and is caught up', async () => {
  const second = tempFolder()
  const host = await hold(tempFolder(), 'daemon')
  await put(host.store, 'memory', memory('a'))
  await setBackupFolder(host.fetch, second)
  rmSync(second, { recursive: true })

  await expect(host.housekeep(NOON)).rejects.toThrow('it is missing')
  await host.housekeep(NOON + 1_000)
  expect((await backUpNow(host.fetch)).notes).toEqual([expect.stringContaining('it is missing')])
  expect((await readBackupFolder(host.fetch)).problem).toContain('it is missing')
  expect(await listBackups(host.fetch)).toHaveLength(2)

  mkdirSync(second)
  await host.housekeep(NOON + 2_000)
  expect(readdirSync(second)).toContain(backupName('daily', NOON))
})

test("a page's choice of second folder needs a confirmation, and a bad one is refused", async () => {
  const home = tempFolder()
  const host = await hold(home, 'app')
  const fromPage: HostFetch = (path, init) => host.handle(new Request(`http://zod${path}`, init))
  await expect(setBackupFolder(fromPage, tempFolder())).rejects.toThrow('not confirmed')
  await expect(setBackupFolder(host.fetch, home)).rejects.toThrow('outside the profile')
  await expect(setBackupFolder(host.fetch, 'relative')).rejects.toThrow('full path')
  await expect(setBackupFolder(host.fetch, join(home, 'none'))).rejects.toThrow('no folder')
  expect((await readBackupFolder(host.fetch)).path).toBeNull()
})
