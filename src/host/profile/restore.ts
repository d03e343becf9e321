import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Backup, BackupResult } from '@core/api/types'
import { InputError, messageOf } from '@core/util/errors'
import { archivePath } from '../base/paths'
import { damagedPath, filesOfDatabase, statArchive, type ArchiveFile } from './archive-file'
import { backupFolder, partPath } from './backup-files'
import {
  keepAsReplaced,
  removeDatabase,
  replacedPath,
  withArchiveJobs,
  type ArchiveWork,
  type BackupContext,
} from './backups'
import type { Handover } from './handover'
import { readOnlyError } from './read-only'
import { allBackups, secondFolder } from './second-folder'

/**
 * Builds the backup into a new file, and swaps that for the archive. Tasks go on until the swap.
 * Then daemons follow, and an app that owns the profile loads it.
 */
export async function restore(
  context: BackupContext,
  file: ArchiveFile,
  handover: Handover,
  name: string,
): Promise<BackupResult> {
  const { home } = context
  const backup = (await allBackups(home)).find((candidate) => candidate.name === name)
  if (!backup) throw new InputError(`There is no backup named "${name}".`)
  const readOnly = readOnlyError(home)
  if (readOnly) throw readOnly

  const next = partPath(archivePath(home))
  return withArchiveJobs(context, 'The restore', async (jobs) => {
    const unpacked = await unpack(jobs, backup, next)
    const old = statArchive(home)
    const isSound = !!old?.size && (await jobs.run('check', archivePath(home)))

    // An open app stops first and ships its last changes, or they could run a second time.
    await handover.claim('restore')
    const now = Date.now()
    const aside = isSound ? replacedPath(home, now) : damagedPath(home, now)
    if (process.platform === 'win32') file.close()
    const soundInode = isSound ? old.ino : undefined
    const { notes, wasEmpty } = await jobs
      .run('swap', { home, next, backupAt: backup.at, soundInode, aside, now })
      .finally(handover.finish)
    file.follow()

    if (wasEmpty || !holdsData(aside)) await removeDatabase(aside)
    else if (isSound) notes.push(await keepReplaced(jobs, aside, now))
    else if (old?.size) notes.push(`The damaged archive is kept as ${aside}.`)
    return { ...backup, notes: [...unpacked, ...notes] }
  }).finally(() => removeDatabase(next))
}

function holdsData(path: string): boolean {
  const [database = '', log = ''] = filesOfDatabase(path)
  return [database, log].some((file) => statSync(file, { throwIfNoEntry: false })?.size)
}

/** Falls back on the second folder's copy. Returns notes for the user. */
async function unpack(jobs: ArchiveWork, { name }: Backup, target: string): Promise<string[]> {
  const copies = [backupFolder(jobs.home), secondFolder(jobs.home)]
    .flatMap((folder) => (folder ? join(folder, name) : []))
    .filter((path) => existsSync(path))
  for (const path of copies) {
    if (await jobs.run('unpack', path, target)) {
      return path === copies[0] ? [] : [`${copies[0]} is damaged, so ${path} was used.`]
    }
    await removeDatabase(target)
  }
  throw new InputError(`The backup ${name} is damaged, so nothing was changed. Try another.`)
}

/** The restore is done by now, so a failure here is only a note. */
function keepReplaced(jobs: ArchiveWork, path: string, at: number): Promise<string> {
  return keepAsReplaced(jobs, path, at).then(
    ({ name }) => `What it replaced is kept as the backup ${name}.`,
    (error: unknown) => `What it replaced is kept as ${path}. ${messageOf(error)}`,
  )
}
