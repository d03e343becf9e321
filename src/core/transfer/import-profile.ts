import { hookNotes } from '../actions/events'
import { callHost, type ApiContext, type HostFetch } from '../api/client'
import type { Sealed, SealedPreview } from '../api/move'
import { ENVIRONMENT_ID } from '../llm/presets'
import { effectiveAccess, type Permission, namedChannels } from '../policy/access'
import {
  DEFAULT_SETTINGS,
  isEventSchedule,
  type Harness,
  type Settings,
  type Tables,
  type Task,
} from '../schema'
import type { Store } from '../store/port'
import { everyRow, transact, type Transaction } from '../store/transact'
import { BY_IMPORT, withVersion } from '../store/versions'
import { newProgress } from '../tasks/progress'
import { countTasks } from '../tasks/save'
import { skillNotes } from '../tasks/skills'
import { describeTiming, withCursor } from '../tasks/triggers'
import { sleep, systemClock } from '../util/clock'
import { InputError } from '../util/errors'
import { plural } from '../util/format'
import { sameValue } from '../util/json'
import { oneLine } from '../util/text'
import {
  accessRequests,
  allowRequestedCommands,
  describeRequests,
  harnessChanges,
  withholder,
  type AccessChange,
} from './consent'
import type { ImportFile } from './import-file'
import { previewHistory, putHistory, shiftsFor, union, type Shifts } from './import-history'
import {
  addCount,
  countsOf,
  ImportInterrupted,
  isCounted,
  itemOfHarness,
  itemOfTask,
  type Counts,
  type ImportPlan,
} from './plan'
import { readExport } from './read-export'
import { dryRun } from './save-tasks'
import { freeName, sameName } from './values'

/** The tables that decide what runs. They are small, so they are held in memory and checked together. */
const SETUP_TABLES = ['settings', 'providers', 'harnesses', 'tasks', 'progress', 'timers'] as const
type SetupTable = (typeof SETUP_TABLES)[number]
type Setup = { [T in SetupTable]: Tables[T][] }

const TASKS_PER_COMMIT = 100
const MAX_PAUSE_MS = 100

const isSetup = (table: string): table is SetupTable => SETUP_TABLES.some((name) => name === table)

const byId = <T extends { id: string }>(rows: T[]): Map<string, T> =>
  new Map(rows.map((row) => [row.id, row]))

/** An export that has been checked whole. */
interface CheckedExport {
  source: ImportFile
  file: Setup
  /** Of its history. */
  counts: Counts
  sessionChanges: AccessChange[]
  shifts: Shifts
  sealed?: Sealed
}

/** Its sealed part, once the passphrase has opened it. */
interface Unlocked extends SealedPreview {
  unseal(): Promise<unknown>
}

/**
 * Merges an export into the profile. Nothing is deleted, and of two versions the newer stays. The
 * file is read twice: here to check it, and by `apply` to save its history.
 */
export async function planExport(ctx: ApiContext, source: ImportFile): Promise<ImportPlan> {
  const checked = await checkExport(ctx.store, source)
  const { sealed } = checked
  const plan = await planChecked(ctx, checked)
  if (!sealed?.contents.length) return plan

  async function unlock(locked: { sealed: Sealed; passphrase: string }): Promise<ImportPlan> {
    const preview = await callHost(ctx.hostFetch, 'POST /api/move/preview', locked)
    const unseal = (): Promise<unknown> => callHost(ctx.hostFetch, 'POST /api/move/unseal', locked)
    return planChecked(ctx, checked, { ...preview, unseal })
  }
  return { ...plan, sealed: { unlock: (passphrase) => unlock({ sealed, passphrase }) } }
}

async function checkExport(store: Store, source: ImportFile): Promise<CheckedExport> {
  const file: Setup = {
    settings: [],
    providers: [],
    harnesses: [],
    tasks: [],
    progress: [],
    timers: [],
  }
  const counts = countsOf({})
  const sessionChanges: AccessChange[] = []
  const firstNew = new Map<string, number>()
  let sealed: Sealed | undefined
  for await (const batch of readExport(source, (found) => (sealed = found))) {
    if (isSetup(batch.table)) (file[batch.table] as unknown[]).push(...batch.rows)
    else if (isCounted(batch.table)) {
      const { count, changes } = await previewHistory(store, batch, firstNew)
      addCount(counts, batch.table, count)
      sessionChanges.push(...changes)
    }
  }
  // A profile that was exported again after its move must not arrive paused.
  file.settings = file.settings.map(({ moved, ...rest }) =>
    moved ? { ...rest, pausedUntil: null } : rest,
  )
  return { source, file, counts, sessionChanges, sealed, shifts: await shiftsFor(store, firstNew) }
}

