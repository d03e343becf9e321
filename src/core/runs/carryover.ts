import { RUN_COMMAND, USER_COMMAND } from '../policy/commands'
import {
  hasLimit,
  isOpen,
  type Baseline,
  type Carryover,
  type OwnAction,
  type Progress,
  type Run,
  type RunFlag,
  type RunStatus,
  type Step,
  type Task,
  type WatchSource,
} from '../schema'
import type { Transaction } from '../store/transact'
import { sameValue } from '../util/json'
import { clip } from '../util/text'
import { finishedCalls, KEEP_NOTE } from './report'

export const WATCH_STEP = '@watch'

/** A change is offered to this many runs in a row that end with problems. Then it waits. */
const MAX_UNFINISHED_RUNS = 3
/** Every other flag means that some of the work may not have been done. */
const FINISHED_DESPITE: RunFlag[] = ['over-budget', 'task-turned-off', 'check-failed']
const MAX_POINTS = 200
const MAX_ACTION_LENGTH = 1_000

type WatchStep = Extract<Step, { type: 'watch' }>

/** The same for equal sources, however their fields are ordered or left blank. */
const sourceKey = (source: WatchSource): string =>
  JSON.stringify(
    Object.entries(source)
      .filter(([, value]) => value || value === 0)
      .sort(),
  )

/** A number keeps its history when its limits are changed. */
const numbersKey = (source: WatchSource): string =>
  sourceKey({ ...source, below: undefined, above: undefined })

/** What was last reported, unless the task has been pointed at something else since. */
export function lastReported(
  carryover: Carryover | undefined,
  source: WatchSource,
): Baseline | undefined {
  const { watched, watchedSource = sourceKey(source), watchedActions } = carryover ?? {}
  if (watched === undefined || watchedSource !== sourceKey(source)) return undefined
  return { snapshot: watched, actions: watchedActions }
}

export const unfinishedChange = (
  carryover: Carryover | undefined,
  source: WatchSource,
): Carryover['unfinished'] =>
  carryover?.unfinished?.source === sourceKey(source) ? carryover.unfinished : undefined

/** Whether a change has been tried too often, and the task has not been edited since. */
export function isHeld(carryover: Carryover | undefined, { watch, updatedAt }: Task): boolean {
  const unfinished = watch && unfinishedChange(carryover, watch.source)
  return !!unfinished && unfinished.runs >= MAX_UNFINISHED_RUNS && updatedAt <= unfinished.at
}

const AGAIN_MESSAGE = 'The watch will offer this change again at its next check.'
export const HELD_MESSAGE =
  'Its runs could not finish this change, so the watch has stopped offering it. It is kept, and is tried again when you run or edit the task, or with the next change.'

/** The watched number each time that it changed, oldest first. */
export const watchedNumbers = (
  carryover: Carryover | undefined,
  source: WatchSource,
): [at: number, value: number][] =>
  carryover?.numbers?.source === numbersKey(source) ? carryover.numbers.points : []

const isClean = ({ flags }: Run): boolean => flags.every((flag) => FINISHED_DESPITE.includes(flag))

const checkOf = (steps: Step[]): WatchStep | undefined =>
  steps.find((step) => step.type === 'watch')

/** Has a run that ends with problems say what becomes of the change that it was given. */
export async function noteUnfinished(tx: Transaction, run: Run, steps: Step[]): Promise<Run> {
  const source = run.plan?.watch?.source
  if (!source || run.taskId === null || !checkOf(steps)) return run
  // A run that was told to keep going has ended once before.
  const notes = run.notes.filter((note) => note !== HELD_MESSAGE && note !== AGAIN_MESSAGE)
  if (isClean(run)) return { ...run, notes }
  const runs = unfinishedChange(await tx.get('carryover', run.taskId), source)?.runs ?? 0
  const fate = runs + 1 >= MAX_UNFINISHED_RUNS ? HELD_MESSAGE : AGAIN_MESSAGE
  return { ...run, notes: [...notes, fate] }
}

/**
 * Keeps a run's result, note and snapshot for the next. A snapshot counts as reported only after a
 * clean finish, so any other run's change is offered again. Returns whether it reported a change.
 */
