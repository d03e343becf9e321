// One look at a watched folder, which turns the new files that have stopped growing into events.
import { realpath } from 'node:fs/promises'
import { basename } from 'node:path'
import { effectiveAccess, folderPermission } from '@core/policy/access'
import type { Attachment, NewEvent } from '@core/schema'
import { hasActiveRun } from '@core/schema/progress'
import { MINUTE_MS, SECOND_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { checkAttachmentSize } from '@core/util/limits'
import { expandTilde } from '../../base/paths'
import { getRow } from '../../sqlite/store'
import { createFolders } from '../../tools/folders'
import { runIdOf, waitingOf } from '../inbox'
import type { CursorChanges, TaskListener } from '../listener'
import {
  causeOf,
  fileAt,
  listFolder,
  looksUnfinished,
  stampOf,
  withFile,
  type FoundFile,
  type Listing,
} from './folder'
import {
  baselineOf,
  FOLDER_CURSOR,
  isSameFile,
  knownFiles,
  remember,
  type KnownFile,
  type KnownFolder,
} from './known'
import { isDuringCommand, isOutputOf, ownActions, type OwnAction } from './own-output'

const SETTLE_MS = 3 * SECOND_MS
const UNFINISHED_SETTLE_MS = MINUTE_MS
/** A network drive can show a change this late. */
const KEEP_ACTIONS_MS = 5 * MINUTE_MS
const TRIAL_CURSOR = '/trial'
const MAX_TRIALS = 2

const LINK = 'It is a link, which Zod does not follow. Put the file itself in the folder.'
const OWN_OUTPUT =
  "The task's command seems to have written it, as a new file appears each time that the command runs. If it did not, move the file out of the folder and back."

/** The last file that was run to find out whether the task's command writes such files itself. */
interface Trial {
  runId: string
  count: number
}

interface NewFile extends FoundFile {
  /** The command that was running when it appeared. */
  during?: OwnAction
}

export interface Scanner {
  /** `isPending` says that something is left which needs another look soon. */
  scan(onFolder?: (path: string) => void): Promise<{ isPending: boolean; listingMs: number }>
}

/** `elapsedMs` must not jump, as the time of day can. */
export function createScanner(listener: TaskListener<'file'>, elapsedMs: () => number): Scanner {
  const { context, task, schedule, cursors } = listener
  const folders = createFolders(context.home)
  let growing = new Map<string, { stamp: string; since: number }>()
  /** A file is forgotten only when a second listing lacks it too, as one can overlap with a move. */
  let missing = new Set<string>()
  let trialShowsBy = 0

  function readCursor<T>(name: string): T | undefined {
    const value = cursors.get(name)
    return value === undefined ? undefined : (JSON.parse(value) as T)
  }

  async function openFolder(): Promise<string> {
    const { folder } = schedule
    if (!effectiveAccess(task, null).some(({ id }) => id === folderPermission(folder)))
      throw new InputError(
        `Reading ${folder} was declined on import. Allow it on the task's page, or with \`zod task grant\`.`,
      )
    const [root] = await folders.openTo({ grants: [], folders: [folder] })
    if (root) return root
    const isThere = await realpath(expandTilde(folder)).catch(() => undefined)
    // A drive may be back in a moment, so a missing folder is no `InputError`.
    throw isThere
      ? new InputError(
          `${folder} is not an allowed folder. Add it under Settings, Tools, or with \`zod folder add\`.`,
        )
      : new Error(`The folder ${folder} is missing.`)
  }

  /** Takes the baseline if there is none, and deals with a folder that another has replaced. */
  async function adopt(listing: Listing): Promise<void> {
    const before = readCursor<KnownFolder>(FOLDER_CURSOR)
    if (before?.identity === listing.identity) return
    const known = knownFiles(cursors.all())
    const isUnmounted = before && listing.mountPoint.length < before.mountPoint.length
    if (isUnmounted || (listing.isEmpty && known.size > 0))
      throw new Error(
        `${schedule.folder} is not the folder that it was. If it is on a drive, mount that. Otherwise switch the task off and on.`,
      )
    const { since } = listener
    const old = listing.files.filter(({ name, ctimeMs }) => !known.has(name) && ctimeMs <= since)
    const changes = await baselineOf(listing, old)
    for (const [name, file] of known) changes[name] = JSON.stringify({ ...file, away: true })
    cursors.set(changes)
  }

  /** Brings the cursors up to date with all that needs no run, and returns the rest. */
  async function findNew({ files, closed }: Listing): Promise<NewFile[]> {
    const all = cursors.all()
    const [known, actions] = [knownFiles(all), ownActions(all)]
    const listed = new Set(files.map(({ name }) => name))
    const absent = [...known].filter(
      ([name]) => !listed.has(name) && !closed.some((folder) => name.startsWith(`${folder}/`)),
    )
    const movedKey = ({ size, mtimeMs }: KnownFile | FoundFile): string => `${size}:${mtimeMs}`
    const moved = new Map(absent.map((entry) => [movedKey(entry[1]), entry]))
    const changes: CursorChanges = {}
    const found: NewFile[] = []

    for (const file of files) {
      const last = known.get(file.name)
      if (last && !last.away && stampOf(last) === stampOf(file)) continue
      const here = missing.has(file.name) ? undefined : last
      const [oldName, renamed] = moved.get(movedKey(file)) ?? []
      if (here && (await isSameFile(here, file)))
        Object.assign(changes, await remember(file, here.ran))
      else if (oldName && renamed && (await isSameFile(renamed, file))) {
        moved.delete(movedKey(file))
        Object.assign(changes, { [oldName]: null }, await remember(file, renamed.ran))
      } else if (actions.some(([, action]) => isOutputOf(action, file, !!here)))
        Object.assign(changes, await remember(file))
      else {
        if (last && !here) changes[file.name] = null
        found.push({ ...file, during: actions.find(([, it]) => isDuringCommand(it, file))?.[1] })
      }
    }

    const gone = absent.filter(([name, { away }]) => !away && changes[name] !== null)
    for (const [name] of gone) if (missing.has(name)) changes[name] = null
    missing = new Set(gone.map(([name]) => name).filter((name) => !missing.has(name)))
    const needed = new Set(found.map(({ during }) => during))
    for (const [name, action] of actions)
      if (action.to < Date.now() - KEEP_ACTIONS_MS && !needed.has(action)) changes[name] = null
    if (Object.keys(changes).length > 0) cursors.set(changes)
    return found.sort((a, b) => a.ctimeMs - b.ctimeMs || (a.name < b.name ? -1 : 1))
  }

  async function settledAmong(files: NewFile[]): Promise<NewFile[]> {
    const [before, now] = [growing, elapsedMs()]
    growing = new Map()
    const settled: NewFile[] = []
    for (const file of files) {
      const last = before.get(file.name)
      const state = last?.stamp === stampOf(file) ? last : { stamp: stampOf(file), since: now }
      growing.set(file.name, state)
      const stillMs = now - state.since
      if (file.isDownloading || stillMs < SETTLE_MS) continue
      if (stillMs >= UNFINISHED_SETTLE_MS || !(await looksUnfinished(file))) settled.push(file)
    }
    return settled
  }

  /** Or why there is none. Such a file still gets its run, which has the path and that reason. */
  async function contentOf({ path, size }: FoundFile): Promise<Attachment | string> {
    const name = basename(path)
    try {
      checkAttachmentSize(name, size)
      return await listener.readFile(name, await withFile(path, (file) => file.readFile()))
    } catch (error) {
      const { syscall } = error as NodeJS.ErrnoException
      const why = syscall ? `${name} cannot be read: ${causeOf(error)}.` : causeOf(error)
      return `The file is not attached. ${why}`
    }
  }

  async function offer(
    root: string,
    file: FoundFile,
    { skip = file.isLink ? LINK : undefined, more }: { skip?: string; more?: CursorChanges } = {},
  ): Promise<void> {
    const { name, path, size } = file
    const content = skip ? undefined : await contentOf(file)
    const known = await remember(file, true)
    // It may have waited long for its turn. If it has changed since, the next look finds it again.
    const now = await fileAt(root, name)
    if (!now || stampOf(now) !== stampOf(file)) return
    const event: NewEvent = {
      source: 'file',
      key: keyOf(file),
      at: Date.now(),
      summary: name,
      text: '',
      fields: {
        path,
        name: basename(path),
        size: String(size),
        ...(typeof content === 'string' && { problem: content }),
      },
      attachments: typeof content === 'object' ? [content] : [],
    }
    await listener.accept(event, { skip, cursors: { ...known, ...more } })
  }

  function isIdle(trial: Trial | undefined): boolean {
    const db = context.db()
    const progress = getRow(db, 'progress', task.id)?.value
    // The archive lags behind an app's store, so a run that has only just been made may be in neither.
    const isTrialKnown = !trial || !!getRow(db, 'runs', trial.runId) || elapsedMs() > trialShowsBy
    return (
      isTrialKnown && waitingOf(db, task.id).count === 0 && !(progress && hasActiveRun(progress))
    )
  }

  /**
   * Files that appeared during a command may be its output, which would start it for ever, or
   * someone else's, which must not be missed. So one is run alone. If no more appear, all count. If
   * more keep appearing, only those are left out, and the earlier ones still get their turn.
   */
  async function tryDoubtful(root: string, files: NewFile[], trial?: Trial): Promise<void> {
    const brought = new Set(files.filter(({ during }) => during?.runId === trial?.runId))
    if (trial && brought.size === 0) {
      for (const file of files) await offer(root, file)
      return cursors.set({ [TRIAL_CURSOR]: null })
    }
    const count = trial?.count ?? 0
    const isOutput = (file: NewFile): boolean => count >= MAX_TRIALS && brought.has(file)
    for (const file of files.filter(isOutput)) await offer(root, file, { skip: OWN_OUTPUT })
    const first = files.find((file) => !isOutput(file))
    if (!first) return
    const next: Trial = { runId: runIdOf(task.id, keyOf(first)), count: count + 1 }
    await offer(root, first, { more: { [TRIAL_CURSOR]: JSON.stringify(next) } })
    trialShowsBy = elapsedMs() + MINUTE_MS
  }

  return {
    async scan(onFolder) {
      const trial = readCursor<Trial>(TRIAL_CURSOR)
      // Asked before the listing, which then has all that the task has written.
      const wasIdle = isIdle(trial)
      const startedMs = elapsedMs()
      const root = await openFolder()
      const profile = await realpath(context.home)
      const listing = await listFolder(root, { match: schedule.match, profile, onFolder })
      const listingMs = elapsedMs() - startedMs
      await adopt(listing)
      listener.report(problemIn(listing))

      const found = await findNew(listing)
      const settled = new Set(await settledAmong(found))
      const sure = [...settled].filter(({ during }) => !during)
      for (const file of sure) await offer(root, file)
      // A file from outside shows that others are writing here, so the trial proves nothing.
      if (trial && sure.length > 0) cursors.set({ [TRIAL_CURSOR]: null })
      // What the trial's run has written must have settled, to be judged with the rest.
      const isTrialOpen =
        trial && found.some((file) => file.during?.runId === trial.runId && !settled.has(file))
      if (wasIdle && sure.length === 0 && !isTrialOpen) await tryDoubtful(root, [...settled], trial)
      const isPending = missing.size > 0 || found.some(({ isDownloading }) => !isDownloading)
      return { isPending, listingMs }
    },
  }
}

function problemIn({ closed, misnamed }: Listing): string | null {
  const some = (names: string[]): string => names.slice(0, 5).join(', ')
  if (closed.length > 0) return `These subfolders cannot be listed: ${some(closed)}.`
  return misnamed.length > 0
    ? `Rename these files, as their names are not UTF-8: ${some(misnamed)}.`
    : null
}

/** With `ctimeMs`, the same file counts again when someone puts it back. */
const keyOf = (file: FoundFile): string => `${file.path}:${stampOf(file)}`
