import { hookNotes } from '../actions/events'
import type { ApiContext } from '../api/client'
import { putHarness } from '../harness/save'
import { describePermission, effectiveAccess, WEBHOOK } from '../policy/access'
import type { Harness, Task } from '../schema'
import { everyRow, transact, type Transaction } from '../store/transact'
import { BY_IMPORT } from '../store/versions'
import { nameOf } from '../tasks/draft'
import { noteExistingFiles } from '../tasks/file-trigger'
import { putTask } from '../tasks/save'
import { skillNotes } from '../tasks/skills'
import { describeTiming } from '../tasks/triggers'
import { InputError } from '../util/errors'
import { newId } from '../util/ids'
import { MAX_TASKS } from '../util/limits'
import {
  accessRequests,
  allowRequestedCommands,
  describeRequests,
  harnessChanges,
  withholder,
  type AccessChange,
} from './consent'
import type { HarnessSpec } from './harness-spec'
import { countsOf, itemOfHarness, itemOfTask, type ImportPlan, type PlanItem } from './plan'
import { registerWithHost, dryRun, entryOf, unregisterWithHost, type Entry } from './save-tasks'
import type { TaskFile } from './task-file'
import { readKnown, type Known, type TaskSpec } from './task-options'
import { findNamed, sameName, within } from './values'

const taskLabel = ({ name }: { name?: string }): string => `task "${name}"`

/** Checks a task file against the profile. An entry replaces the task or harness of its name. */
export async function planTaskFile(ctx: ApiContext, file: TaskFile): Promise<ImportPlan> {
  const { store, clock, hostFetch } = ctx
  const known = await readKnown(store)
  const idOf = (name: string): string | undefined =>
    known.harnesses.find((harness) => sameName(harness.name, name))?.id
  refuseTwins('harness', file.harnesses)
  const harnesses = file.harnesses.map((spec) => ({ ...spec, id: idOf(spec.name) ?? newId() }))

  // Times are checked as of now, so one that passes during the preview is run, not refused.
  const now = clock.now()
  const withNew = { ...known, harnesses: [...harnesses, ...known.harnesses] }
  const entries = entriesOf(file.tasks, await everyRow(store, 'tasks'), withNew, now)

  async function write(tx: Transaction, tasks: Entry[], wanted = harnesses): Promise<void> {
    for (const harness of wanted) {
      await within(`harness "${harness.name}"`, () => putHarness(tx, harness, now, BY_IMPORT))
    }
    for (const { draft } of inOrderOfNeed(tasks)) {
      await within(taskLabel(draft), () => putTask(tx, draft, now, BY_IMPORT))
    }
  }
  await dryRun(store, (tx) => write(tx, entries))

  const here = await everyRow(store, 'harnesses')
  const requests = await accessRequests(hostFetch, [
    ...entries.map((entry) => changeOf(entry, here, [...harnesses, ...here])),
    ...harnessChanges(harnesses, here),
  ])
  const webhooks = new Map(entries.map(({ draft, spec }) => [draft.id, spec.webhook]))
  const describe = (permission: string, id: string): string => {
    const url = permission === WEBHOOK && webhooks.get(id)
    return url ? `post its results to ${new URL(url).host}` : describePermission(permission)
  }
  const drafts = entries.map(({ draft }) => draft)

  return {
    counts: countsOf({ tasks: entries, harnesses }),
    items: [
      ...entries.map((entry) => itemOf(entry, now)),
      ...harnesses.map((harness) =>
        itemOfHarness(
          harness,
          here.find(({ id }) => id === harness.id),
        ),
      ),
    ],
    access: describeRequests(requests, describe),
    notes: [
      ...entries.flatMap(lostGrants),
      ...(await skillNotes(hostFetch, drafts)),
      ...(await hookNotes(hostFetch, drafts)),
    ],
    async apply({ withAccess }) {
      const withhold = withholder(withAccess ? [] : requests)
      if (withAccess) await allowRequestedCommands(hostFetch, requests)
      const ready: Entry[] = []
      for (const entry of entries) {
        const allow = (): Promise<Entry> => registerWithHost(hostFetch, entry)
        ready.push(
          withAccess
            ? await within(taskLabel(entry.draft), allow)
            : withoutNewWebhook({ ...entry, draft: withhold(entry.draft) }),
        )
      }
      await transact(store, (tx) => write(tx, ready, harnesses.map(withhold)))
      for (const entry of ready) await unregisterWithHost(hostFetch, entry)
      for (const { draft, saved } of ready) await noteExistingFiles(hostFetch, draft, saved)
    },
  }
}

