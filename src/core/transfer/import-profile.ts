import { ENVIRONMENT_ID } from '../llm/presets'
import { describeGrant } from '../policy/access'
import { describeTiming } from '../schedule/describe'
import type { Run, Session, Task } from '../schema'
import { isOpen } from '../store/tables'
import { transact, type AppContext, type Transaction } from '../store/transact'
import { newProgress, withCursor } from '../tasks/progress'
import { countTasks } from '../tasks/save'
import { InputError } from '../util/errors'
import { EXPORTED_TABLES, readProfile, type ExportedRows } from './export'
import { readExport } from './export-schema'
import { among, beyond, countsOf, type ImportPlan, type PlanItem } from './plan'
import { dryRun } from './save-tasks'
import { sameName } from './values'

const byId = <T extends { id: string }>(rows: T[]): Map<string, T> =>
  new Map(rows.map((row) => [row.id, row]))

/** Merges an export into the profile. Nothing is deleted, and of two versions the newer stays. */
export async function planExport({ store, clock }: AppContext, json: string): Promise<ImportPlan> {
  const file = readExport(json)
  const here = await readProfile(store)
  const rows = missingFrom(here, file)
  const held = byId<Task | Session>([...here.tasks, ...here.sessions])
  await dryRun(store, (tx) => putTasks(tx, rows, clock.now()))

  const access = [...rows.tasks, ...rows.sessions].map((row) => ({
    name: 'name' in row ? row.name : row.title,
    allows: beyond(row.grants, held.get(row.id)?.grants).map(describeGrant),
  }))
  return {
    counts: countsOf(rows),
    items: rows.tasks.map((task): PlanItem => {
      const { name, prompt, id } = task
      return { kind: 'task', name, prompt, summary: describeTiming(task), update: held.has(id) }
    }),
    access: access.filter(({ allows }) => allows.length > 0),
    notes: notesOn(rows),
    async apply({ withAccess }) {
      const granted = <T extends Task | Session>(row: T): T =>
        withAccess ? row : { ...row, grants: among(row.grants, held.get(row.id)?.grants) }
      const now = clock.now()
      await transact(store, async (tx) => {
        await putTasks(tx, { ...rows, tasks: rows.tasks.map(granted) }, now)
        for (const session of rows.sessions) await putSession(tx, granted(session))
        for (const run of rows.runs) tx.put('runs', withoutPendingWork(run, now))
        for (const table of PLAIN_TABLES) for (const row of rows[table]) tx.put(table, row)
        for (const settings of file.settings) {
          tx.put('settings', { ...settings, ...(await tx.get('settings', 'app')), id: 'app' })
        }
      })
    },
  }
}

const PLAIN_TABLES = [
  'providers',
  'harnesses',
  'carryover',
  'messages',
  'memory',
  'timers',
  'steps',
  'spend',
] as const

function missingFrom(here: ExportedRows, file: ExportedRows): ExportedRows {
  type Row = { id: string; updatedAt?: number }
  const tables = EXPORTED_TABLES.map((table) => {
    const present = byId<Row>(here[table])
    const isWanted = (row: Row): boolean => {
      const mine = present.get(row.id)
      if (!mine) return true
      // An equal age counts, so that grants left out of one import can be taken in a second.
      const isNoOlder = row.updatedAt !== undefined && row.updatedAt >= (mine.updatedAt ?? 0)
      return isNoOlder && JSON.stringify(row) !== JSON.stringify(mine)
    }
    return [table, [...byId<Row>(file[table]).values()].filter(isWanted)]
  })
  const rows = Object.fromEntries(tables) as ExportedRows
  const harnesses = rows.harnesses.map((harness) => {
    const twin = here.harnesses.find(({ name }) => sameName(name, harness.name))
    return twin && twin.id !== harness.id
      ? { ...harness, name: `${harness.name} (imported)` }
      : harness
  })
  return { ...rows, harnesses }
}

/** Cursors start from now, so an old export does not set off all that it has missed. */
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
