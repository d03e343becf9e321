import { spawnSync } from 'node:child_process'
import {
  chmodSync,
  copyFileSync,
  readdirSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { backUpNow, listBackups, restoreBackup } from '@core/api/calls'
import { openProfile } from '../e2e/support/profile'
import { memory, put } from '../store/rows'
import { tempFolder } from '../support/folder'
import { command, hold, idsIn } from './profile'

/** A profile that holds `a` and `b`. Its backup and the file `older` hold only `a`. */
async function backedUp() {
  const home = tempFolder()
  const [file, older] = [join(home, 'zod.sqlite'), join(tempFolder(), 'older')]
  const first = await command(home)
  await put(first.store, 'memory', memory('a'))
  const { name } = await backUpNow(first.hostFetch)
  await first.close()
  copyFileSync(file, older)
  await put(first.store, 'memory', memory('b'))
  await first.close()
  return { home, file, older, name }
}

type Harm = (file: string, older: string) => void
const deleted: Harm = (file) => rmSync(file)
const emptied: Harm = (file) => truncateSync(file)

test.each([
  ['is missing', deleted],
  ['is empty', emptied],
])('commands refuse an archive that %s, and name the backup', async (words, harm) => {
  const { home, file, older, name } = await backedUp()
  harm(file, older)
  const { store, hostFetch } = await command(home)
  await expect(idsIn(store)).rejects.toThrow(`${words}. \`zod backup restore ${name}\``)
  await expect(put(store, 'memory', memory('x'))).rejects.toThrow(words)
  await expect(hold(home, 'daemon')).rejects.toThrow(words)
  await restoreBackup(hostFetch, name)
  expect(await idsIn(store)).toEqual(['a'])
})

test('deleting the file that the refusal names starts an empty profile', async () => {
  const { home, file } = await backedUp()
  rmSync(file)
  const { store } = await command(home)
  await expect(idsIn(store)).rejects.toThrow(`delete ${join(home, 'archive-id')}`)
  rmSync(join(home, 'archive-id'))
  expect(await idsIn(store)).toEqual([])
})

describe.skipIf(process.platform === 'win32')('under a daemon', () => {
  test.each<[string, Harm, string]>([
    ['deleted', deleted, 'is missing'],
    ['emptied', emptied, 'is empty'],
    ['cut short', (file) => truncateSync(file, 5_000), 'is damaged'],
    ['overwritten with junk', (file) => writeFileSync(file, 'junk'.repeat(20_000)), 'is damaged'],
    ['overwritten with an older one', (file, older) => copyFileSync(older, file), 'was replaced'],
    ['swapped for an older one', (file, older) => renameSync(older, file), 'was replaced'],
  ])('an archive that is %s takes no commit until a restore', async (_, harm, words) => {
    const { home, file, older, name } = await backedUp()
    const daemon = await hold(home, 'daemon')
    expect(await idsIn(daemon.store)).toEqual(['a', 'b'])
    harm(file, older)
    await expect.poll(() => idsIn(daemon.store).catch(String)).toContain(words)
    await expect(put(daemon.store, 'memory', memory('x'))).rejects.toThrow(words)
    expect((await daemon.lost).message).toContain('zod backup restore')

    await restoreBackup((await command(home)).hostFetch, name)
    await put(daemon.store, 'memory', memory('c'))
    expect(await idsIn((await command(home)).store)).toEqual(['a', 'c'])
  })

  test('an emptied archive is still refused once the daemon has stopped', async () => {
    const { home, file } = await backedUp()
    const daemon = await hold(home, 'daemon')
    await put(daemon.store, 'memory', memory('c'))
    truncateSync(file)
    await daemon.close()
    await expect(idsIn((await command(home)).store)).rejects.toThrow('is empty')
  })

  test('all that a deleted archive held is saved as a backup', async () => {
    const { home, file } = await backedUp()
    const daemon = await hold(home, 'daemon')
    await put(daemon.store, 'memory', memory('c'))
    for (const end of ['', '-wal', '-shm']) rmSync(file + end)
    await expect(put(daemon.store, 'memory', memory('c'))).rejects.toThrow('is missing')
    const { message } = await daemon.lost
    await daemon.close()

    const { store, hostFetch } = await command(home)
    const [saved] = await listBackups(hostFetch)
    expect(message).toContain(saved!.name)
    await restoreBackup(hostFetch, saved!.name)
    expect(await idsIn(store)).toEqual(['a', 'b', 'c'])
  })

  test('no commit that was called saved is lost to a restore', async () => {
    const { home, name } = await backedUp()
    const daemon = await hold(home, 'daemon')
    const { store, hostFetch } = await command(home)
    const saved: string[] = []
    let restoring = true
    const restored = restoreBackup(hostFetch, name).finally(() => (restoring = false))
    while (restoring) {
      saved.push(`n${saved.length}`)
      await put(daemon.store, 'memory', memory(saved.at(-1)!))
      await new Promise(setImmediate)
    }
    await restored
    const afterwards = await idsIn(store)
    const replaced = (await listBackups(hostFetch)).find(({ kind }) => kind === 'replaced')!
    await restoreBackup(hostFetch, replaced.name)
    expect(new Set([...afterwards, ...(await idsIn(store))])).toEqual(new Set(['a', 'b', ...saved]))
    expect(readdirSync(home).filter((file) => /part|replaced|incoming/.test(file))).toEqual([])
  })
})

// Root may write anywhere, until it gives that right up.
const AS_USER = process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-dac_override'] : []

test.skipIf(process.platform === 'win32')(
  'a read-only profile can be read, and a write names the cause',
  async () => {
    const home = tempFolder()
    const profile = openProfile(home, {})
    await profile.addTask({
      name: 'Kept',
      prompt: 'Hi',
      schedule: { kind: 'every', everyMs: 60_000 },
    })
    chmodSync(join(home, 'zod.sqlite'), 0o400)
    chmodSync(home, 0o500)
    onTestFinished(() => chmodSync(home, 0o700))
    function zod(...args: string[]) {
      const [program, ...rest] = [...AS_USER, process.execPath, 'bin/zod.js', ...args]
      return spawnSync(program!, rest, { env: profile.env, encoding: 'utf8' })
    }

    expect(zod('task', 'list')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Kept'),
    })
    const stderr = expect.stringContaining(`read-only: you have no permission to write to ${home}`)
    for (const args of [['pause'], ['backup', 'create'], ['daemon']]) {
      expect(zod(...args)).toMatchObject({ status: 2, stderr })
    }
  },
)
