// What backups are called, which of them are kept, and how one is written.
import { existsSync, readdirSync, statSync } from 'node:fs'
import { open, readdir, rename, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { Backup } from '@core/api/types'
import { DAY_MS } from '@core/util/clock'
import { newId } from '@core/util/ids'

const KEPT_OF_EACH_KIND = 7
/** A longer time between two daily backups was a holiday, or a wrong clock. */
const USUAL_GAP_MS = 2 * DAY_MS
const NAME =
  /^(daily|manual|replaced)-(\d{4}-\d\d-\d\d)T(\d\d)(\d\d)(\d\d\.\d{3})Z\.sqlite(?:\.gz)?$/
const PART = /\.sqlite\..*\.part(-wal|-shm|-journal)?$/

/** A commit's sync can wait for all that others have written, so big files are synced in pieces. */
export const SYNC_EVERY_BYTES = 8 * 2 ** 20

export const backupFolder = (home: string): string => join(home, 'backups')

// Windows allows no colon in a file's name.
export const backupName = (kind: Backup['kind'], at: number): string =>
  `${kind}-${new Date(at).toISOString().replaceAll(':', '')}.sqlite.gz`

/** A file gets its name only once it is whole. Until then it has this one. */
export const partPath = (path: string, id = newId()): string => `${path}.${id}.part`

function describe(name: string, bytes: number | undefined): Backup[] {
  const [, kind, day, ...time] = NAME.exec(name) ?? []
  if (!kind || bytes === undefined) return []
  return [
    { name, kind: kind as Backup['kind'], at: Date.parse(`${day}T${time.join(':')}Z`), bytes },
  ]
}

export const newestFirst = (a: Backup, b: Backup): number => b.at - a.at

/** The backups in the profile's own folder, newest first. */
export function backupsIn(home: string): Backup[] {
  const folder = backupFolder(home)
  const isFolder = existsSync(folder) && statSync(folder).isDirectory()
  return (isFolder ? readdirSync(folder) : [])
    .flatMap((name) =>
      describe(name, statSync(join(folder, name), { throwIfNoEntry: false })?.size),
    )
    .sort(newestFirst)
}

/** The same for any folder, which may be on a slow disk. */
export async function readBackups(folder: string): Promise<Backup[]> {
  const names = (await readdir(folder)).filter((name) => NAME.test(name))
  const found = await Promise.all(
    names.map(async (name) =>
      describe(name, (await stat(join(folder, name)).catch(() => undefined))?.size),
    ),
  )
  return found.flat().sort(newestFirst)
}

/** Keeps the newest of each kind. A backup that a wrong clock dated pushes no other out. */
export async function pruneBackups(folder: string, now: number): Promise<void> {
  const past = (await readBackups(folder)).filter(({ at }) => at <= now)
  for (const kind of new Set(past.map((backup) => backup.kind))) {
    const backups = past.filter((backup) => backup.kind === kind)
    const afterGap = kind === 'daily' && now - (backups[1]?.at ?? now) > USUAL_GAP_MS
    for (const { name } of backups.slice(KEPT_OF_EACH_KIND + Number(afterGap))) {
      await rm(join(folder, name), { force: true })
    }
  }
  await removeOldParts(folder)
}

/** Removes what an interrupted backup or restore left behind. */
export async function removeOldParts(folder: string): Promise<void> {
  for (const name of (await readdir(folder)).filter((file) => PART.test(file))) {
    const file = await stat(join(folder, name)).catch(() => undefined)
    if (file && file.mtimeMs < Date.now() - DAY_MS) await rm(join(folder, name), { force: true })
  }
}

export const BIG_CHUNKS = { highWaterMark: 2 ** 20, chunkSize: 2 ** 20 }

/** Writes a file that is either whole and synced, or not there. */
export async function writeWhole(path: string, chunks: AsyncIterable<Buffer>): Promise<void> {
  const part = partPath(path)
  try {
    const file = await open(part, 'wx', 0o600)
    try {
      let unsynced = 0
      for await (const chunk of chunks) {
        await file.appendFile(chunk)
        if ((unsynced += chunk.length) < SYNC_EVERY_BYTES) continue
        await file.datasync()
        unsynced = 0
      }
      await file.sync()
    } finally {
      await file.close()
    }
    await rename(part, path)
  } finally {
    await rm(part, { force: true })
  }
}