function refuseTwins(what: string, entries: { name: string }[]): void {
  const seen = new Set<string>()
  for (const { name } of entries) {
    if (seen.has(name.toLowerCase())) throw new InputError(`${what} "${name}" is given twice.`)
    seen.add(name.toLowerCase())
  }
}

function entriesOf(specs: TaskSpec[], tasks: Task[], known: Known, now: number): Entry[] {
  if (specs.length > MAX_TASKS) {
    throw new InputError(`The limit is ${MAX_TASKS.toLocaleString('en')} tasks.`)
  }
  const byName = new Map<string, Task[]>()
  for (const task of tasks) {
    byName.set(task.name.toLowerCase(), [...(byName.get(task.name.toLowerCase()) ?? []), task])
  }
  const named = specs.map((spec, index) => {
    const name = nameOf(spec)
    if (!name) throw new InputError(`task ${index + 1}: "prompt" is missing.`)
    const [saved, twin] = byName.get(name.toLowerCase()) ?? []
    if (twin) throw new InputError(`Several tasks here are named "${name}". Rename one first.`)
    return { id: saved?.id ?? newId(), name, saved, spec }
  })
  refuseTwins('task', named)

  return named.map(({ id, name, saved, spec }) =>
    within(taskLabel({ name }), () => {
      const after = spec.after && findNamed('task', [...named, ...tasks], spec.after).id
      // If the file does not say, a task that the user turned off stays off.
      const disabled = spec.disabled ?? saved?.enabled === false
      const entry = entryOf({ ...spec, name, after, disabled }, { id, saved }, known, now)
      return { ...entry, spec }
    }),
  )
}

/** Each task comes later than the one it runs after. */
function inOrderOfNeed(entries: Entry[]): Set<Entry> {
  const byId = new Map(entries.map((entry) => [entry.draft.id, entry]))
  const ordered = new Set<Entry>()
  for (const first of entries) {
    const chain: Entry[] = []
    for (let entry: Entry | undefined = first; entry && !ordered.has(entry);) {
      if (chain.includes(entry)) {
        throw new InputError(`${taskLabel(entry.draft)}: That makes a loop: it runs after itself.`)
      }
      chain.unshift(entry)
      const { schedule }: Entry['draft'] = entry.draft
      entry = schedule.kind === 'after' ? byId.get(schedule.taskId) : undefined
    }
    for (const entry of chain) ordered.add(entry)
  }
  return ordered
}

function itemOf({ draft, spec, saved }: Entry, now: number): PlanItem {
  const timing = describeTiming({ ...draft, anchorAt: now }, { taskName: spec.after })
  return itemOfTask(draft, timing, saved)
}

function lostGrants({ draft, saved }: Entry): string[] {
  const lost = saved?.grants.filter((grant) => !draft.grants.includes(grant)) ?? []
  if (lost.length === 0) return []
  return [`"${draft.name}" loses these grants, which the file does not list: ${lost.join(', ')}.`]
}

function changeOf(
  { draft, spec, saved }: Entry,
  here: Harness[],
  after: (HarnessSpec & { id: string })[],
): AccessChange {
  const before = saved
    ? effectiveAccess(
        saved,
        here.find(({ id }) => id === saved.harnessId),
      )
    : []
  return {
    id: draft.id,
    name: draft.name,
    // The page cannot see the saved address, so one in the file always counts as new.
    before: before.filter(({ id }) => id !== WEBHOOK || spec.webhook === undefined),
    after: effectiveAccess(
      draft,
      after.find(({ id }) => id === draft.harnessId),
    ),
  }
}

function withoutNewWebhook(entry: Entry): Entry {
  const { draft, saved } = entry
  return { ...entry, draft: { ...draft, webhook: draft.webhook && (saved?.webhook ?? null) } }
}