async function planChecked(
  { store, clock, hostFetch }: ApiContext,
  { source, file, sessionChanges, sealed, shifts, ...history }: CheckedExport,
  unlocked?: Unlocked,
): Promise<ImportPlan> {
  const counts = { ...history.counts }
  const here = await readSetup(store)
  const rows = missingFrom(here, file)
  for (const table of SETUP_TABLES) addCount(counts, table, rows[table].length)
  await dryRun(store, (tx) => putTasks(tx, rows, clock.now()))

  const known = byId(here.tasks)
  const requests = await accessRequests(
    hostFetch,
    [...accessChanges(here, rows), ...sessionChanges],
    unlocked,
  )
  const settings: Partial<Settings> = file.settings[0] ?? {}
  const newSettings = SENSITIVE_SETTINGS.filter(
    ({ key }) =>
      here.settings[0]?.[key] === undefined &&
      (settings[key] ?? DEFAULT_SETTINGS[key]) !== DEFAULT_SETTINGS[key],
  )
  const newProviders = rows.providers.filter(({ id }) => id !== ENVIRONMENT_ID)
  const settingChanges = [
    ...newProviders.map(({ name, baseUrl }) => `send chats and runs to ${name} at ${baseUrl}`),
    ...newSettings.map(({ describe }) => describe(settings)),
  ]

  return {
    counts,
    secretCount: unlocked?.allows.length,
    items: [
      ...rows.tasks.map((task) => itemOfTask(task, describeTiming(task), known.get(task.id))),
      ...rows.harnesses.map((harness) =>
        itemOfHarness(
          harness,
          here.harnesses.find(({ id }) => id === harness.id),
        ),
      ),
    ],
    access: [
      ...describeRequests(requests),
      ...(settingChanges.length > 0 ? [{ name: 'Settings', allows: settingChanges }] : []),
      ...(unlocked?.allows.length ? [{ name: 'Secrets', allows: unlocked.allows }] : []),
    ],
    notes: [
      ...(shifts.size > 0
        ? [
            `${plural(shifts.size, 'chat')} went on both here and in the file. The file's messages will follow yours.`,
          ]
        : []),
      ...(unlocked?.notes ?? (sealed ? leftOut(sealed) : notesOn(rows))),
      ...(await missingPathNotes(hostFetch, rows.tasks)),
      ...(sealed ? [] : await skillNotes(hostFetch, rows.tasks)),
      ...(sealed ? [] : await hookNotes(hostFetch, rows.tasks)),
    ],
    async apply({ withAccess }) {
      const withhold = withholder(withAccess ? [] : requests)
      if (withAccess) await allowRequestedCommands(hostFetch, requests)
      // Before the tasks, so that one that is due at once finds its key and its channel.
      if (withAccess) await unlocked?.unseal()
      const accepted = { ...settings }
      for (const { key } of withAccess ? [] : newSettings) Reflect.deleteProperty(accepted, key)
      await inSmallCommits(store, async (commit) => {
        // History comes first, so that no task starts without its past, or from half an import.
        for await (const batch of readExport(source))
          if (!isSetup(batch.table))
            await commit((tx) => putHistory(tx, batch, { withhold, shifts }, clock.now()))
        await commit(async (tx) => {
          for (const harness of rows.harnesses)
            if (!isNewer(await tx.get('harnesses', harness.id), harness))
              tx.put(
                'harnesses',
                await withVersion(tx, 'harnesses', withhold(harness), BY_IMPORT, clock.now()),
              )
          for (const provider of rows.providers)
            if (withAccess || !newProviders.includes(provider)) tx.put('providers', provider)
          if (file.settings.length > 0)
            tx.put('settings', { ...accepted, ...(await tx.get('settings', 'app')), id: 'app' })
        })
        for (const tasks of taskGroups(rows.tasks.map(withhold)))
          await commit((tx) => putTasks(tx, { ...rows, tasks }, clock.now()))
        await commit(async (tx) => rows.timers.forEach((timer) => tx.put('timers', timer)))
      })
    },
  }
}

type Commit = (work: (tx: Transaction) => Promise<void>) => Promise<void>

