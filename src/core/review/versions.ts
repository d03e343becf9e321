// The history of a task or a harness: what each save changed, and going back to one.
import { structuredPatch } from 'diff'
import { stringify } from 'yaml'
import type { ApiContext } from '../api/client'
import { putHarness } from '../harness/save'
import {
  describePermission,
  effectiveAccess,
  exceptPermissions,
  harnessAccess,
  withoutTwins,
  type Permission,
} from '../policy/access'
import type { Harness, Task, Version } from '../schema'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { list, read, requireTask, transact } from '../store/transact'
import { impliedVersion, sameContent, type VersionedTable } from '../store/versions'
import { draftOfTask } from '../tasks/draft'
import { noteExistingFiles } from '../tasks/file-trigger'
import { prepareMailTrigger } from '../tasks/mail-trigger'
import { putTask } from '../tasks/save'
import { withholder } from '../transfer/consent'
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
  return version.table === 'tasks' ? revertTask(ctx, version) : revertHarness(ctx, version)
}

/** Going back gives no access that the user declined then, or has never been shown. */
function withoutUnapproved<T extends Task | Harness>(
  row: T,
  { imported, content }: Version,
  gained: Permission[],
): { row: T; notes: string[] } {
  const permissions = gained.filter(({ id }) => imported ?? content.withheld?.includes(id))
  if (permissions.length === 0) return { row, notes: [] }
  const words = withoutTwins(permissions).map(({ id }) => describePermission(id))
  return {
    row: withholder([{ id: row.id, name: row.name, permissions }])(row),
    notes: [`That version was imported, so until you allow it, it may not ${words.join(', ')}.`],
  }
}

/** A grant that was revoked does not return. Only the host has a webhook's address. */
async function revertTask(
  { store, clock, hostFetch }: ApiContext,
  version: Extract<Version, { table: 'tasks' }>,
): Promise<Reverted> {
  const { content: old, number: restores } = version
  const restored = ({ enabled, grants, withheld, webhook }: Task): Task => ({
    ...old,
    ...{ enabled, grants, withheld, webhook },
  })
  const before = await read(store, 'tasks', old.id)
  if (before) await prepareMailTrigger(hostFetch, restored(before), before)
  const { task, withheld } = await transact(store, async (tx) => {
    const current = await requireTask(tx, old.id)
    if (sameContent(restored(current), current))
      throw new InputError(
        sameContent(old, current)
          ? `The task is as it was in version ${restores} already.`
          : `Version ${restores} differs only in its grants or its webhook, which going back leaves as they are.`,
      )
    const accessOf = async (of: Task): Promise<Permission[]> =>
      effectiveAccess(of, await tx.get('harnesses', of.harnessId ?? ''))
    const gained = exceptPermissions(await accessOf(restored(current)), await accessOf(current))
    const { row, notes } = withoutUnapproved(restored(current), version, gained)
    const by = { author: 'user', restores } as const
    const named = await tx.scan(queries.tasksNamed(row.name))
    const name = named.some(({ id }) => id !== row.id) ? current.name : row.name
    return {
      task: await putTask(tx, draftOfTask({ ...row, name }), clock.now(), by),
      withheld: notes,
    }
  })
  const notes = [
    ...withheld,
    task.name !== old.name && `Its name stays, as another task is now called "${old.name}".`,
    !sameValue(task.grants, old.grants) && 'Its grants stay as they are now.',
    !sameValue(task.webhook, old.webhook) && 'Its webhook stays as it is now.',
    await noteExistingFiles(hostFetch, task, before),
  ]
  return { number: task.version ?? 1, notes: notes.filter((note) => typeof note === 'string') }
}

function revertHarness(
  { store, clock }: ApiContext,
  version: Extract<Version, { table: 'harnesses' }>,
): Promise<Reverted> {
  const { content: old, number: restores } = version
  return transact(store, async (tx) => {
    const current = await tx.get('harnesses', old.id)
    if (!current) throw new InputError('That harness no longer exists.')
    if (sameContent(old, current))
      throw new InputError(`The harness is as it was in version ${restores} already.`)
    const restored = { ...old, withheld: current.withheld }
    const gained = exceptPermissions(harnessAccess(restored), harnessAccess(current))
    const { row, notes } = withoutUnapproved(restored, version, gained)
    const saved = await putHarness(tx, row, clock.now(), { author: 'user', restores })
    return { number: saved.version ?? 1, notes }
  })
}
