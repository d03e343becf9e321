// Replays on the command line: of one run, and of a task's last runs for a comparison.
import { formatUsage } from '@core/llm/usage'
import {
  outcomeOf,
  sampleOf,
  summaryRows,
  totalsOf,
  warningsOn,
  type Outcome,
  type Totals,
} from '@core/review/compare'
import {
  changesOfDraft,
  describeEstimate,
  estimateReplays,
  queueReplay,
  type ReplayChanges,
} from '@core/review/replay'
import { describeVersion, type RunView } from '@core/runs/report'
import type { Task, Usage } from '@core/schema'
import { draftOfTask, draftProblems } from '@core/tasks/draft'
import { requireSkills } from '@core/tasks/skills'
import type { TaskSpec } from '@core/transfer/task-options'
import { InputError } from '@core/util/errors'
import { formatDate, formatDuration } from '@core/util/format'
import type { Cli, Result } from './action'
import { editedEntry, noteUnknownTools } from './edit-task'
import { readable } from './output/reply'
import { requireRun } from './output/run'
import { table } from './output/table'
import { inline, iso, note, paint } from './output/text'
import { runtimeOf, runToEnd } from './runner'

export async function showEstimate(
  cli: Cli,
  originals: RunView[],
  changes: ReplayChanges,
): Promise<Usage> {
  const estimate = await estimateReplays(runtimeOf(cli), originals, changes)
  note(describeEstimate(estimate, originals.length))
  return estimate
}

export const replay = async (
  cli: Cli,
  original: RunView,
  changes: ReplayChanges,
): Promise<Result> => runToEnd(cli, await queueReplay(cli, original, changes))

export async function compare(
  cli: Cli,
  task: Task,
  flags: TaskSpec,
  options: { last?: number; estimate?: boolean; unset?: string[] },
): Promise<Result> {
  const { store, clock } = cli
  const { unset = [] } = options
  const isEdited = Object.keys(flags).length + unset.length > 0
  const draft = isEdited ? (await editedEntry(cli, task, flags, unset)).draft : draftOfTask(task)
  const [problem] = draftProblems(draft, clock.now(), task)
  if (problem) throw problem
  if (flags.skill) await requireSkills(cli.hostFetch, draft.skills)
  await noteUnknownTools(cli, flags)
  const changes = await changesOfDraft(store, task, draft)
  const { originals, monthlyRuns } = await sampleOf(cli, task, draft, options.last)
  if (originals.length === 0)
    throw new InputError(`"${task.name}" has no run that can be replayed.`)
  const estimate = await showEstimate(cli, originals, changes)
  if (options.estimate) return { json: { estimate }, text: () => '' }

  const pairs: [Outcome, Outcome][] = []
  for (const original of originals) {
    const queued = await queueReplay(cli, original, changes)
    await runToEnd(cli, queued)
    const replayed = await requireRun(store, queued.id)
    if (replayed.run.status === 'cancelled') break
    pairs.push([outcomeOf(original, draft.checks), outcomeOf(replayed, draft.checks)])
  }
  const sides: [Totals, Totals] = [
    totalsOf(
      pairs.map(([old]) => old),
      monthlyRuns.old,
    ),
    totalsOf(
      pairs.map(([, edited]) => edited),
      monthlyRuns.edited,
    ),
  ]
  const summary = summaryRows(sides, !!draft.checks)
  const isStopped = pairs.length < originals.length
  return {
    json: {
      ...{ taskId: task.id, estimate, old: sides[0], new: sides[1] },
      runs: pairs.map(([old, edited]) => ({ old: outcomeJson(old), new: outcomeJson(edited) })),
    },
    failed: isStopped || sides[1].failed > 0,
    text: () =>
      [
        ...pairs.map((pair) => pairText(pair, clock.now())),
        table(['in all', 'old', 'new'], summary),
      ].join('\n\n'),
    after() {
      if (isStopped) note(`It was stopped after ${pairs.length} of ${originals.length} runs.`)
      if (isEdited)
        note('Nothing was saved. To use this version, give the same flags to `zod task edit`.')
    },
  }
}

function outcomeJson({ run, toolCalls, usage, modelMs, failedChecks }: Outcome): object {
  const { id, status, reply, flags, notes, example = false } = run
  return {
    ...{ id, status, dueAt: iso(run.dueAt), version: run.plan?.version ?? null, example, reply },
    ...{ error: run.error?.message ?? null, flags, notes, toolCalls, usage, modelMs, failedChecks },
  }
}

function pairText([old, edited]: [Outcome, Outcome], now: number): string {
  const about = [
    formatDate(old.run.dueAt, now),
    describeVersion(old.run),
    old.run.example && 'an example',
  ]
  const heading = paint('bold', `── ${about.filter(Boolean).join(' · ')}`)
  return [heading, sideText('Old', old), sideText('New', edited)].join('\n')
}

function sideText(side: string, outcome: Outcome): string {
  const { run, toolCalls, usage, modelMs, notes } = outcome
  const calls = toolCalls.map(({ name, source }) => name + (source === 'live' ? ' (live)' : ''))
  const facts = [run.status, calls.join(', '), formatUsage(usage), formatDuration(modelMs)]
  const answer = readable(run.error?.message ?? run.reply).trimEnd()
  return [
    paint('dim', inline(`${side} (${run.id}): ${facts.filter(Boolean).join(' · ')}`)),
    ...[...warningsOn(outcome), ...notes].map((text) => paint('yellow', `  ${inline(text)}`)),
    ...(answer ? [answer.replace(/^/gm, '  ')] : []),
  ].join('\n')
}
