import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import * as fs from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { changeContinuedBy, type FileChange, type UndoState } from '@core/schema/file-change'
import { DAY_MS, HOUR_MS } from '@core/util/clock'
import { messageOf } from '@core/util/errors'
import { createMutex } from '@core/util/mutex'
import { fileErrorCause, moveUserFile, writeUserFile } from '../base/atomic-file'
import { isInside, resolveLinks } from './folders'

const MAX_FILE_BYTES = 20_000_000
const MAX_RUN_BYTES = 100_000_000
const MAX_TOTAL_BYTES = 500_000_000
const MAX_RUNS = 1_000
const KEEP_MS = 30 * DAY_MS
const RECORD = 'changes.json'
const ABSENT = 'absent'
const TOUCHED = 'was changed by something else since'

interface Entry extends UndoState {
  /** Fingerprints of the file before the run changed it, and after. */
  before: string
  after: string
  /** Its earlier length. While the run has only appended, cutting it to this restores it. */
  length: number
  /** The earlier content is saved beside the record, under the entry's index. */
  isCopied?: boolean
  /** The topmost folder that was made for it. */
  madeFolder?: string
}

export type Intent = Pick<FileChange, 'path' | 'from'> & { append?: boolean }

export interface Undo {
  /**
   * Makes the path's folder, keeps what Undo needs, and calls `act`. One change happens at a time.
   * The notes say what could not be kept.
   */
  change(
    runId: string | undefined,
    intent: Intent,
    act: () => Promise<void>,
  ): Promise<{ changed: FileChange; notes?: string[] }>
  /** Empty once the run's copies are pruned. */
  stateOf(runId: string): Promise<UndoState[]>
  /** Takes back the run's changes, last first, to each file that is still as the run left it. */
  undo(runId: string): Promise<UndoState[]>
}

const undoFolder = (home: string): string => join(home, 'undo')
const sha256 = (data: string | Buffer): string => createHash('sha256').update(data).digest('hex')

export function createUndo(home: string): Undo {
  const mutex = createMutex()
  const folderOf = (runId: string): string => join(undoFolder(home), sha256(runId).slice(0, 32))
  const sincePruning = { at: -Infinity, bytes: 0 }

  async function change(
    runId: string | undefined,
    { path, from, append }: Intent,
    act: () => Promise<void>,
  ): ReturnType<Undo['change']> {
    const found = await fs.lstat(path).catch(() => undefined)
    const changed: FileChange = from
      ? { kind: 'moved', path, from }
      : { kind: found ? 'changed' : 'created', path }
    if (runId === undefined) return inNewFolder(path, act).then(() => ({ changed }))

    const folder = folderOf(runId)
    const entries = await readRecord(folder)
    const now = await fingerprint(path)
    const open = entries.filter(({ undone }) => !undone)
    const fresh = { ...changed, before: now, after: now, length: found?.size ?? 0 }
    const entry: Entry = changeContinuedBy(open, changed) ?? fresh
    if (entry === fresh) entries.push(entry)
    if (entry.after !== now) entry.problem = 'was also changed by something else during the run'
    if (entry.kind === 'changed' && !append && !entry.isCopied && !entry.problem)
      await saveCopy(folder, entries, entry)

    const madeFolder = await inNewFolder(path, act)
    entry.madeFolder ??= madeFolder
    entry.after = await fingerprint(path)
    await writeRecord(folder, entries).catch((error: unknown) => {
      entry.problem = `has no record, as ${causeOf(error)}`
    })
    await pruneIfDue().catch(() => undefined)
    const notes = entry.problem ? [`Undo cannot restore ${path}: it ${entry.problem}.`] : undefined
    return { changed, notes }
  }

  async function saveCopy(folder: string, entries: Entry[], entry: Entry): Promise<void> {
    const used = entries.reduce((sum, each) => sum + (each.isCopied ? each.length : 0), 0)
    if (entry.length > Math.min(MAX_FILE_BYTES, MAX_RUN_BYTES - used)) {
      entry.problem = 'was too large to keep a copy of'
      return
    }
    try {
      await fs.mkdir(folder, { recursive: true, mode: 0o700 })
      const content = (await fs.readFile(entry.path)).subarray(0, entry.length)
      await fs.writeFile(join(folder, `${entries.indexOf(entry)}`), content)
      entry.isCopied = true
      sincePruning.bytes += entry.length
    } catch (error) {
      entry.problem = `has no saved copy, as ${causeOf(error)}`
    }
  }

  async function pruneIfDue(): Promise<void> {
    const at = performance.now()
    if (at - sincePruning.at < HOUR_MS && sincePruning.bytes < MAX_FILE_BYTES) return
    Object.assign(sincePruning, { at, bytes: 0 })
    await pruneUndo(home, Date.now())
  }

  async function undo(runId: string): Promise<UndoState[]> {
    const folder = folderOf(runId)
    const entries = await readRecord(folder)
    const states = entries.map(publicState)
    for (const [index, entry] of [...entries.entries()].reverse()) {
      if (entry.undone || entry.problem) continue
      // Not recorded, since another try may work: after undoing a later run, for example.
      const problem = await restore(entry, join(folder, `${index}`)).catch(
        (error: unknown) => `could not be restored, as ${causeOf(error)}`,
      )
      entry.undone = !problem
      states[index] = publicState({ ...entry, problem })
      if (entry.undone) await writeRecord(folder, entries)
    }
    return states
  }

  return {
    change: (...args) => mutex(() => change(...args)),
    stateOf: async (runId) => (await readRecord(folderOf(runId))).map(publicState),
    undo: (runId) => mutex(() => undo(runId)),
  }
}