async function inSmallCommits(
  store: Store,
  work: (commit: Commit) => Promise<void>,
): Promise<void> {
  let begun = false
  const paced: Store = {
    get: (table, id) => store.get(table, id),
    scan: (scan) => store.scan(scan),
    async commit(batch) {
      const startedAt = performance.now()
      const saved = await store.commit(batch)
      begun ||= !!saved
      // A runner that waits for SQLite's lock only polls it, so it must often find it free.
      await sleep(systemClock, Math.min((performance.now() - startedAt) / 2, MAX_PAUSE_MS))
      return saved
    },
  }
  try {
    await work((change) => transact(paced, change))
  } catch (error) {
    throw begun ? new ImportInterrupted(error) : error
  }
}

async function readSetup(store: Store): Promise<Setup> {
  const tables = SETUP_TABLES.map(async (table) => [table, await everyRow(store, table)])
  return Object.fromEntries(await Promise.all(tables)) as Setup
}

/** Tasks that follow others come last and together, since part of a reordered chain can be a loop. */
function* taskGroups(tasks: Task[]): Generator<Task[]> {
  const timed = tasks.filter(({ schedule }) => schedule.kind !== 'after')
  while (timed.length > 0) yield timed.splice(0, TASKS_PER_COMMIT)
  yield tasks.filter(({ schedule }) => schedule.kind === 'after')
}

/** A long import leaves time to edit a row after the plan was made. */
const isNewer = (
  mine: { updatedAt: number } | undefined,
  planned: { updatedAt: number },
): boolean => mine !== undefined && mine.updatedAt > planned.updatedAt

/** The settings that decide where data is sent, or that delete it. */
const SENSITIVE_SETTINGS: { key: keyof Settings; describe(settings: Partial<Settings>): string }[] =
  [
    { key: 'defaultModel', describe: (to) => `make ${to.defaultModel?.model} the default model` },
    {
      key: 'fallbackModel',
      describe: (to) => `make ${to.fallbackModel?.model} the fallback model`,
    },
    {
      key: 'systemPrompt',
      describe: (to) => `replace the system prompt with "${oneLine(to.systemPrompt ?? '', 300)}"`,
    },
    {
      key: 'keepRunsDays',
      describe: (to) => `delete runs after ${plural(to.keepRunsDays ?? 0, 'day')}`,
    },
    {
      key: 'keepRunSessionsDays',
      describe: (to) =>
        `delete the sessions of tasks after ${plural(to.keepRunSessionsDays ?? 0, 'day')}`,
    },
  ]

function accessChanges(here: Setup, rows: Setup): AccessChange[] {
  const tasks = byId(here.tasks)
  const [before, after] = [byId(here.harnesses), byId([...here.harnesses, ...rows.harnesses])]
  // An export has no webhook addresses, so it cannot post anywhere new.
  const ofTask = (task: Task | undefined, harnesses: Map<string, Harness>): Permission[] =>
    task ? effectiveAccess({ ...task, webhook: null }, harnesses.get(task.harnessId ?? '')) : []
  return [
    ...rows.tasks.map((task) => ({
      id: task.id,
      name: task.name,
      before: ofTask(tasks.get(task.id), before),
      after: ofTask(task, after),
    })),
    ...harnessChanges(rows.harnesses, here.harnesses),
  ]
}

/** The rows that the import would write. */
function missingFrom(here: Setup, file: Setup): Setup {
  function rowsOf<T extends SetupTable>(table: T): Tables[T][] {
    const present = byId<Tables[T]>(here[table])
    return [...byId<Tables[T]>(file[table]).values()].flatMap((row) => {
      const mine = present.get(row.id)
      const merged = mine ? (MERGES[table]?.(mine, row) ?? mine) : row
      return sameValue(merged, mine) ? [] : [merged]
    })
  }
  const rows = Object.fromEntries(SETUP_TABLES.map((table) => [table, rowsOf(table)])) as Setup
  const harnesses = rows.harnesses.map((harness) => {
    const twin = here.harnesses.find(({ name }) => sameName(name, harness.name))
    return twin && twin.id !== harness.id
      ? { ...harness, name: `${harness.name} (imported)` }
      : harness
  })
  // With both on, one job would be done twice.
  const names = new Set(here.tasks.map(({ name }) => name.toLowerCase()))
  const taken = new Set([...here.tasks, ...rows.tasks].map(({ name }) => name.toLowerCase()))
  const mine = byId(here.tasks)
  const tasks = rows.tasks.map((task) => {
    const own = mine.get(task.id)
    if (!names.has(task.name.toLowerCase()) || (own && sameName(own.name, task.name))) return task
    const name = own?.name ?? freeName(`${task.name} (imported)`, taken)
    return { ...task, name, enabled: own?.enabled ?? false }
  })
  return { ...rows, harnesses, tasks }
}

