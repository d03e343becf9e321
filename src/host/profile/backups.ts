import { mkdir, readdir, rm, stat } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { Database } from 'better-sqlite3'
import type { Backup } from '@core/api/types'
import { HOUR_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { fileErrorCause } from '../base/atomic-file'
import type { HostOptions } from '../base/context'
import { createJobPool, type JobPool } from '../base/job-pool'
import { archivePath } from '../base/paths'
import { hasCode } from '../sqlite/database'
import { damagedArchive, filesOfDatabase } from './archive-file'
import type * as ArchiveJobs from './archive.jobs'
import { backupFolder, backupName, partPath } from './backup-files'

export interface BackupContext extends Pick<HostOptions, 'home' | 'fork'> {
  /** Aborted when the host closes. */
  closing: AbortSignal
}

type Jobs = typeof ArchiveJobs

/** The jobs of `archive.jobs.ts`, for one piece of work on a profile. */
export interface ArchiveWork {
  home: string
  run<Name extends keyof Jobs>(
    name: Name,
    ...args: Parameters<Jobs[Name]>
  ): Promise<Awaited<ReturnType<Jobs[Name]>>>
}

/** Its process ends with the work. `what` begins the message of a failure: "The backup". */
export async function withArchiveJobs<R>(
  context: BackupContext,
  what: string,
  work: (jobs: ArchiveWork) => Promise<R>,
): Promise<R> {
  const pool: JobPool<Jobs> = createJobPool(context, {
    module: 'archive',
    processes: 1,
    memoryMb: 1_500,
  })
  const options = { what, timeLimitMs: 2 * HOUR_MS, signal: context.closing }
  try {
    return await work({ home: context.home, run: (name, ...args) => pool.run(name, args, options) })
  } catch (error) {
    const cause = diskProblem(error)
    throw cause ? new InputError(`${what} failed in ${context.home}: ${cause}.`) : error
  } finally {
    await pool.close()
  }
}

/** Why a backup could not be read or written, if the disk or the folder is the reason. */
export function diskProblem(error: unknown): string | undefined {
  if (hasCode(error, /^SQLITE_FULL/)) return 'the disk is full'
  if (hasCode(error, /^SQLITE_IOERR/)) return 'the disk reported an error, or a size limit was met'
  if (hasCode(error, /^(EEXIST|ENOTDIR)$/)) return 'a file is where the folder should be'
  return fileErrorCause(error)
}

/** A backup of a damaged archive would push a good one out. */
export async function requireSound({ home, run }: ArchiveWork): Promise<void> {
  if (!(await run('check', archivePath(home)))) throw damagedArchive(home)
}

export async function backUp(
  { home, run }: ArchiveWork,
  kind: Backup['kind'],
  at = Date.now(),
  source = archivePath(home),
): Promise<Backup> {
  const folder = backupFolder(home)
  const name = backupName(kind, at)
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 })
    await run('pack', source, join(folder, name))
  } catch (error) {
    // A job that was killed could not clear up.
    for (const file of await readdir(folder).catch(() => [])) {
      if (file.startsWith(`${name}.`)) await rm(join(folder, file), { force: true })
    }
    const cause = diskProblem(error)
    throw cause ? new InputError(`No backup could be made in ${folder}: ${cause}.`) : error
  }
  return { name, kind, at, bytes: (await stat(join(folder, name))).size }
}

/** Where a database waits to become a `replaced` backup. */
export const replacedPath = (home: string, at: number): string =>
  `${archivePath(home)}.replaced-${at}`

/** Turns a database that is no longer in use into a backup. */
export async function keepAsReplaced(jobs: ArchiveWork, path: string, at: number): Promise<Backup> {
  const backup = await backUp(jobs, 'replaced', at, path)
  await removeDatabase(path)
  return backup
}

export async function removeDatabase(path: string): Promise<void> {
  for (const file of filesOfDatabase(path)) await rm(file, { force: true })
}

/** Finishes for a restore that was cut off, or had no room, after it had replaced the archive. */
export async function keepLeftovers(jobs: ArchiveWork): Promise<void> {
  for (const name of await readdir(jobs.home)) {
    const at = Number(name.split('-').at(-1))
    const path = replacedPath(jobs.home, at)
    if (name === basename(path) && Math.abs(Date.now() - at) > HOUR_MS) {
      await keepAsReplaced(jobs, path, at)
    }
  }
}

/** A deleted archive lasts as long as it is open, so all that it held can still be saved. */
export function rescue(context: BackupContext, unlinked: Database): Promise<Backup> {
  return withArchiveJobs(context, 'Saving the lost archive', async (jobs) => {
    const copy = partPath(archivePath(context.home))
    await unlinked.backup(copy)
    return keepAsReplaced(jobs, copy, Date.now())
  })
}
