// A comparison puts a task's past runs beside their replays under an edit.
import { MONTH_MS, runsInMonth } from '../agent/forecast'
import { addUsage, NO_USAGE, tokensOf } from '../llm/usage'
import { describePermission } from '../policy/access'
import { failedChecks } from '../runs/checks'
import { whyNoReplay } from '../runs/recording'
import { FLAG_MESSAGES, isControlTool, readSteps, reportOf, type RunView } from '../runs/report'
import type { Checks, Run, Task, ToolCallReport, Usage } from '../schema'
import { queries } from '../store/queries'
import { readSettings } from '../store/settings'
import { list, type AppContext } from '../store/transact'
import type { TaskDraft } from '../tasks/draft'
import { DAY_MS } from '../util/clock'
import { formatDuration, formatMoney, formatTokens } from '../util/format'
import { DEFAULT_COMPARED } from '../util/limits'
import { modelCallsIn } from './request'

/** How far back it looks for runs that can be replayed. */
const RUNS_SEARCHED = 500

export interface Sample {
  /** The latest runs and every example, newest first. */
  originals: RunView[]
  /** How often the task calls a model in 30 days, as it is saved and as it is edited. */
  monthlyRuns: { old: number; edited: number }
}

export async function sampleOf(
  { store, clock }: AppContext,
  task: Task,
  draft: TaskDraft,
  count = DEFAULT_COMPARED,
): Promise<Sample> {
  const recent = await list(
    store,
    queries.runsOfTask(task.id, { reverse: true, limit: RUNS_SEARCHED }),
  )
  const real = recent.filter(
    ({ rehearsal, status }) => !rehearsal && ['done', 'quiet', 'failed'].includes(status),
  )
  const chosen = new Map<string, RunView>()
  async function add(run: Run): Promise<void> {
    const steps = await readSteps(store, run.id)
    if (!whyNoReplay(run, steps)) chosen.set(run.id, { run, steps, report: reportOf(run, steps) })
  }
  for (const run of real) if (chosen.size < count) await add(run)
  for (const run of await list(store, queries.examplesOf(task.id))) await add(run)

  const now = clock.now()
  const { keepRunsDays } = await readSettings(store)
  const from = Math.max(
    now - Math.min(MONTH_MS, (keepRunsDays ?? Infinity) * DAY_MS),
    task.createdAt,
    recent[RUNS_SEARCHED - 1]?.createdAt ?? 0,
  )
  const paid = real.filter(({ createdAt, usage }) => createdAt >= from && tokensOf(usage) > 0)
  // The first minutes of a task say little, unless it is so busy that they fill the search.
  const spanMs = Math.max(now - from, recent.length < RUNS_SEARCHED ? DAY_MS : 1)
  const measured = Math.round((paid.length * MONTH_MS) / spanMs)
  // How often a watch finds a change, or an event comes, only the past can tell.
  const runsOf = (of: TaskDraft): number =>
    (of.watch ? 0 : runsInMonth({ ...of, anchorAt: now }, now)) || measured
  return {
    originals: [...chosen.values()].sort((a, b) => b.run.createdAt - a.run.createdAt),
    monthlyRuns: { old: runsOf(task), edited: runsOf(draft) },
  }
}

/** One side of one pair. */
export interface Outcome {
  run: Run
  toolCalls: ToolCallReport[]
  usage: Usage
  /** Tools do not count, since a replay gets their results at once. */
  modelMs: number
  failedChecks: string[]
  /** What a replay lacked, or could not use. */
  notes: string[]
}

/** Both sides are held to the same `checks`, those of the edit. */
export function outcomeOf({ run, steps, report }: RunView, checks: Checks = {}): Outcome {
  const calls = modelCallsIn(steps)
  const hasAnswered = run.status === 'done' || run.status === 'quiet'
  const failed = hasAnswered ? failedChecks(checks, run, steps) : []
  return {
    run,
    toolCalls: report.toolCalls.filter(({ name }) => !isControlTool(name)),
    // A row that stands for several quiet runs has the usage of them all.
    usage: run.quietSince
      ? calls.reduce((sum, { reply }) => addUsage(sum, reply.usage), NO_USAGE)
      : run.usage,
    modelMs: calls.reduce((sum, { tookMs }) => sum + tookMs, 0),
    failedChecks: failed,
    notes: run.replay ? run.notes.filter((note) => !failed.includes(note)) : [],
  }
}

