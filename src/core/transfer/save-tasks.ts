import { allowFolder, setWebhook } from '../api/calls'
import type { HostFetch } from '../api/client'
import { allowCommands, userCommandPermission } from '../policy/commands'
import { parseGrants } from '../policy/parse-grants'
import type { Task } from '../schema'
import type { Store } from '../store/port'
import { transact, type Transaction } from '../store/transact'
import type { TaskDraft } from '../tasks/draft'
import { allowWatchedFolder } from '../tasks/file-trigger'
import { InputError } from '../util/errors'
import { draftFromSpec, type Known, type TaskSpec } from './task-options'

/** A task from flags or from a file, with what the host keeps for it. */
export interface Entry {
  draft: TaskDraft & { id: string }
  /** What was given, which for an edit is only what changes. */
  spec: TaskSpec
  saved?: Task
}

export function entryOf(
  spec: TaskSpec,
  { id, saved }: { id: string; saved?: Task },
  known: Known,
  now: number,
): Entry {
  const draft = { ...draftFromSpec(spec, known, now), id }
  if (draft.webhook && spec.webhook === undefined && !saved?.webhook) {
    const key = spec['webhook-format'] ? 'webhook-format' : 'webhook-all'
    throw new InputError(`"${key}" needs "webhook" as well.`)
  }
  return { draft, spec, saved }
}

/** Throws whatever `work` would, and writes nothing. */
export function dryRun<R>(store: Store, work: (tx: Transaction) => Promise<R>): Promise<R> {
  const { get, scan } = store
  return transact(
    { get: get.bind(store), scan: scan.bind(store), commit: async () => ({ rev: 0 }) },
    work,
  )
}

/** Comes before the task's commit, so that a run due at once finds its folders and its webhook. */
export async function registerWithHost(hostFetch: HostFetch, entry: Entry): Promise<Entry> {
  const { spec } = entry
  const draft = spec['on-file'] ? await allowWatchedFolder(hostFetch, entry.draft) : entry.draft
  const folders: string[] = []
  for (const folder of spec.folder ?? []) folders.push(await allowFolder(hostFetch, folder))
  // Only what was given: another edit must not allow a command that came with a restore.
  const written = [spec.command, spec['watch-command']].flatMap((text) =>
    text ? userCommandPermission(text) : [],
  )
  await allowCommands(hostFetch, [...parseGrants(spec.allow ?? []), ...written])
  if (spec.webhook !== undefined) await setWebhook(hostFetch, draft.id, spec.webhook.trim())
  return { ...entry, draft: spec.folder ? { ...draft, folders } : draft }
}

/** Comes after the commit, so that a save that fails has lost no address. */
export async function unregisterWithHost(
  hostFetch: HostFetch,
  { draft, saved }: Entry,
): Promise<void> {
  if (saved?.webhook && !draft.webhook) await setWebhook(hostFetch, draft.id, null)
}
