import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { backUpNow, listBackups, restoreBackup, search } from '@core/api/calls'
import { DAY_MS } from '@core/util/clock'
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
