import { unknownOutcome } from '../agent/tool-step'
import type { ApiContext } from '../api/client'
import { ENVIRONMENT_ID } from '../llm/presets'
import { chatAccess, effectiveAccess, type Permission } from '../policy/access'
import {
  DEFAULT_SETTINGS,
  defaultsOf,
  isOpen,
  SessionSchema,
  type Harness,
  type Run,
  type Session,
  type Settings,
  type Step,
  type Tables,
  type Task,
} from '../schema'
import { transact, type Transaction } from '../store/transact'
import { newProgress } from '../tasks/progress'
import { countTasks } from '../tasks/save'
import { describeTiming, withCursor } from '../tasks/triggers'
import { InputError } from '../util/errors'
import { plural } from '../util/format'
import { sameValue } from '../util/json'
import { oneLine } from '../util/text'
import {
  accessRequests,
  describeRequests,
  harnessChanges,
  withholder,
  type AccessChange,
} from './consent'
import { EXPORTED_TABLES, readProfile, type ExportedRows, type ExportedTable } from './export'
import { countsOf, type ImportPlan, type PlanItem } from './plan'
import { readExport } from './read-export'
import { dryRun } from './save-tasks'
import { sameName } from './values'

const byId = <T extends { id: string }>(rows: T[]): Map<string, T> =>
  new Map(rows.map((row) => [row.id, row]))

/** Merges an export into the profile. Nothing is deleted, and of two versions the newer stays. */
export async function planExport(
  { store, clock, hostFetch }: ApiContext,
  json: string,
): Promise<ImportPlan> {
  const file = readExport(json)
  const here = await readProfile(store)
  const rows = missingFrom(here, file)
  await dryRun(store, (tx) => putTasks(tx, rows, clock.now()))

  const known = byId(here.tasks)
  const requests = await accessRequests(hostFetch, accessChanges(here, rows))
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
    counts: countsOf(rows),
    items: rows.tasks.map((task): PlanItem => {
      const { name, prompt, id } = task
      return { kind: 'task', name, prompt, summary: describeTiming(task), update: known.has(id) }
    }),
    access: [
      ...describeRequests(requests),
      ...(settingChanges.length > 0 ? [{ name: 'Settings', allows: settingChanges }] : []),
    ],
    notes: notesOn(rows),
    async apply({ withAccess }) {
      const withhold = withholder(withAccess ? [] : requests)
      const accepted = { ...settings }
      for (const { key } of withAccess ? [] : newSettings) Reflect.deleteProperty(accepted, key)
      const now = clock.now()
      await transact(store, async (tx) => {
        await putTasks(tx, { ...rows, tasks: rows.tasks.map(withhold) }, now)
        for (const harness of rows.harnesses) tx.put('harnesses', withhold(harness))
        for (const session of rows.sessions) await putSession(tx, withhold(session))
        for (const provider of rows.providers)
          if (withAccess || !newProviders.includes(provider)) tx.put('providers', provider)
        for (const run of rows.runs) tx.put('runs', withoutPendingWork(run, now))
        for (const step of rows.steps) tx.put('steps', withoutApproval(step))
        for (const table of PLAIN_TABLES) for (const row of rows[table]) tx.put(table, row)
        if (file.settings.length > 0)
          tx.put('settings', { ...accepted, ...(await tx.get('settings', 'app')), id: 'app' })
      })
    },
  }
}

const PLAIN_TABLES = ['carryover', 'messages', 'memory', 'timers', 'spend'] as const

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

function accessChanges(here: ExportedRows, rows: ExportedRows): AccessChange[] {
  const [tasks, sessions] = [byId(here.tasks), byId(here.sessions)]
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
    ...rows.sessions.map((session) => ({
      id: session.id,
      name: session.title,
      before: chatAccess(sessions.get(session.id) ?? defaultsOf(SessionSchema)),
      after: chatAccess(session),
    })),
  ]
}

