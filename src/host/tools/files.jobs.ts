import { lstatSync, readdirSync, readFileSync, type Dirent } from 'node:fs'
import { isAbsolute, join, relative, sep } from 'node:path'
import { structuredPatch } from 'diff'
import { Minimatch } from 'minimatch'
import { InputError, messageOf } from '@core/util/errors'
import { plural } from '@core/util/format'
import { decodeText } from '../readers/text'

const SKIPPED_FOLDERS = ['.git', 'node_modules']
/** Under the job's own limit, so that what was found so far is still given. */
const WALK_MS = 20_000
const MAX_LISTED = 500
const MAX_MATCHES = 200
const MAX_SEARCHED_BYTES = 10_000_000
const MATCH_CONTEXT = 120
const MAX_DIFF_LENGTH = 20_000

export interface Walk {
  /** Real paths of folders, or of single files. */
  roots: string[]
  /** Paths in it are given relative to it, as the file tools take them. */
  base: string
  /** Zod's own folder. */
  closed: string
  pattern?: string
}

/** The files that fit the pattern. Links are not followed. What it leaves out goes in `gaps`. */
function* filesIn({ roots, closed, pattern }: Walk, gaps: Set<string>): Generator<string> {
  const options = { dot: true, nocase: true, matchBase: true, nocomment: true }
  const glob = new Minimatch(pattern?.replace(/^\.\//, '') || '**', options)
  const deadline = performance.now() + WALK_MS
  const seen = new Set([closed])
  for (const root of roots) {
    const folders = [root]
    if (lstatSync(root).isFile()) yield* folders.splice(0)
    for (const folder of folders) {
      if (seen.has(folder)) continue
      seen.add(folder)
      for (const entry of entriesOf(folder, gaps)) {
        if (performance.now() > deadline)
          return void gaps.add('Time ran out before the end. Give a narrower path.')
        const path = join(folder, entry.name)
        if (entry.isDirectory() && SKIPPED_FOLDERS.includes(entry.name))
          gaps.add(`Skipped ${entry.name}; give it as the path to look inside.`)
        else if (entry.isDirectory()) folders.push(path)
        else if (entry.isSymbolicLink()) gaps.add('Links were not followed.')
        else if (
          entry.isFile() &&
          glob.match(isAbsolute(glob.pattern) ? path : relative(root, path))
        )
          yield path
      }
    }
  }
}

function entriesOf(folder: string, gaps: Set<string>): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
  } catch {
    gaps.add('Some folders could not be read.')
    return []
  }
}

const shown = (path: string, { base }: Walk): string =>
  path.startsWith(base + sep) ? relative(base, path) : path

const withGaps = (text: string, gaps: Set<string>): string =>
  gaps.size > 0 ? `${text}\n[${[...gaps].join(' ')}]` : text

export function findFiles(walk: Walk): string {
  const gaps = new Set<string>()
  const found: { path: string; size: number; at: number }[] = []
  for (const path of filesIn(walk, gaps)) {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (stats) found.push({ path, size: stats.size, at: stats.mtimeMs })
  }
  if (found.length > MAX_LISTED)
    gaps.add(`These are the newest ${MAX_LISTED} of ${found.length}. Narrow the path or pattern.`)
  const lines = found
    .sort((a, b) => b.at - a.at)
    .slice(0, MAX_LISTED)
    .map(
      ({ path, size, at }) => `${shown(path, walk)}\t${size} bytes\t${new Date(at).toISOString()}`,
    )
  return withGaps(lines.join('\n') || `No file fits ${walk.pattern}.`, gaps)
}

export function searchFiles(walk: Walk, query: string, isRegex: boolean): string {
  const wanted = expressionFor(query, isRegex)
  const gaps = new Set<string>()
  const matches: string[] = []
  const unread: string[] = []
  let searched = 0
  search: for (const path of filesIn(walk, gaps)) {
    const text = textOf(path)
    if (text === undefined) unread.push(shown(path, walk))
    else searched++
    for (const [place, line] of (text?.normalize().split('\n') ?? []).entries()) {
      const at = line.search(wanted)
      if (at < 0) continue
      if (matches.length === MAX_MATCHES) {
        gaps.add(`These are the first ${MAX_MATCHES} matches. Narrow the query, path or pattern.`)
        break search
      }
      const [from, to] = [Math.max(0, at - MATCH_CONTEXT), at + 2 * MATCH_CONTEXT]
      const excerpt = `${from > 0 ? '…' : ''}${line.slice(from, to)}${to < line.length ? '…' : ''}`
      matches.push(`${shown(path, walk)}:${place + 1}: ${excerpt}`)
    }
  }
  if (unread.length > 0)
    gaps.add(
      `Not searched, as too large or not UTF-8 text: ${plural(unread.length, 'file')}, such as ${unread.slice(0, 3).join(', ')}.`,
    )
  const hint = !isRegex && /[|\\*]/.test(query) ? ' For a regular expression, set regex.' : ''
  return withGaps(matches.join('\n') || `No match in ${plural(searched, 'file')}.${hint}`, gaps)
}

function expressionFor(query: string, isRegex: boolean): RegExp {
  if (!query.trim() || query.trim().includes('\n'))
    throw new InputError('Give a query of one line: each line of a file is searched by itself.')
  try {
    return new RegExp(
      (isRegex ? query : query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).normalize(),
      'i',
    )
  } catch (error) {
    throw new InputError(
      `${messageOf(error)}. Fix it, or leave regex out to search for plain text.`,
    )
  }
}

function textOf(path: string): string | undefined {
  try {
    return lstatSync(path).size > MAX_SEARCHED_BYTES
      ? undefined
      : decodeText(readFileSync(path), path)
  } catch {
    return undefined
  }
}

/** What the decoded text does not show: a byte-order mark, and carriage returns. */
const formOf = (bytes: Uint8Array): string =>
  `${[0xef, 0xfe, 0xff].indexOf(bytes[0] ?? 0)} ${bytes.includes(0x0d)}`

/** The hunks of a unified diff. A line that starts with a backslash is a remark. */
export function diffOf(before: Uint8Array, after: Uint8Array): string {
  const [old, changed] = [before, after].map((bytes) => decodeText(bytes, 'The file'))
  const patch = structuredPatch('', '', old ?? '', changed ?? '', '', '', { context: 3 })
  const hunks = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldLines && oldStart},${oldLines} +${newLines && newStart},${newLines} @@`,
    ...lines.filter((line) => oldLines > 0 || !line.startsWith('\\')),
  ])
  const isReformed = before.length > 0 && after.length > 0 && formOf(before) !== formOf(after)
  const diff = [
    ...(isReformed ? ['\\ Its line ends or its encoding change too.'] : []),
    ...hunks,
  ].join('\n')
  if (diff.length <= MAX_DIFF_LENGTH) return diff || '\\ The text stays the same.'
  return `${diff.slice(0, MAX_DIFF_LENGTH)}\n\\ ${diff.length - MAX_DIFF_LENGTH} more characters of the diff are not shown.`
}
