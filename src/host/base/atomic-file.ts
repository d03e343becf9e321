// The write-file-atomic package is no use here: it takes a short write on a full disk for a whole
// one, and its signal handlers can end the process.
import { randomUUID } from 'node:crypto'
import { constants, renameSync, rmSync, writeFileSync, type Stats } from 'node:fs'
import { access, cp, open, realpath, rename, rm, stat, truncate, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'

/** Short, since the file's own name may already be as long as a name can be. */
const draftBeside = (path: string): string => join(dirname(path), `.zod-${randomUUID()}.part`)

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  ENOTDIR: 'part of its path is a file, not a folder',
  ENAMETOOLONG: 'its name is too long',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EROFS: 'the disk is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would be larger than the system allows',
}

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException | null)?.code ?? ''

/** Why a file could not be read or written, if it is one of the usual reasons. */
export const fileErrorCause = (error: unknown): string | undefined => CAUSES[codeOf(error)]

/**
 * Replaces a file whole or not at all, and follows a symbolic link to it. The file keeps its owner,
 * and its mode unless `mode` is given.
 */
export async function replaceFile(
  given: string,
  content: string | Buffer | AsyncIterable<string>,
  mode?: number,
): Promise<void> {
  const path = await realpath(given).catch(() => given)
  const old = await stat(path).catch(() => undefined)
  // Renaming would put a file in the place of a pipe or a device.
  if (old && !old.isFile()) return writeFile(path, content)
  const draft = draftBeside(path)
  try {
    const file = await open(draft, 'wx', mode ?? old?.mode)
    try {
      await writeFile(file, content)
      // Only root may give a file away, and some disks have neither owners nor modes.
      if (old) await file.chown(old.uid, old.gid).catch(() => undefined)
      if (old) await file.chmod(mode ?? old.mode).catch(() => undefined)
      await file.sync()
    } finally {
      await file.close()
    }
    await rename(draft, path)
  } catch (error) {
    await rm(draft, { force: true })
    throw error
  }
}

/** For a small file of the profile, which only its user may read. */
export function replaceFileSync(path: string, text: string): void {
  const draft = draftBeside(path)
  try {
    writeFileSync(draft, text, { mode: 0o600, flush: true })
    renameSync(draft, path)
  } catch (error) {
    rmSync(draft, { force: true })
    throw error
  }
}

/** Writes one of the user's files. If that fails, the file is as it was. */
export async function writeUserFile(
  path: string,
  text: string | Buffer,
  append: boolean,
): Promise<void> {
  const old = await stat(path).catch(() => undefined)
  if (append) return appendWhole(path, Buffer.from(text), old)
  if (!old) return replaceFile(path, text)
  // A rename takes no notice of a file being read-only.
  await access(path, constants.W_OK)
  if (old.nlink > 1) return overwrite(path, Buffer.from(text), old)
  await replaceFile(path, text).catch((error) => {
    // The file may be writable in a folder that is not, or be mounted into a container by itself.
    if (!/^(EACCES|EPERM|EROFS|EBUSY)$/.test(codeOf(error))) throw error
    return overwrite(path, Buffer.from(text), old)
  })
}

/** Moves a file or a folder to a free name. Between disks, the original goes only once it is copied. */
export async function moveUserFile(from: string, to: string): Promise<void> {
  try {
    return await rename(from, to)
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error
  }
  await access(dirname(from), constants.W_OK)
  const draft = draftBeside(to)
  try {
    await cp(from, draft, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true })
    await rename(draft, to)
  } catch (error) {
    await rm(draft, { recursive: true, force: true })
    throw error
  }
  await rm(from, { recursive: true }).catch((cause: unknown) => {
    throw new Error(`${from} was copied to ${to}, but could not be removed.`, { cause })
  })
}

async function appendWhole(path: string, bytes: Buffer, old: Stats | undefined): Promise<void> {
  const file = await open(path, 'a')
  const { size } = await file.stat()
  try {
    await file.appendFile(bytes)
    await file.sync()
  } catch (error) {
    await (old ? truncate(path, size) : rm(path, { force: true }))
    throw error
  } finally {
    await file.close()
  }
}

/** In place, which keeps hard links. The file grows first, so a full disk changes none of it. */
async function overwrite(path: string, bytes: Buffer, old: Stats): Promise<void> {
  await appendWhole(path, bytes.subarray(old.size), old)
  const file = await open(path, 'r+')
  try {
    await file.writeFile(bytes)
    await file.truncate(bytes.length)
    await file.sync()
  } finally {
    await file.close()
  }
}
