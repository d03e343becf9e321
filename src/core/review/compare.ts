// A comparison puts a task's past runs beside their replays under an edit.
import { MONTH_MS, runsInMonth } from '../agent/forecast'
import { addUsage, NO_USAGE, tokensOf } from '../llm/usage'
import { failedChecks } from '../runs/checks'
import { whyNoReplay } from '../runs/recording'
import { isControlTool, readSteps, reportOf, type RunView } from '../runs/report'
import type { Checks, Run, Task, ToolCallReport, Usage } from '../schema'
import { queries } from '../store/queries'
import { list, type AppContext } from '../store/transact'
import { formatDuration, formatMoney, formatTokens, plural } from '../util/format'
import { DEFAULT_COMPARED } from '../util/limits'
import { modelCallsIn } from './request'

/** How far back it looks for runs that can be replayed. */
const RUNS_SEARCHED = 500

export interface Sample {
  /** The latest runs and every example, newest first. */
  originals: RunView[]
  /** How often the task calls a model in 30 days. */
  monthlyRuns: number
}

export async function sampleOf(
  { store, clock }: AppContext,
  task: Task,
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
  const from = Math.max(now - MONTH_MS, recent[RUNS_SEARCHED - 1]?.createdAt ?? 0)
  const paid = real.filter(({ createdAt, usage }) => createdAt >= from && tokensOf(usage) > 0)
  const measured = Math.round((paid.length * MONTH_MS) / Math.max(1, now - from))
  // How often a watch finds a change, or an event comes, only the past can tell.
  const scheduled = task.watch ? 0 : runsInMonth({ ...task, anchorAt: now }, now)
  return {
    originals: [...chosen.values()].sort((a, b) => b.run.createdAt - a.run.createdAt),
    monthlyRuns: scheduled || measured,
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
}

/** Both sides are held to the same `checks`, those of the edit. */
export function outcomeOf({ run, steps, report }: RunView, checks: Checks = {}): Outcome {
  const calls = modelCallsIn(steps)
  const hasAnswered = run.status === 'done' || run.status === 'quiet'
  return {
    run,
    toolCalls: report.toolCalls.filter(({ name }) => !isControlTool(name)),
    // A row that stands for several quiet runs has the usage of them all.
    usage: run.quietSince
      ? calls.reduce((sum, { reply }) => addUsage(sum, reply.usage), NO_USAGE)
      : run.usage,
    modelMs: calls.reduce((sum, { tookMs }) => sum + tookMs, 0),
    failedChecks: hasAnswered ? failedChecks(checks, run, steps) : [],
  }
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
    monthlyTokens: Math.round(tokens * monthlyRuns),
    monthlyCostUsd: costUsd === undefined ? undefined : costUsd * monthlyRuns,
  }
}

/** The summary as rows of a table: a label, then the old figure and the new. */
export function summaryRows(
  sides: [old: Totals, edited: Totals],
  { monthlyRuns, hasChecks }: { monthlyRuns: number; hasChecks: boolean },
): string[][] {
  const row = (label: string, show: (totals: Totals) => string): string[] => [
    label,
    ...sides.map(show),
  ]
  const share = (key: 'passed' | 'failed' | 'quiet') => (totals: Totals) =>
    `${totals[key]} of ${totals.runs}`
  const spent = (tokens: number, usd: number | undefined): string =>
    `${formatTokens(tokens)} tokens${usd === undefined ? '' : ` · ${formatMoney(usd)}`}`
  return [
    ...(hasChecks ? [row('Passed the checks', share('passed'))] : []),
    ...(sides.some(({ failed }) => failed) ? [row('Failed', share('failed'))] : []),
    row('Quiet', share('quiet')),
    row('Tool calls a run', ({ toolCalls }) => String(Number(toolCalls.toFixed(1)))),
    row('Model time a run', ({ modelMs }) => formatDuration(modelMs)),
    row('Used a run', ({ tokens, costUsd }) => spent(tokens, costUsd)),
    row(`A month, at ${plural(monthlyRuns, 'run')}`, (totals) =>
      spent(totals.monthlyTokens, totals.monthlyCostUsd),
    ),
  ]
}
