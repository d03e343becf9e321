import { lstat, readdir } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { Minimatch } from 'minimatch'
import { InputError } from '@core/util/errors'
import { isClutter, type Content, type FileState } from './values'

const MAX_FILES = 20_000
const MAX_NAMES = 100_000

/** A folder's files, at any depth. Links are listed but not followed. */
export async function readFolder(
  path: string,
  pattern: string | undefined,
  signal: AbortSignal,
): Promise<Content> {
  const options = { dot: true, nocase: true, matchBase: true, nocomment: true }
  const glob = pattern ? new Minimatch(pattern.replace(/^\.\//, ''), options) : undefined
  const isWanted = (name: string): boolean => glob?.match(name) ?? true
  const [files, folders, top, closed]: [string[], string[], string[], string[]] = [
    [],
    ['.'],
    [],
    [],
  ]
  let names = 0
  const isTooLarge = (): boolean => files.length > MAX_FILES || names > MAX_NAMES
  for (const folder of folders) {
    signal.throwIfAborted()
    if (isTooLarge()) break
    const entries = await readdir(join(path, folder), { withFileTypes: true }).catch(
      (error: NodeJS.ErrnoException) => {
        if (folder === '.') throw new InputError(`${path} cannot be listed (${error.code}).`)
        if (error.code !== 'ENOENT') closed.push(folder)
        return []
      },
    )
    names += entries.length
    for (const entry of entries.filter(({ name }) => !isClutter(name))) {
      const name = posix.join(folder, entry.name)
      if (entry.isDirectory()) folders.push(name)
      else if (isWanted(name)) files.push(name)
      if (folder === '.' && isWanted(name)) top.push(name)
    }
  }
  const notes = [
    closed.length > 0 && `The watch may not look into ${closed.slice(0, 5).join(', ')}.`,
    isTooLarge() &&
      `${path} has too many files to watch at every depth, so only its top level is compared.`,
  ].filter((note) => note !== false)
  const states = await statesOf(path, isTooLarge() ? top : files)
  // Newest first, so that those are the ones that a first check shows.
  states.sort((a, b) => b.modifiedAt - a.modifiedAt || (a.name < b.name ? -1 : 1))
  const read = await statesOf(path, isTooLarge() ? ['.'] : folders)
  return { kind: 'folder', path, files: states, folders: read, notes }
}

async function statesOf(root: string, names: string[]): Promise<FileState[]> {
  const states: FileState[] = []
  for (const name of names) {
    // It may have gone since it was listed.
    const stats = await lstat(join(root, name)).catch(() => undefined)
    if (!stats) continue
    const size = stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : stats.size
    states.push({ name, size, modifiedAt: stats.mtime.getTime() })
  }
  return states
}