/** What a reader must know beside its answer. The edit's checks replace those that the run had. */
export function warningsOn({ run, failedChecks }: Outcome): string[] {
  const needed = run.neededGrants?.map(describePermission) ?? []
  return [
    ...run.flags.flatMap((flag) => (flag === 'check-failed' ? [] : FLAG_MESSAGES[flag])),
    ...failedChecks,
    ...(needed.length > 0
      ? [`A real run would have asked you to let it ${needed.join(', ')}.`]
      : []),
  ]
}

export interface Totals {
  runs: number
  quiet: number
  /** It ended with no answer. */
  failed: number
  /** It answered, and passed every check. */
  passed: number
  // Averages for one run. A cost is absent when the model has no price.
  toolCalls: number
  tokens: number
  costUsd?: number
  modelMs: number
  monthlyRuns: number
  monthlyTokens: number
  monthlyCostUsd?: number
}

export function totalsOf(outcomes: Outcome[], monthlyRuns: number): Totals {
  const count = (test: (outcome: Outcome) => boolean): number => outcomes.filter(test).length
  const mean = (of: (outcome: Outcome) => number): number =>
    outcomes.reduce((sum, outcome) => sum + of(outcome), 0) / (outcomes.length || 1)
  const hasAnswered = ({ run }: Outcome): boolean => run.status === 'done' || run.status === 'quiet'
  const used = outcomes.filter(({ usage }) => tokensOf(usage) > 0)
  const isPriced = used.length > 0 && used.every(({ usage }) => usage.costUsd !== undefined)
  const tokens = mean(({ usage }) => tokensOf(usage))
  const costUsd = isPriced ? mean(({ usage }) => usage.costUsd ?? 0) : undefined
  return {
    runs: outcomes.length,
    quiet: count(({ run }) => run.status === 'quiet'),
    failed: count((outcome) => !hasAnswered(outcome)),
    passed: count((outcome) => hasAnswered(outcome) && outcome.failedChecks.length === 0),
    toolCalls: mean(({ toolCalls }) => toolCalls.length),
    tokens: Math.round(tokens),
    costUsd,
    modelMs: Math.round(mean(({ modelMs }) => modelMs)),
    monthlyRuns,
    monthlyTokens: Math.round(tokens * monthlyRuns),
    monthlyCostUsd: costUsd === undefined ? undefined : costUsd * monthlyRuns,
  }
}

/** The summary as rows of a table: a label, then the old figure and the new. */
export function summaryRows(sides: [old: Totals, edited: Totals], hasChecks: boolean): string[][] {
  const row = (label: string, show: (totals: Totals) => string): string[] => [
    label,
    ...sides.map(show),
  ]
  const share = (key: 'passed' | 'failed' | 'quiet') => (totals: Totals) =>
    `${totals[key]} of ${totals.runs}`
  const spent = (tokens: number, usd: number | undefined): string =>
    `${formatTokens(tokens)} tokens${usd ? ` · ${formatMoney(usd)}` : ''}`
  return [
    ...(hasChecks ? [row('Passed the checks', share('passed'))] : []),
    ...(sides.some(({ failed }) => failed) ? [row('Failed', share('failed'))] : []),
    row('Quiet', share('quiet')),
    row('Tool calls a run', ({ toolCalls }) => String(Number(toolCalls.toFixed(1)))),
    row('Model time a run', ({ modelMs }) => formatDuration(modelMs)),
    row('Used a run', ({ tokens, costUsd }) => spent(tokens, costUsd)),
    row('Runs a month', ({ monthlyRuns }) => monthlyRuns.toLocaleString('en')),
    row('Used a month', (totals) => spent(totals.monthlyTokens, totals.monthlyCostUsd)),
  ]
}