export async function carryOver(
  tx: Transaction,
  run: Run,
  steps: Step[],
  progress: Progress,
): Promise<boolean> {
  if (run.status !== 'done' && run.status !== 'quiet') return false
  const before = (await tx.get('carryover', progress.id)) ?? { id: progress.id }
  const source = run.plan?.watch?.source
  // While this run waited, or before it was retried, another may have reported something newer.
  const overtaken = ![run.previousRunId, run.id].includes(progress.lastSuccess?.runId ?? null)
  const check = overtaken ? undefined : checkOf(steps)
  const note = finishedCalls(steps).findLast(
    ({ call, result }) => call.name === KEEP_NOTE && result.status === 'ok',
  )
  const after = {
    ...before,
    ...(run.status === 'done' && { result: run.reply }),
    ...(source && check && afterCheck(before, source, check, run, steps)),
    ...(source && check && withNumber(before, source, check)),
    ...(note && { note: String(note.call.arguments.note) }),
  }
  if (!sameValue(after, before)) tx.put('carryover', after)
  const isInDoubt = run.flags.some((flag) => flag !== 'check-failed')
  if (!source || !check || run.status !== 'done' || isInDoubt) return false
  // A first check has no change to report, unless the model or a limit could have kept it quiet.
  return !!lastReported(before, source) || run.plan?.onlyIfNews === true || hasLimit(source)
}

function afterCheck(
  before: Carryover,
  source: WatchSource,
  check: WatchStep,
  run: Run,
  steps: Step[],
): Partial<Carryover> {
  if (check.quiet === 'held') return {}
  const unfinished = unfinishedChange(before, source)
  const snapshot = check.text ?? (unfinished?.runId === run.id ? unfinished.snapshot : undefined)
  if (snapshot === undefined) return check.quiet ? { unfinished: undefined } : {}
  const actions = source.kind === 'path' ? ownActions(steps, check) : undefined
  const key = sourceKey(source)
  if (isClean(run))
    return { watched: snapshot, watchedSource: key, watchedActions: actions, unfinished: undefined }
  const runs = (unfinished?.runs ?? 0) + 1
  return {
    unfinished: { snapshot, actions, source: key, runId: run.id, runs, at: run.finishedAt ?? 0 },
  }
}

function withNumber(
  before: Carryover,
  source: WatchSource,
  { number, startedAt }: WatchStep,
): Partial<Carryover> {
  const points = watchedNumbers(before, source)
  if (number === undefined || number === points.at(-1)?.[1]) return {}
  // Points from the future were made before the clock was set back.
  const earlier = points.filter(([at]) => at <= startedAt).slice(1 - MAX_POINTS)
  return { numbers: { source: numbersKey(source), points: [...earlier, [startedAt, number]] } }
}

function ownActions(steps: Step[], { maybeOwn }: WatchStep): OwnAction[] | undefined {
  const actions = finishedCalls(steps).flatMap((step): OwnAction | [] => {
    const { call, label, result, acted, startedAt: from, tookMs } = step
    const time = { from, to: from + tookMs }
    if (result.changed)
      return { ...time, text: [result.changed.path, result.changed.from].join('\n') }
    if (!acted) return []
    if (call.name === RUN_COMMAND || call.name === USER_COMMAND) {
      const text = clip(String(call.arguments.command), MAX_ACTION_LENGTH)
      return { ...time, text, unnamed: maybeOwn ? 'add' : 'change' }
    }
    // An MCP tool may have written the files that it was given.
    const paths = Object.values(call.arguments).filter(
      (value) => typeof value === 'string' && /^.{1,500}$/.test(value),
    )
    return label.includes('/') ? { ...time, text: paths.join('\n') } : []
  })
  return actions.length > 0 ? actions : undefined
}

/**
 * An ended run keeps the change that its watch showed, but not the whole text that it saw. Only the
 * task's latest run keeps that if it failed, so that a retry can still carry it over.
 */
export async function dropSnapshots(
  tx: Transaction,
  run: Run,
  lastRun?: Progress['lastRun'],
): Promise<void> {
  if (!run.plan?.watch) return
  const keepsSnapshot = (status: RunStatus): boolean =>
    status === 'failed' || status === 'cancelled'
  const earlier =
    lastRun &&
    lastRun.runId !== run.id &&
    keepsSnapshot(lastRun.status) &&
    (await tx.get('runs', lastRun.runId))
  const ids = [
    (run.rehearsal || !keepsSnapshot(run.status)) && run.id,
    earlier && !isOpen(earlier.status) && earlier.id,
  ]
  for (const id of ids) {
    const step = id && (await tx.get('steps', `${id}/${WATCH_STEP}`))
    if (step && step.type === 'watch' && step.shown && step.text)
      tx.put('steps', { ...step, text: undefined })
  }
}
