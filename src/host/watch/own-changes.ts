// Tells the changes that a task made to its watched files from those that should wake it.

import { posix } from 'node:path'
import type { OwnAction } from '@core/schema'
import type { Change } from './changes'
import type { FileState, FolderContent } from './values'

/** A file's time is coarser than the clock's. */
const SLACK_MS = 20
/** Some file systems round it down to an even second. */
const NAMED_SLACK_MS = 2_000

const isDuring = (at: number, { from, to }: OwnAction, slackMs: number): boolean =>
  at >= from - slackMs && at <= to + SLACK_MS

/** Whether the file's name stands in the text, other than as a part of a longer name. */
export function namesFile(text: string, path: string): boolean {
  const around = text.split(posix.basename(path))
  return around
    .slice(1)
    .some((after, index) => !/[\w.-]$/.test(around[index] ?? '') && !/^[\w.-]/.test(after))
}

/** Whether it was given a folder that the file was in, as a move of that folder is. */
function namesFolderOf(action: OwnAction, path: string): boolean {
  const folder = posix.dirname(path)
  if (folder === '.') return false
  const given = action.text.replaceAll('\\', '/').split('\n')
  return given.some((each) => each.endsWith(`/${folder}`)) || namesFolderOf(action, folder)
}

const isNamedWrite = ({ name, modifiedAt }: FileState, actions: OwnAction[]): boolean =>
  actions.some(
    (action) => isDuring(modifiedAt, action, NAMED_SLACK_MS) && namesFile(action.text, name),
  )

const commandAt = (at: number, actions: OwnAction[]): OwnAction | undefined =>
  actions.find((action) => action.unnamed && isDuring(at, action, SLACK_MS))

/** For a file that was there before. */
export const isOwnEdit = (file: FileState, actions: OwnAction[]): boolean =>
  isNamedWrite(file, actions) || !!commandAt(file.modifiedAt, actions)

/**
 * A new file from the time of a command may also have been put there by someone else, and to miss
 * it is worse than a run too many. So it is `unsure`, and only when that happens twice running is
 * it `assumed` to be the command's.
 */
export function sortOut(
  changes: Change[],
  { files, folders }: FolderContent,
  actions: OwnAction[],
): { others: Change[]; unsure: Change[]; assumed: Change[] } {
  const states = new Map([...files, ...folders].map((file) => [file.name, file]))
  const folderTime = (path: string): number =>
    path === '.'
      ? 0
      : (states.get(posix.dirname(path))?.modifiedAt ?? folderTime(posix.dirname(path)))
  const removed = changes.filter(
    ({ before, now }) =>
      before &&
      !now &&
      (actions.some(
        (action) => namesFile(action.text, before.key) || namesFolderOf(action, before.key),
      ) ||
        commandAt(folderTime(before.key), actions)),
  )
  // A file that is moved keeps its size and its time.
  const moved = new Set(removed.map(({ before }) => before?.value))
  const own = new Set(removed)
  const [unsure, assumed]: [Change[], Change[]] = [[], []]
  for (const change of changes) {
    const file = change.now && states.get(change.now.key)
    if (!file) continue
    const command = commandAt(file.modifiedAt, actions)
    if (moved.has(change.now?.value) || isNamedWrite(file, actions) || (command && change.before))
      own.add(change)
    else if (command?.unnamed === 'add') assumed.push(change)
    else if (command) unsure.push(change)
  }
  for (const change of assumed) own.add(change)
  return { others: changes.filter((change) => !own.has(change)), unsure, assumed }
}
