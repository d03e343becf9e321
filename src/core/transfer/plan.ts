import type { HarnessDraft } from '../harness/save'
import type { Harness, Task } from '../schema'
import { sameContent } from '../store/versions'
import type { TaskDraft } from '../tasks/draft'
import { watchSuffix } from '../tasks/watch'
import { messageOf } from '../util/errors'
import { plural } from '../util/format'

/** The other schedulers whose jobs can be imported. */
export const JOB_FORMATS = ['crontab', 'openclaw'] as const
export type JobFormat = (typeof JOB_FORMATS)[number]

const NOUNS = {
  tasks: ['task'],
  harnesses: ['harness', 'harnesses'],
  sessions: ['session'],
  messages: ['message'],
  runs: ['run'],
  memory: ['memory', 'memories'],
  timers: ['timer'],
  providers: ['provider'],
} satisfies Record<string, [string, string?]>

export type Counts = Record<keyof typeof NOUNS, number>

export function countsOf(rows: Partial<Record<keyof Counts, unknown[]>>): Counts {
  const names = Object.keys(NOUNS) as (keyof Counts)[]
  return Object.fromEntries(names.map((name) => [name, rows[name]?.length ?? 0])) as Counts
}

/** Does nothing for a table that is not counted. */
export function addCount(counts: Counts, table: string, count: number): void {
  if (isCounted(table)) counts[table] += count
}

export const isCounted = (table: string): table is keyof Counts => table in NOUNS

/** "2 tasks, 1 harness" */
export function describeCounts(counts: Counts): string {
  return (Object.keys(NOUNS) as (keyof Counts)[])
    .filter((name) => counts[name] > 0)
    .map((name) => plural(counts[name], NOUNS[name][0], NOUNS[name][1]))
    .join(', ')
}

export interface PlanItem {
  kind: 'task' | 'harness'
  name: string
  /** Its schedule, or its steps. */
  summary: string
  prompt?: string
  /** It replaces one that is here already. */
  update: boolean
  /** The one that is here has the same content. */
  unchanged?: true
}

type Content = Parameters<typeof sameContent>[0]

const standing = (given: object, saved?: Content): Pick<PlanItem, 'update' | 'unchanged'> => ({
  update: !!saved,
  ...(saved && sameContent(saved, given as Content) && { unchanged: true }),
})

export function itemOfHarness(harness: HarnessDraft, saved?: Harness): PlanItem {
  const summary = harness.steps.map(({ name }) => name).join(', ')
  return { kind: 'harness', name: harness.name, summary, ...standing(harness, saved) }
}

export function itemOfTask(task: TaskDraft, timing: string, saved?: Task): PlanItem {
  const { name, rounds, instructions } = task
  const summary = [
    timing + watchSuffix(task.watch),
    rounds && `up to ${plural(rounds, 'round')}`,
    instructions && 'with instructions',
    !task.enabled && 'switched off',
  ]
  const prompt =
    (task.command ?? task.prompt) + (instructions ? `\n\nInstructions: ${instructions}` : '')
  const isSwitched = saved && saved.enabled !== task.enabled
  const state = isSwitched ? { update: true } : standing(task, saved)
  return { kind: 'task', name, summary: summary.filter(Boolean).join(', '), prompt, ...state }
}

/** A file that has been read and checked whole. Nothing has changed until `apply`. */
export interface ImportPlan {
  counts: Counts
  /** How many things the passphrase has unlocked. They are part of `access`. */
  secretCount?: number
  items: PlanItem[]
  /** What the file would let a task, a harness or a session do unasked, beyond what it may now, and
   * the settings that it would change. */
  access: { name: string; allows: string[] }[]
  /** For another scheduler's file: what has no equal in Zod, by line or by job. */
  differences?: string[]
  notes: string[]
  /** An export with secrets. `unlock` gives the plan that includes them, and changes nothing. */
  sealed?: { unlock(passphrase: string): Promise<ImportPlan> }
  /**
   * Without `withAccess`, all that `access` lists is left out. A task file takes one commit. An
   * export takes many, and throws `ImportInterrupted` if it fails after the first.
   */
  apply(options: { withAccess: boolean }): Promise<void>
}

/** "2 tasks, 3 secrets" */
export function describePlan({ counts, secretCount }: ImportPlan, withAccess = true): string {
  const secrets = withAccess && secretCount && plural(secretCount, 'secret')
  return [describeCounts(counts), secrets].filter(Boolean).join(', ')
}

export class ImportInterrupted extends Error {
  constructor(cause: unknown) {
    super(`${messageOf(cause)} Part of the file was imported. Import it again to add the rest.`, {
      cause,
    })
  }
}