/** Returns why it left the file alone. */
async function restore(entry: Entry, copy: string): Promise<string | undefined> {
  const { kind, path, from = path } = entry
  // A folder on the way may have become a link to somewhere else.
  for (const folder of [dirname(path), dirname(from)])
    if ((await resolveLinks(folder)) !== folder) return TOUCHED
  const now = await fingerprint(path)
  if (kind !== 'moved' && now === entry.before) return undefined
  if (now !== entry.after) return now === ABSENT ? 'was moved or deleted since' : TOUCHED

  if (kind === 'moved') {
    if (await fs.lstat(from).catch(() => undefined)) return `cannot go back, as ${from} is taken`
    await inNewFolder(from, () => moveUserFile(path, from))
  } else if (kind === 'created') await fs.rm(path)
  else if (!entry.isCopied) await fs.truncate(path, entry.length)
  else {
    const content = await fs.readFile(copy)
    if (sha256(content) !== entry.before) return 'has a damaged copy'
    await writeUserFile(path, content, false)
  }
  await removeEmptyFolders(path, entry.madeFolder)
  return undefined
}

/** Returns the topmost folder that it had to make. */
async function inNewFolder(path: string, act: () => Promise<void>): Promise<string | undefined> {
  const made = await fs.mkdir(dirname(path), { recursive: true })
  await act().catch(async (error: unknown) => {
    await removeEmptyFolders(path, made)
    throw error
  })
  return made
}

async function removeEmptyFolders(path: string, topmost: string | undefined): Promise<void> {
  for (let folder = dirname(path); topmost && isInside(folder, topmost); folder = dirname(folder))
    await fs.rmdir(folder).catch(() => undefined)
}

/** By content where that is cheap, so that a file which was put back counts as untouched. */
async function fingerprint(path: string): Promise<string> {
  const found = await fs.lstat(path).catch(() => undefined)
  if (!found) return ABSENT
  if (!found.isFile()) return `inode ${found.ino}`
  const stamp = `${found.size} bytes at ${found.mtimeMs}`
  if (found.size > MAX_FILE_BYTES) return stamp
  try {
    const hash = createHash('sha256')
    for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer)
    return hash.digest('hex')
  } catch {
    return stamp
  }
}

const causeOf = (error: unknown): string => fileErrorCause(error) ?? messageOf(error)

const publicState = ({ kind, path, from, undone, problem }: Entry): UndoState => ({
  ...{ kind, path, from, problem },
  undone: !!undone,
})

const readRecord = (folder: string): Promise<Entry[]> =>
  fs
    .readFile(join(folder, RECORD), 'utf8')
    .then((text) => JSON.parse(text) as Entry[])
    .catch(() => [])

/** Not synced, which would slow every write. A record or copy that a power cut spoils is not used. */
async function writeRecord(folder: string, entries: Entry[]): Promise<void> {
  await fs.mkdir(folder, { recursive: true, mode: 0o700 })
  await fs.writeFile(join(folder, `${RECORD}.part`), JSON.stringify(entries))
  await fs.rename(join(folder, `${RECORD}.part`), join(folder, RECORD))
}

/** Each run's folder, newest first. */
async function savedRuns(home: string): Promise<{ folder: string; at: number; bytes: number }[]> {
  const namesIn = (folder: string): Promise<string[]> => fs.readdir(folder).catch(() => [])
  const runs = []
  for (const name of await namesIn(undoFolder(home))) {
    const run = { folder: join(undoFolder(home), name), at: 0, bytes: 0 }
    for (const file of await namesIn(run.folder)) {
      const found = await fs.stat(join(run.folder, file)).catch(() => undefined)
      run.at = Math.max(run.at, found?.mtimeMs ?? 0)
      run.bytes += found?.size ?? 0
    }
    runs.push(run)
  }
  return runs.sort((a, b) => b.at - a.at)
}

export const undoBytes = async (home: string): Promise<number> =>
  (await savedRuns(home)).reduce((sum, { bytes }) => sum + bytes, 0)

export async function pruneUndo(home: string, now: number): Promise<void> {
  let total = 0
  for (const [place, { folder, at, bytes }] of (await savedRuns(home)).entries()) {
    total += bytes
    if (place >= MAX_RUNS || total > MAX_TOTAL_BYTES || now - at > KEEP_MS)
      await fs.rm(folder, { recursive: true, force: true })
  }
}
