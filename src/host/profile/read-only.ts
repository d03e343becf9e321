import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  mkdtempSync,
  rmSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Database } from 'better-sqlite3'
import { InputError } from '@core/util/errors'
import { archivePath } from '../base/paths'
import { hasCode, openDatabase } from '../sqlite/database'

/** Names what is in the way, if the profile cannot be written. */
export function readOnlyError(home: string): InputError | undefined {
  const archive = archivePath(home)
  for (const path of [home, archive, `${archive}-wal`, `${archive}-shm`]) {
    try {
      accessSync(path, constants.W_OK)
    } catch (error) {
      if (hasCode(error, /^ENOENT$/)) continue
      if (!hasCode(error, /^(EACCES|EPERM|EROFS)$/)) throw error
      const cause = hasCode(error, /^EROFS$/)
        ? `${path} is on a read-only disk`
        : `you have no permission to write to ${path}`
      return new InputError(
        `This profile is read-only: ${cause}. Make it writable, or copy it and set ZOD_HOME to the copy.`,
      )
    }
  }
  return undefined
}

/** Even to read, SQLite must make files beside the archive. So it reads a private copy. */
export function openReadOnlyCopy(home: string): Database {
  const folder = mkdtempSync(join(tmpdir(), 'zod-'))
  const remove = (): void => rmSync(folder, { recursive: true, force: true })
  try {
    for (const part of ['', '-wal'].filter((end) => existsSync(archivePath(home) + end))) {
      copyFileSync(archivePath(home) + part, archivePath(folder) + part, constants.COPYFILE_FICLONE)
      chmodSync(archivePath(folder) + part, 0o600)
    }
    return openDatabase(archivePath(folder)).exec('PRAGMA query_only = ON')
  } finally {
    // Windows cannot delete a file that is open.
    if (process.platform === 'win32') process.once('exit', remove)
    else remove()
  }
}
