// Looks at a watched folder: which of its files match, and what state each is in.
import { createHash } from 'node:crypto'
import { constants } from 'node:fs'
import { lstat, open, readdir, stat, type FileHandle } from 'node:fs/promises'
import { dirname, join, posix } from 'node:path'
import type { Minimatch } from 'minimatch'
import { InputError, messageOf } from '@core/util/errors'
import { fileErrorCause } from '../../base/atomic-file'
import { isClutter } from '../../watch/values'

const MAX_FILES = 20_000
const MAX_NAMES = 100_000
const STATS_AT_ONCE = 64
const SAMPLE_BYTES = 4_096

const PARTIAL = /\.(part|partial|crdownload|download|opdownload|filepart|aria2|!qb|!ut)$/i
/** Most other temporary files are hidden, and a pattern matches those only by their dot. */
const TEMPORARY = /\.(tmp|temp|sw[a-p]|kate-swp)$|~$|^#.*#$|^4913$|^@eaDir$/i

export interface FoundFile {
  /** From the folder, with forward slashes. */
  name: string
  path: string
  size: number
  mtimeMs: number
  /** Also changes when a file is moved or unpacked, which keeps its `mtimeMs`. */
  ctimeMs: number
  isLink: boolean
  /** A download's partial file lies beside it. */
  isDownloading?: boolean
}

export interface Listing {
  /** Another value means that another folder has taken this one's place. */
  identity: string
  mountPoint: string
  /** It has nothing at all, whether matching or not. */
  isEmpty: boolean
  files: FoundFile[]
  /** The subfolders that could not be listed. */
  closed: string[]
  /** Files that match, but whose names are not UTF-8, so that Node cannot open them. */
  misnamed: string[]
}

interface ListOptions {
  match: string | undefined
  /** Zod's own folder, which is never looked into. */
  profile: string
  /** Called before each folder is read, so that a watcher misses nothing that the listing does. */
  onFolder?(path: string): void
}

