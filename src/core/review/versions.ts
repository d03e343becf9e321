// The history of a task or a harness: what each save changed, and going back to one.
import { structuredPatch } from 'diff'
import { stringify } from 'yaml'
import type { ApiContext } from '../api/client'
import { putHarness } from '../harness/save'
import type { Harness, Task, Version } from '../schema'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { list, read, requireTask, transact } from '../store/transact'
import { impliedVersion, sameContent, type VersionedTable } from '../store/versions'
import { draftOfTask } from '../tasks/draft'
import { noteExistingFiles } from '../tasks/file-trigger'
import { prepareMailTrigger } from '../tasks/mail-trigger'
import { putTask } from '../tasks/save'
import { entryOfHarness } from '../transfer/harness-spec'
import { specOfTask, type Known } from '../transfer/task-options'
import { InputError } from '../util/errors'
import { sameValue } from '../util/json'

/** Comparing takes time with the square of the edits. */
const MOST_EDITED_LINES = 2_000

/** Newest first. */
export async function readVersions(
  store: Store,
  table: VersionedTable,
  row: Version['content'],
): Promise<Version[]> {
  const stored = await list(store, queries.versionsOf(row.id, { reverse: true }))
  return row.version === undefined ? [...stored, impliedVersion(table, row)] : stored
}

export const isCurrent = ({ number, content }: Version, row: Version['content']): boolean =>
  number === (row.version ?? 1) && sameContent(content, row)

const AUTHORS: Record<Version['author'], string> = {
  user: 'You',
  agent: 'The agent',
  import: 'An import',
  unknown: 'Before versions were kept',
}

export const describeAuthor = ({ author, restores }: Version): string =>
  AUTHORS[author] + (restores === undefined ? '' : `, back to version ${restores}`)

/** As in a task file. */
function entryOf(version: Version | undefined, known: Known): Record<string, unknown> {
  if (!version) return {}
  if (version.table === 'harnesses') return entryOfHarness(version.content, known.providers)
  return { ...specOfTask(version.content, known), disabled: undefined }
}

/** What `version` changed: the keys of a task file, and the hunks of a diff. */
export function changesIn(
  version: Version,
  before: Version | undefined,
  known: Known,
): { keys: string[]; diff: string } {
  const [old, edited] = [entryOf(before, known), entryOf(version, known)]
  const keys = Object.keys({ ...edited, ...old }).filter((key) => !sameValue(old[key], edited[key]))
  const textOf = (entry: typeof old): string => {
    const changed = keys.flatMap((key) => (entry[key] === undefined ? [] : [[key, entry[key]]]))
    return changed.length > 0 ? stringify(Object.fromEntries(changed), { lineWidth: 0 }) : ''
  }
  const options = { context: 2, maxEditLength: MOST_EDITED_LINES }
  const hunks = structuredPatch('', '', textOf(old), textOf(edited), '', '', options)?.hunks
  const diff = hunks?.map(({ lines }) => lines.join('\n')).join('\n@@\n')
  return { keys, diff: diff ?? '@@ Too many lines differ to show them.' }
}

interface Reverted {
  /** The new version that going back has made. */
  number: number
  notes: string[]
}

export function goBackTo(ctx: ApiContext, version: Version): Promise<Reverted> {
  return version.table === 'tasks'
    ? revertTask(ctx, version.content, version.number)
    : revertHarness(ctx, version.content, version.number)
}

/** A grant that was taken back must not return by this door. Only the host has a webhook's address. */
async function revertTask(
  { store, clock, hostFetch }: ApiContext,
  old: Task,
  restores: number,
): Promise<Reverted> {
  const restored = ({ enabled, grants, withheld, webhook }: Task): Task => ({
    ...old,
    ...{ enabled, grants, withheld, webhook },
  })
  const before = await read(store, 'tasks', old.id)
  if (before) await prepareMailTrigger(hostFetch, restored(before), before)
  const task = await transact(store, async (tx) => {
    const current = await requireTask(tx, old.id)
    if (sameContent(restored(current), current))
      throw new InputError(
        sameContent(old, current)
          ? `The task is as it was in version ${restores} already.`
          : `Version ${restores} differs only in its grants or its webhook, which going back leaves as they are.`,
      )
    return putTask(tx, draftOfTask(restored(current)), clock.now(), { author: 'user', restores })
  })
  const notes = [
    !sameValue(task.grants, old.grants) && 'Its grants stay as they are now.',
    !sameValue(task.webhook, old.webhook) && 'Its webhook stays as it is now.',
    await noteExistingFiles(hostFetch, task, before),
  ]
  return { number: task.version ?? 1, notes: notes.filter((note) => typeof note === 'string') }
}

function revertHarness(
  { store, clock }: ApiContext,
  old: Harness,
  restores: number,
): Promise<Reverted> {
  return transact(store, async (tx) => {
    const current = await tx.get('harnesses', old.id)
    if (!current) throw new InputError('That harness no longer exists.')
    if (sameContent(old, current))
      throw new InputError(`The harness is as it was in version ${restores} already.`)
    const { withheld } = current
    const by = { author: 'user', restores } as const
    const { version = 1 } = await putHarness(tx, { ...old, withheld }, clock.now(), by)
    return { number: version, notes: [] }
  })
}