/**
 * How a row of the file is merged with the one that is here. In other tables, the one here stays.
 * At an equal age only access is taken, so that what one import declined, a second can give.
 */
const MERGES: { [T in SetupTable]?: (mine: Tables[T], theirs: Tables[T]) => Tables[T] } = {
  tasks(mine, theirs) {
    if (theirs.updatedAt !== mine.updatedAt)
      return theirs.updatedAt > mine.updatedAt ? theirs : mine
    return { ...mine, grants: union(mine.grants, theirs.grants), withheld: theirs.withheld }
  },
  harnesses(mine, theirs) {
    if (theirs.updatedAt !== mine.updatedAt)
      return theirs.updatedAt > mine.updatedAt ? theirs : mine
    return { ...mine, withheld: theirs.withheld }
  },
}

/** Cursors start from now, so that an old export does not catch up on everything since. */
async function putTasks(tx: Transaction, rows: Setup, now: number): Promise<void> {
  const exported = byId(rows.progress)
  for (const task of rows.tasks) {
    const mine = await tx.get('tasks', task.id)
    if (isNewer(mine, task)) continue
    if (!mine) await countTasks(tx, 1)
    const progress = (await tx.get('progress', task.id)) ?? {
      ...newProgress(task.id),
      ...exported.get(task.id),
      open: [],
    }
    const row = isEventSchedule(task.schedule) ? listeningFrom(now, task, mine) : task
    tx.put('tasks', await withVersion(tx, 'tasks', row, BY_IMPORT, now))
    tx.put('progress', withCursor(task, progress, now))
  }
  for (const task of rows.tasks) await refuseLoop(tx, task)
}

/** The files and the mail since it was switched on elsewhere have had their runs there. */
function listeningFrom(now: number, task: Task, mine: Task | undefined): Task {
  const isListening = mine?.enabled && sameValue(mine.schedule, task.schedule)
  return { ...task, anchorAt: isListening ? mine.anchorAt : now }
}

async function refuseLoop(tx: Transaction, task: Task): Promise<void> {
  const seen = new Set<string>()
  for (let each: Task | undefined = task; each?.schedule.kind === 'after';) {
    if (seen.has(each.id)) throw new InputError(`"${each.name}" would run after itself.`)
    seen.add(each.id)
    each = await tx.get('tasks', each.schedule.taskId)
  }
}

function notesOn({ providers, tasks }: Setup): string[] {
  const saved = providers.filter(({ id }) => id !== ENVIRONMENT_ID)
  const addresses = saved.map(({ baseUrl }) => baseUrl).join(', ')
  return [
    saved.length > 0 && `An export holds no keys. Enter them again for ${addresses}.`,
    tasks.some(({ webhook }) => webhook) && 'An export holds no webhook addresses. Set them again.',
    tasks.some((task) => namedChannels(task).length > 0) &&
      'An export holds no channels. Add those that the tasks name, if they are not here.',
    tasks.some(({ folders }) => folders.length > 0) &&
      'The folders that tasks use must be allowed again on another computer.',
  ].filter((note) => note !== false)
}

const leftOut = ({ contents }: Sealed): string[] =>
  contents.length > 0 ? [`Without the passphrase, these are left out: ${contents.join(', ')}.`] : []

async function missingPathNotes(hostFetch: HostFetch, tasks: Task[]): Promise<string[]> {
  const pathsOf = ({ folders, schedule, watch }: Task): string[] => [
    ...folders,
    ...(schedule.kind === 'file' ? [schedule.folder] : []),
    ...(watch?.source.kind === 'path' ? [watch.source.path] : []),
  ]
  const paths = [...new Set(tasks.flatMap(pathsOf))]
  if (paths.length === 0) return []
  const missing = new Set(await callHost(hostFetch, 'POST /api/move/missing', { paths }))
  return tasks.flatMap((task) => {
    const lacked = new Set(pathsOf(task).filter((path) => missing.has(path)))
    if (lacked.size === 0) return []
    return `"${task.name}" needs what does not exist on this computer: ${[...lacked].join(', ')}.`
  })
}