/** `*.pdf, *.png` is two patterns, and `.pdf` means `*.pdf`. Case does not matter. */
async function patternsOf(match = '*'): Promise<Minimatch[]> {
  const { Minimatch } = await import('minimatch')
  return match
    .split(/[,;](?![^{]*})/)
    .map((each) => each.trim().replaceAll('\\', '/').replace(/^\.\//, ''))
    .filter(Boolean)
    .map((each) => (/^\.\w+$/.test(each) ? `*${each}` : each))
    .map(
      (each) => new Minimatch(each.normalize(), { nocase: true, nocomment: true, nonegate: true }),
    )
}

/** `root` is a real path. Links are listed, and never followed. */
export async function listFolder(root: string, options: ListOptions): Promise<Listing> {
  const patterns = await patternsOf(options.match)
  const matches = (name: string, asStart = false): boolean =>
    patterns.some((pattern) => pattern.match(name.normalize(), asStart))
  const hasDepth = patterns.some(({ pattern }) => /\/|\*\*/.test(pattern))
  const [folders, names, closed]: [string[], string[], string[]] = [['.'], [], []]
  const partials: string[] = []
  let count = 0
  const { dev, ino } = await stat(root)
  for (const folder of folders) {
    options.onFolder?.(join(root, folder))
    const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(
      (error: NodeJS.ErrnoException) => {
        if (folder === '.') throw new InputError(`${root} cannot be listed: ${causeOf(error)}.`)
        if (error.code !== 'ENOENT') closed.push(folder)
        return []
      },
    )
    count += entries.length
    for (const entry of entries) {
      const name = posix.join(folder, entry.name)
      if (PARTIAL.test(name)) partials.push(name)
      else if (isClutter(entry.name) || TEMPORARY.test(entry.name)) continue
      else if (!entry.isDirectory() && matches(name)) names.push(name)
      else if (
        entry.isDirectory() &&
        hasDepth &&
        matches(name, true) &&
        join(root, name) !== options.profile
      )
        folders.push(name)
    }
    if (names.length > MAX_FILES || count > MAX_NAMES)
      throw new InputError(
        `${root} has too many files to watch. The limit is ${MAX_FILES.toLocaleString('en')} that match, among ${MAX_NAMES.toLocaleString('en')}.`,
      )
  }

  const files = (await inBatches(names, (name) => fileAt(root, name))).filter((file) => !!file)
  // Firefox keeps an empty file under the final name, and aria2 writes to that name from the start.
  for (const file of partials.length > 0 ? files : [])
    file.isDownloading = partials.some((partial) =>
      file.size === 0 ? partial.startsWith(stemOf(file.name)) : partial === `${file.name}.aria2`,
    )
  const mountPoint = await mountPointOf(root, dev)
  const misnamed = names.filter(
    (name) => name.includes('\uFFFD') && !files.some((file) => file.name === name),
  )
  return { identity: `${dev}:${ino}`, mountPoint, isEmpty: count === 0, files, closed, misnamed }
}

/** Undefined if it has gone, or is something like a pipe. */
export async function fileAt(root: string, name: string): Promise<FoundFile | undefined> {
  const path = join(root, name)
  const found = await lstat(path).catch((error: NodeJS.ErrnoException) => {
    // To take any other error for a deleted file would run that file again once it is back.
    if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error
  })
  if (!found || !(found.isFile() || found.isSymbolicLink())) return undefined
  const { size, mtimeMs, ctimeMs } = found
  return { name, path, size, mtimeMs, ctimeMs, isLink: found.isSymbolicLink() }
}

async function mountPointOf(path: string, dev: number): Promise<string> {
  const above = await stat(dirname(path)).catch(() => undefined)
  return dirname(path) !== path && above?.dev === dev ? mountPointOf(dirname(path), dev) : path
}

export async function inBatches<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = []
  for (let at = 0; at < items.length; at += STATS_AT_ONCE)
    results.push(...(await Promise.all(items.slice(at, at + STATS_AT_ONCE).map(work))))
  return results
}

/** `in/scan.` for `in/scan.pdf`. */
export const stemOf = (name: string): string => `${name.replace(/(?<=[^/])\.[^./]*$/, '')}.`

export const causeOf = (error: unknown): string => fileErrorCause(error) ?? messageOf(error)

export const stampOf = (file: Pick<FoundFile, 'size' | 'mtimeMs' | 'ctimeMs'>): string =>
  `${file.size}:${file.mtimeMs}:${file.ctimeMs}`

/** It may have become a link or a pipe since it was listed. */
export async function withFile<R>(path: string, use: (file: FileHandle) => Promise<R>): Promise<R> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
  return use(file).finally(() => file.close())
}

/** Both ends of a file's first `length` bytes. Empty if it cannot be read. */
function endsOf(path: string, length: number): Promise<Buffer> {
  const size = Math.min(length, 2 * SAMPLE_BYTES)
  const half = Math.min(size, SAMPLE_BYTES)
  return withFile(path, async (file) => {
    // A file that is only in the cloud takes no room here, and reading it would download it.
    const { blocks, size: whole } = await file.stat()
    if (blocks === 0 && whole > SAMPLE_BYTES) return Buffer.alloc(0)
    const bytes = Buffer.alloc(size)
    await file.read(bytes, 0, half, 0)
    if (size > half) await file.read(bytes, half, size - half, length - (size - half))
    return bytes
  }).catch(() => Buffer.alloc(0))
}

/** Tells a file that was only touched, moved or added to from another one. Empty if unknown. */
export async function sampleOf(path: string, length: number): Promise<string> {
  const ends = await endsOf(path, length)
  return ends.length > 0 ? createHash('sha256').update(ends).digest('base64').slice(0, 16) : ''
}

/** How a format starts, and the mark that it has near its end. Office files are zips. */
const END_MARKS = [
  ['%PDF-', '%%EOF'],
  ['PK\x03\x04', 'PK\x05\x06'],
  ['\x89PNG', 'IEND'],
] as const

/** Whether its writer has probably only paused. */
export async function looksUnfinished({ path, size }: FoundFile): Promise<boolean> {
  const ends = (await endsOf(path, size)).toString('latin1')
  const end = ends.slice(-SAMPLE_BYTES)
  return (
    size === 0 || END_MARKS.some(([start, mark]) => ends.startsWith(start) && !end.includes(mark))
  )
}