/** The rows that the import would write. */
function missingFrom(here: ExportedRows, file: ExportedRows): ExportedRows {
  function rowsOf<T extends ExportedTable>(table: T): Tables[T][] {
    const present = byId<Tables[T]>(here[table])
    return [...byId<Tables[T]>(file[table]).values()].flatMap((row) => {
      const mine = present.get(row.id)
      const merged = mine ? (MERGES[table]?.(mine, row) ?? mine) : row
      return sameValue(merged, mine) ? [] : [merged]
    })
  }
  const rows = Object.fromEntries(
    EXPORTED_TABLES.map((table) => [table, rowsOf(table)]),
  ) as ExportedRows
  const harnesses = rows.harnesses.map((harness) => {
    const twin = here.harnesses.find(({ name }) => sameName(name, harness.name))
    return twin && twin.id !== harness.id
      ? { ...harness, name: `${harness.name} (imported)` }
      : harness
  })
  return { ...rows, harnesses }
}

const union = (a: string[], b: string[]): string[] => [...new Set([...a, ...b])]

/**
 * How a row of the file is merged with the one that is here. In other tables, the one here stays.
 * At an equal age only access is taken, so that what one import declined, a second can give.
 */
const MERGES: { [T in ExportedTable]?: (mine: Tables[T], theirs: Tables[T]) => Tables[T] } = {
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
  sessions(mine, theirs) {
    const newer = theirs.updatedAt > mine.updatedAt ? theirs : mine
    const editedLater = (theirs.editedAt ?? 0) - (mine.editedAt ?? 0)
    const { title, pinned, model, grants, editedAt } =
      editedLater === 0 ? newer : editedLater > 0 ? theirs : mine
    return {
      ...{ ...newer, title, pinned, model, editedAt },
      grants: editedLater === 0 ? union(mine.grants, theirs.grants) : grants,
      typedHosts: union(mine.typedHosts, theirs.typedHosts),
    }
  },
}

/** Cursors start from now, so that an old export does not catch up on everything since. */
async function putTasks(tx: Transaction, rows: ExportedRows, now: number): Promise<void> {
  const exported = byId(rows.progress)
  for (const task of rows.tasks) {
    if (!(await tx.get('tasks', task.id))) await countTasks(tx, 1)
    const progress = (await tx.get('progress', task.id)) ?? {
      ...newProgress(task.id),
      ...exported.get(task.id),
      open: [],
    }
    tx.put('tasks', task)
    tx.put('progress', withCursor(task, progress, now))
  }
  for (const task of rows.tasks) await refuseLoop(tx, task)
}

async function refuseLoop(tx: Transaction, task: Task): Promise<void> {
  const seen = new Set<string>()
  for (let each: Task | undefined = task; each?.schedule.kind === 'after';) {
    if (seen.has(each.id)) throw new InputError(`"${each.name}" would run after itself.`)
    seen.add(each.id)
    each = await tx.get('tasks', each.schedule.taskId)
  }
}

async function putSession(tx: Transaction, session: Session): Promise<void> {
  const used = (await tx.get('sessions', session.id))?.nextPosition ?? 0
  tx.put('sessions', { ...session, nextPosition: Math.max(used, session.nextPosition) })
}

/** The exported profile may have gone on with its unfinished work, so it must not go on here too. */
function withoutPendingWork({ webhook, ...run }: Run, now: number): Run {
  if (!isOpen(run.status)) return webhook?.state === 'pending' ? run : { ...run, webhook }
  const error = { message: 'It was unfinished when the profile was exported.' }
  const idle = { readyAt: null, waiting: null, leaseId: null }
  return { ...run, ...idle, status: 'cancelled', finishedAt: now, error }
}

function notesOn({ providers, tasks }: ExportedRows): string[] {
  const saved = providers.filter(({ id }) => id !== ENVIRONMENT_ID)
  const addresses = saved.map(({ baseUrl }) => baseUrl).join(', ')
  return [
    saved.length > 0 && `An export holds no keys. Enter them again for ${addresses}.`,
    tasks.some(({ webhook }) => webhook) && 'An export holds no webhook addresses. Set them again.',
    tasks.some(({ folders }) => folders.length > 0) &&
      'The folders that tasks use must be allowed again on another computer.',
  ].filter((note) => note !== false)
}

/** An approval in a file is not the user's. If the run is retried, its unfinished calls ask again. */
function withoutApproval(step: Step): Step {
  if (step.type !== 'tool' || step.state === 'finished') return step
  const { key: stepKey, label: name, call } = step
  const question =
    step.state === 'intended' || step.ask.kind === 'unknown' ? unknownOutcome(name) : step.ask
  return {
    ...step,
    state: 'asked',
    allowed: [],
    ask: { ...question, stepKey, name, arguments: call.arguments },
  }
}
