import { itemScope, stepOf } from '../harness/items'
import { addUsage, NO_USAGE } from '../llm/usage'
import { USER_COMMAND } from '../policy/commands'
import type {
  HarnessStep,
  HarnessStepReport,
  ModelReply,
  Run,
  RunFlag,
  RunReport,
  StageStep,
  Step,
  ToolCall,
  ToolCallReport,
  ToolStep,
} from '../schema'
import { changeContinuedBy, type FileChange } from '../schema/file-change'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { list, read } from '../store/transact'
import { clip } from '../util/text'

// A message keeps its report for good, so the whole of a long result stays in the journal only.
const MAX_RESULT_LENGTH = 20_000
const MAX_ITEM_LENGTH = 500

/** Tools that control the run itself. They do not count as work. */
export const END_RUN = 'end_run'
export const KEEP_NOTE = 'keep_note'
export const isControlTool = (name: string): boolean => name === END_RUN || name === KEEP_NOTE

export const CANCEL_TASK = 'cancel_task'
export const READ_RUN = 'read_run'

export const kindOf = ({ replay, rehearsal }: Run): string =>
  replay ? 'Replay' : rehearsal ? 'Rehearsal' : 'Run'

/** `Version 3`, or `Version 3, harness version 2`. Empty for a chat, an unsaved edit or an older run. */
export function describeVersion({ plan }: Run): string {
  if (plan?.version === undefined) return ''
  const harness = plan.harness ? `, harness version ${plan.harness.version ?? 1}` : ''
  return `Version ${plan.version}${harness}`
}

/** A run with its journal and their report. */
export interface RunView {
  run: Run
  steps: Step[]
  report: RunReport
}

export async function readRun(store: Store, runId: string): Promise<RunView | undefined> {
  const [run, steps] = await Promise.all([read(store, 'runs', runId), readSteps(store, runId)])
  return run && { run, steps, report: reportOf(run, steps) }
}

export async function readSteps(store: Store, runId: string): Promise<Step[]> {
  return inOrder(await list(store, queries.stepsOf(runId)))
}

export function reportOf(run: Run, journal: Step[]): RunReport {
  const steps = inOrder(journal)
  const replies = repliesIn(steps)
  const harness = run.plan?.harness
  const changedFiles = changedFilesIn(steps)
  return {
    runId: run.id,
    status: run.status,
    reasoning: replies
      .map((reply) => reply.reasoning.trim())
      .filter(Boolean)
      .join('\n\n'),
    toolCalls: toolCallsIn(run, steps),
    harness: harness
      ? { name: harness.name, steps: harness.steps.map((step) => stageReport(run, step, steps)) }
      : null,
    model: replies.at(-1)?.model ?? null,
    demo: replies.some((reply) => reply.demo),
    usage: run.usage,
    error: run.error,
    flags: run.flags,
    notes: run.notes,
    ...(changedFiles.length > 0 && { changedFiles }),
  }
}

function changedFilesIn(steps: Step[]): FileChange[] {
  const changes: FileChange[] = []
  for (const step of steps) {
    const changed = step.type === 'tool' && step.state === 'finished' && step.result.changed
    if (changed && !changeContinuedBy(changes, changed)) changes.push(changed)
  }
  return changes
}

/** The reply is what a command wrote, or JSON, so it is plain text with no Markdown and no cards. */
export function isCommandOutput({ harness, toolCalls, model }: RunReport): boolean {
  if (!harness) return model === null && toolCalls[0]?.name === USER_COMMAND
  const final = harness.steps.findLast(
    ({ kind, status }) => kind !== 'approval' && status === 'done',
  )
  return final?.kind === 'command' || !!final?.isJson
}

export const FLAG_MESSAGES: Record<RunFlag, string> = {
  'tools-failed': 'Every tool call failed, so the answer may not be reliable.',
  'round-limit': 'It used all of its tool rounds, so the work may be unfinished.',
  'repeated-call': 'It kept making the same calls with the same results, so Zod stopped it.',
  'step-failed': 'A step failed, and the harness went on without it.',
  'tools-dropped': 'The model did not get all of its tools, so the work may not be done.',
  'input-cut': 'The model did not get all of its input, so the answer may miss something.',
  'answer-cut': 'The answer is incomplete.',
  'call-not-run': 'The model wrote a tool call as text, and it was not run.',
  'over-budget': 'It used more than a budget allows.',
  'task-turned-off': 'It turned a task off, although it had nothing to report.',
  'check-failed': "It did not pass the task's checks.",
}

