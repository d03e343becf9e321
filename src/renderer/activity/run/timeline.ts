import { describeScope, MAX_ITEMS, stepOf } from '@core/harness/items'
import { formatUsage } from '@core/llm/usage'
import { isCommandTool } from '@core/policy/commands'
import type { RunView } from '@core/runs/report'
import type { Run, Step, ToolCallReport } from '@core/schema'
import { oneLine } from '@core/util/text'
import type { Status } from '../../ui/status'

export interface Entry {
  /** A step's key: `SCOPE`, `SCOPE/ROUND` or `SCOPE/ROUND/N`. */
  key: string
  title: string
  status: Status
  startedAt: number
  /** Null while it goes on, or when it never ended. */
  tookMs: number | null
  note?: string
  /** A command that is running, whose output the host has. */
  isLive?: boolean
  /** A model call that was answered, whose request can be rebuilt. */
  hasRequest?: boolean
  /** What opening it shows, by caption. */
  texts: Record<string, string | undefined>
}

interface Round {
  title: string
  entries: Entry[]
}

const SOURCES = {
  recorded: 'This result is from the original run.',
  live: 'The original run did not make this call, so it was read live.',
}

export const endOf = (entry: Entry): number => entry.startedAt + (entry.tookMs ?? 0)
const scopeOf = (entry: Entry): string => entry.key.split('/')[0] ?? ''
/** The step's own ending follows its items. */
const itemOf = (entry: Entry): number => Number(scopeOf(entry).split('#')[1] ?? MAX_ITEMS + 1)

function stepEntries(step: Step, { plan }: Run): Entry[] {
  const { key, startedAt } = step
  if (step.type === 'model') {
    const { model, usage, reasoning, text, toolCalls, flags } = step.reply
    const asked = toolCalls.map((call) => call.name).join(', ')
    const texts = {
      'What did not fit': step.corrects,
      Thinking: reasoning,
      Answer: text,
      'Asked for': asked,
    }
    const title = step.corrects ? 'Asked again' : model.model
    const note = formatUsage(usage)
    const status = flags ? 'flagged' : 'done'
    return [{ key, title, status, startedAt, tookMs: step.tookMs, note, texts, hasRequest: true }]
  }
  if (step.type === 'watch') {
    const texts =
      step.shown?.kind === 'text'
        ? { [step.shown.name]: step.shown.text }
        : { 'What it saw': step.text }
    return [{ key, title: 'Check', status: 'done', startedAt, tookMs: step.tookMs, texts }]
  }
  const isApproval = plan?.harness?.steps.some(
    ({ name, kind }) => name === key && kind === 'approval',
  )
  if (isApproval && step.type === 'stage' && step.state === 'done')
    return [{ key, title: 'Approved', status: 'done', startedAt, tookMs: null, texts: {} }]
  // Any other harness step that went well is told by its own calls.
  if (step.type === 'tool' || (step.state !== 'failed' && step.state !== 'skipped')) return []
  const end = { startedAt: startedAt + step.tookMs, tookMs: null }
  return [
    { key, title: step.item ?? key, status: step.state, ...end, texts: { Reason: step.output } },
  ]
}

function callEntry(call: ToolCallReport, startedAt: number): Entry {
  const { stepKey: key, name: title, status, tookMs, source } = call
  const note = source && SOURCES[source]
  const texts = { Arguments: JSON.stringify(call.arguments, null, 2), Result: call.result }
  if (!isCommandTool(title)) return { key, title, status, startedAt, tookMs, note, texts }
  const [Command, Input] = [call.arguments.command, call.arguments.input].map((text) =>
    String(text ?? ''),
  )
  return {
    ...{ key, status, startedAt, tookMs, note },
    title: oneLine(Command || title, 80),
    isLive: status === 'running',
    texts: { Command, Input, Result: call.result },
  }
}

function retryEntry({ at, stepKey, reason }: Run['retries'][number], count: number): Entry {
  const key = `${stepKey}/retry-${count}`
  return {
    key,
    title: 'Tried again',
    status: 'flagged',
    startedAt: at,
    tookMs: null,
    texts: { Reason: reason },
  }
}

/** The step that a run failed on has no row, since only what finishes is journaled. */
function failureEntry(run: Run, before: Entry[], startedAt: number): Entry[] {
  const isTold = before.some(({ status }) => status === 'failed' || status === 'unfinished')
  if (run.status !== 'failed' || isTold || run.startedAt === null) return []
  const retried = run.retries.at(-1)?.stepKey
  const key = retried && !before.some((entry) => entry.key === retried) ? retried : '@end'
  const tookMs = Math.max(0, (run.finishedAt ?? startedAt) - startedAt)
  return [
    {
      key,
      title: 'Stopped here',
      status: 'failed',
      startedAt,
      tookMs,
      texts: { Reason: run.error?.message },
    },
  ]
}

function titleOf(key: string, labels: Map<string, string | undefined>): string {
  const [scope = '', round] = key.split('/')
  if (labels.get(scope) !== undefined) return `${describeScope(scope)}: ${labels.get(scope)}`
  if (scope === '@watch') return 'Watch'
  if (scope === '@end') return 'End'
  if (scope === '@run') return 'Run'
  if (Number.isNaN(Number(round))) return scope === 'main' ? 'Tool list' : scope
  return `${scope === 'main' ? '' : `${scope} · `}Round ${Number(round) + 1}`
}

/** A run's steps as they began, by harness step and round. `streamed` is by step key. */
export function roundsOf(
  { run, steps, report }: RunView,
  streamed: Record<string, { text: string }>,
): Round[] {
  const known = [...steps.flatMap((step) => stepEntries(step, run)), ...run.retries.map(retryEntry)]
  const lastEnd = (): number => Math.max(run.startedAt ?? run.createdAt, ...known.map(endOf))
  const starts = new Map(steps.map((step) => [step.key, step.startedAt]))

  for (const call of report.toolCalls)
    known.push(callEntry(call, starts.get(call.stepKey) ?? lastEnd()))
  for (const [key, { text }] of Object.entries(run.status === 'running' ? streamed : {})) {
    const underWay = { title: 'Model', status: 'running', tookMs: null } as const
    if (!starts.has(key))
      known.push({ key, ...underWay, startedAt: lastEnd(), texts: { Answer: text } })
  }
  known.push(...failureEntry(run, known, lastEnd()))

  // Harness steps can run in parallel, and each still keeps its rounds together.
  known.sort((a, b) => a.startedAt - b.startedAt)
  // Items keep the order of their list, also where a later one was answered first.
  const scopes = [...new Set(known.map(scopeOf))]
  const firstOf = (step: string): number => scopes.findIndex((scope) => stepOf(scope) === step)
  const places = new Map(scopes.map((scope) => [scope, firstOf(stepOf(scope))]))
  const placeOf = (entry: Entry): number => places.get(scopeOf(entry)) ?? 0
  known.sort((a, b) => placeOf(a) - placeOf(b) || itemOf(a) - itemOf(b))

  const labels = new Map(
    steps.flatMap((step) => (step.type === 'stage' ? [[step.key, step.item]] : [])),
  )
  const rounds = new Map<string, Entry[]>()
  for (const entry of known) {
    const title = titleOf(entry.key, labels)
    rounds.set(title, [...(rounds.get(title) ?? []), entry])
  }
  return [...rounds].map(([title, entries]) => ({ title, entries }))
}
