// A folder of the user's, meant to be on another disk, that gets a copy of each backup.
import { createReadStream } from 'node:fs'
import { access, constants, mkdir, realpath, rm, stat } from 'node:fs/promises'
import { isAbsolute, join, sep } from 'node:path'
import type { Backup, BackupFolder } from '@core/api/types'
import { InputError, messageOf } from '@core/util/errors'
import { replaceFileSync } from '../base/atomic-file'
import { expandTilde, readLine } from '../base/paths'
import { hasCode } from '../sqlite/database'
import {
  backupFolder,
  backupsIn,
  BIG_CHUNKS,
  newestFirst,
  pruneBackups,
  readBackups,
  writeWhole,
} from './backup-files'
import { diskProblem } from './backups'

// Beside the archive and not in it, so that it is still known when the archive is lost.
const settingPath = (home: string): string => join(home, 'backup-folder')

export const secondFolder = (home: string): string | undefined => readLine(settingPath(home))

function problemWith(folder: string, error: unknown): string {
  const cause = hasCode(error, /^ENOENT$/)
    ? 'it is missing. Is its disk connected?'
    : `${diskProblem(error) ?? messageOf(error)}.`
  return `Backups are not being copied to ${folder}: ${cause}`
}

export async function describeSecondFolder(home: string): Promise<Omit<BackupFolder, 'canPick'>> {
  const path = secondFolder(home)
  if (!path) return { path: null, problem: null, sameDisk: false }
  try {
    await access(path + sep, constants.W_OK)
    return { path, problem: null, sameDisk: (await stat(path)).dev === (await stat(home)).dev }
  } catch (error) {
    return { path, problem: problemWith(path, error), sameDisk: false }
  }
}

/** Null stops the copying, and leaves the copies. `confirm` throws to refuse the folder. */
export async function setSecondFolder(
  home: string,
  given: string | null,
  confirm?: (realPath: string) => Promise<void>,
): Promise<void> {
  if (given === null) return rm(settingPath(home), { force: true })
  const path = expandTilde(given.trim())
  if (!isAbsolute(path)) throw new InputError("Give the folder's full path.")
  const found = await stat(path).catch(() => undefined)
  if (!found?.isDirectory()) throw new InputError(`There is no folder at ${path}.`)
  const real = await realpath(path)
  await mkdir(home, { recursive: true, mode: 0o700 })
  if ((real + sep).startsWith((await realpath(home)) + sep)) {
    throw new InputError('Choose a folder outside the profile, if you can on another disk.')
  }
  if (real !== secondFolder(home)) await confirm?.(real)
  replaceFileSync(settingPath(home), real)
}

/**
 * Copies the newest backup of each kind, unless it is there already. Returns why that failed, if it
 * did. The folder is never created: it would then be on the wrong disk.
 */
export async function copyToSecondFolder(home: string, now: number): Promise<string | undefined> {
  const folder = secondFolder(home)
  if (!folder) return undefined
  try {
    const there = new Set((await readBackups(folder)).map(({ name }) => name))
    const wanted = backupsIn(home)
      .filter(({ at }) => at <= now)
      .filter((backup, _, all) => backup === all.find(({ kind }) => kind === backup.kind))
      .filter(({ name }) => !there.has(name))
    for (const { name } of wanted) {
      await writeWhole(join(folder, name), chunksOf(join(backupFolder(home), name)))
    }
    if (wanted.length > 0) await pruneBackups(folder, now)
    return undefined
  } catch (error) {
    return problemWith(folder, error)
  }
}

/** Opens the file only once there is somewhere to write it. */
async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  yield* createReadStream(path, BIG_CHUNKS)
}

/** The backups of both folders, each once and newest first. */
export async function allBackups(home: string): Promise<Backup[]> {
  const folder = secondFolder(home)
  const own = backupsIn(home)
  if (!folder) return own
  // `describeSecondFolder` reports a folder that cannot be read.
  const copies = await readBackups(folder).catch((): Backup[] => [])
  const has = (backups: Backup[], { name }: Backup): boolean => backups.some((b) => b.name === name)
  return [
    ...own.map((backup): Backup => ({
      ...backup,
      folder: has(copies, backup) ? 'both' : 'profile',
    })),
    ...copies
      .filter((copy) => !has(own, copy))
      .map((copy): Backup => ({ ...copy, folder: 'second' })),
  ].sort(newestFirst)
}
