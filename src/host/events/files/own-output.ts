// Keeps a task from being started by its own files. Each action of a task that watches a folder is
// noted among its cursors before it begins, so that the note is there after a crash too.
import { lstat } from 'node:fs/promises'
import { basename, sep } from 'node:path'
import { isCommandTool } from '@core/policy/commands'
import { read } from '@core/store/transact'
import { SECOND_MS } from '@core/util/clock'
import type { HostContext } from '../../base/context'
import { inTransaction, sql } from '../../sqlite/statements'
import type { OutputTracker } from '../../tools/routes'
import { CALL_LIMIT_MS } from '../../tools/tool'
import { namesFile } from '../../watch/own-changes'
import { writeCursors } from '../listener-state'
import { stemOf, type FoundFile } from './folder'
import { FOLDER_CURSOR } from './known'

const ACTION_CURSOR = '/action/'
const FILE_TOOL = /^((write|edit|move)_file|append_row)$/
const FILE_TOOL_LIMIT_MS = 10 * SECOND_MS
/** A file's time is coarser than the clock's. */
const SLACK_MS = 20
/** Some file systems round it down to an even second. */
const NAMED_SLACK_MS = 2 * SECOND_MS

export interface OwnAction {
  runId: string
  from: number
  /** Until it has ended: the latest that it can end. */
  to: number
  /** What it is known to have written or moved, as it left it. */
  wrote?: { path: string; ctimeMs: number }[]
  /** Where that is not known: the file names among its arguments. */
  names?: string[]
  command?: string
  /** The file that started its run. */
  input?: string
}

type Note = (action: Partial<OwnAction>) => void

export function createOutputTracker({ db, store, log }: HostContext): OutputTracker {
  /** Undefined unless the run's task watches a folder. */
  async function notesFor(runId: string, key: string): Promise<Note | undefined> {
    const query =
      'SELECT listener FROM listeners CROSS JOIN cursors ON listener = id WHERE name = ?'
    const taskIds = sql<string>(db(), query).pluck().all(FOLDER_CURSOR)
    const run = taskIds.length > 0 ? await read(store, 'runs', runId) : undefined
    const taskId = taskIds.find((id) => id === run?.taskId)
    if (!taskId) return undefined
    const base = { runId, from: Date.now(), input: run?.event?.summary }
    return (more) => {
      const action = JSON.stringify({ ...base, to: Date.now(), ...more } satisfies OwnAction)
      inTransaction(db(), () => writeCursors(db(), taskId, { [ACTION_CURSOR + key]: action }))
    }
  }

  return {
    async during(call, act) {
      const note = call.key && call.step && (await notesFor(call.step.runId, call.key))
      if (!note) return act()
      const given = isCommandTool(call.name)
        ? { command: String(call.arguments.command) }
        : { names: Object.values(call.arguments).flatMap(fileNameIn) }
      const limitMs = FILE_TOOL.test(call.name) ? FILE_TOOL_LIMIT_MS : CALL_LIMIT_MS
      note({ ...given, to: Date.now() + ((given.command && call.step?.leftMs) || limitMs) })
      const outcome = await act()
      const changed = 'result' in outcome ? outcome.result.changed : undefined
      try {
        note(FILE_TOOL.test(call.name) ? { wrote: await timesOf([changed?.path]) } : given)
      } catch (error) {
        // The action is done, so its result must get through. The first note still covers it.
        log.warn(`The end of ${call.name} could not be noted: ${String(error)}`)
      }
      return outcome
    },
    async restored(runId, paths) {
      const note = await notesFor(runId, `${runId}/undo`)
      note?.({ wrote: await timesOf(paths) })
    },
  }
}

const fileNameIn = (value: unknown): string[] =>
  typeof value === 'string' && /^.{1,500}$/.test(value) ? [basename(value)] : []

async function timesOf(paths: (string | undefined)[]): Promise<OwnAction['wrote']> {
  const times = paths.map(async (path) => {
    const found = path && (await lstat(path).catch(() => undefined))
    return found ? { path, ctimeMs: found.ctimeMs } : []
  })
  return (await Promise.all(times)).flat()
}

/** By their cursors' names, newest first. */
export function ownActions(cursors: Map<string, string>): [string, OwnAction][] {
  return [...cursors]
    .filter(([name]) => name.startsWith(ACTION_CURSOR))
    .map(([name, value]): [string, OwnAction] => [name, JSON.parse(value) as OwnAction])
    .sort(([, a], [, b]) => b.from - a.from)
}

const isDuring = ({ ctimeMs }: FoundFile, { from, to }: OwnAction, slackMs: number): boolean =>
  ctimeMs >= from - slackMs && ctimeMs <= to + SLACK_MS

/** `wasThere` is whether a file had this name before, and was not seen to leave. */
export function isOutputOf(action: OwnAction, file: FoundFile, wasThere: boolean): boolean {
  const { wrote, names, command, input } = action
  if (wrote)
    return wrote.some(
      ({ path, ctimeMs }) =>
        file.ctimeMs <= ctimeMs && (file.path === path || file.path.startsWith(path + sep)),
    )
  const name = basename(file.path)
  if (command === undefined)
    return isDuring(file, action, NAMED_SLACK_MS) && !!names?.includes(name)
  if (!isDuring(file, action, SLACK_MS)) return false
  if (file.name === input) return wasThere
  return namesFile(command, name) || (!!input && name.startsWith(stemOf(basename(input))))
}

/** Nothing shows who wrote such a file: the command, or someone else at the same time. */
export const isDuringCommand = (action: OwnAction, file: FoundFile): boolean =>
  action.command !== undefined && isDuring(file, action, SLACK_MS)