export function flagsOf(steps: Step[]): RunFlag[] {
  const calls = finishedCalls(steps)
  const made = calls.flatMap(({ call, result }) => (result.status === 'ok' ? call : []))
  const results = calls
    .filter(({ call }) => !isControlTool(call.name))
    .map(({ result }) => result.status)
  const raised = {
    'tools-failed': results.length > 0 && results.every((status) => status === 'error'),
    'step-failed': steps.some((step) => step.type === 'stage' && step.state === 'failed'),
    'task-turned-off':
      made.some(({ name }) => name === CANCEL_TASK) &&
      made.some((call) => call.name === END_RUN && call.arguments.outcome === 'quiet'),
  }
  const ofSteps = (Object.keys(raised) as (keyof typeof raised)[]).filter((flag) => raised[flag])
  return [...ofSteps, ...new Set(repliesIn(steps).flatMap(({ flags = [] }) => flags))]
}

export function finishedCalls(steps: Step[]): Extract<ToolStep, { state: 'finished' }>[] {
  return inOrder(steps).flatMap((step) =>
    step.type === 'tool' && step.state === 'finished' ? [step] : [],
  )
}

export function repliesIn(steps: Step[]): ModelReply[] {
  return steps.flatMap((step) => (step.type === 'model' ? [step.reply] : []))
}

const byKey = new Intl.Collator('en', { numeric: true })

/** Sorts scopes by their start. Within a scope the keys give the order, whatever the clock did. */
function inOrder(steps: Step[]): Step[] {
  const began = new Map<string, number>()
  for (const { scope, startedAt } of steps)
    began.set(scope, Math.min(began.get(scope) ?? Infinity, startedAt))
  const beganAt = (step: Step): number => began.get(step.scope) ?? 0
  return steps.toSorted((a, b) => beganAt(a) - beganAt(b) || byKey.compare(a.key, b.key))
}

function toolCallsIn(run: Run, steps: Step[]): ToolCallReport[] {
  const journaled = new Map(steps.map((step) => [step.key, step]))
  const calls = new Map<string, ToolCall>()
  for (const step of steps) {
    if (step.type === 'tool') calls.set(step.key, step.call)
    // A call that only reads has no row until it has finished.
    if (step.type === 'model')
      step.reply.toolCalls.forEach((call, n) => calls.set(`${step.key}/${n}`, call))
  }
  return [...calls].map(([stepKey, call]) => {
    const row = journaled.get(stepKey)
    const step = row?.type === 'tool' ? row : undefined
    const base = { stepKey, name: step?.label ?? call.name, arguments: call.arguments }
    if (step?.state !== 'finished')
      return { ...base, status: pending(run), result: '', tookMs: null }
    const { result, tookMs } = step
    const { status, text, source } = result
    return {
      ...base,
      status,
      result: clip(text, MAX_RESULT_LENGTH),
      tookMs,
      ...(source && { source }),
    }
  })
}

function pending({ status }: Run): 'running' | 'waiting' | 'unfinished' {
  if (status === 'waiting') return 'waiting'
  return status === 'running' || status === 'queued' ? 'running' : 'unfinished'
}

function stageReport(run: Run, step: HarnessStep, journal: Step[]): HarnessStepReport {
  const { name, kind } = step
  const steps = journal.filter(({ scope }) => stepOf(scope) === name)
  const stages = new Map(steps.flatMap((row) => (row.type === 'stage' ? [[row.key, row]] : [])))
  const stage = stages.get(name)
  const count = stage?.itemCount
  const itemAt = (_: unknown, index: number): Required<HarnessStepReport>['items'][number] => {
    const item = stages.get(itemScope(name, index))
    const { status, output } = stateOf(run, item)
    return { label: item?.item ?? '', status, output: clip(output, MAX_ITEM_LENGTH) }
  }
  return {
    ...{ name, kind, ...stateOf(run, stage) },
    usage: repliesIn(steps).reduce((total, reply) => addUsage(total, reply.usage), NO_USAGE),
    toolCalls: toolCallsIn(run, steps),
    ...(step.kind !== 'approval' && step.output && { isJson: true }),
    ...(count !== undefined && { items: Array.from({ length: count }, itemAt) }),
  }
}

function stateOf(
  run: Run,
  stage: StageStep | undefined,
): Pick<HarnessStepReport, 'status' | 'output' | 'tookMs'> {
  if (!stage) return { status: 'pending', output: '', tookMs: null }
  if ('output' in stage) return { status: stage.state, output: stage.output, tookMs: stage.tookMs }
  const status = pending(run)
  if (status !== 'unfinished') return { status, output: '', tookMs: null }
  const output = run.error?.message ?? ''
  return { status: run.status === 'failed' ? 'failed' : 'skipped', output, tookMs: null }
}

/** "6 of 10", and how many of those failed. Undefined for a step with no list. */
export function itemProgress({ items }: Pick<HarnessStepReport, 'items'>): string | undefined {
  if (!items) return undefined
  const count = (wanted: string): number => items.filter(({ status }) => status === wanted).length
  const failed = count('failed')
  if (items.length === 0) return 'No items'
  return `${count('done')} of ${items.length}${failed > 0 ? `, ${failed} failed` : ''}`
}
