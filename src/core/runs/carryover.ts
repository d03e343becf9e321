import {
  isOpen,
  type Carryover,
  type Progress,
  type Run,
  type RunStatus,
  type Step,
  type WatchSource,
} from '../schema'
import type { Transaction } from '../store/transact'
import { finishedCalls, KEEP_NOTE } from './report'

export const WATCH_STEP = '@watch'

/** The same for equal sources, however their fields are ordered or left blank. */
const sourceKey = (source: WatchSource): string =>
  JSON.stringify(
    Object.entries(source)
      .filter(([, value]) => value)
      .sort(),
  )

/** The text that was last reported, unless the task has been pointed at something else since. */
export function lastWatched(
  carryover: Carryover | undefined,
  source: WatchSource,
): string | undefined {
  const moved =
    carryover?.watchedSource !== undefined && carryover.watchedSource !== sourceKey(source)
  return moved ? undefined : carryover?.watched
}

/**
 * Keeps a run's result, note and watched text for the next. Only a run that succeeded does, so what
 * a failed one saw is offered again. Returns whether the run reported on what it watches.
 */
export async function carryOver(
  tx: Transaction,
  run: Run,
  steps: Step[],
  progress: Progress,
): Promise<boolean> {
  if (run.status !== 'done' && run.status !== 'quiet') return false
  const before = await tx.get('carryover', progress.id)
  const source = run.plan?.watch?.source
  const watched = steps.find((step) => step.type === 'watch')?.text
  // While this run waited, or before it was retried, another may have reported something newer.
  const overtaken = (progress.lastSuccess?.runId ?? null) !== run.previousRunId
  const seen = source && watched !== undefined && !overtaken
  const note = finishedCalls(steps).findLast(
    ({ call, result }) => call.name === KEEP_NOTE && result.status === 'ok',
  )
  if (run.status === 'done' || seen || note)
    tx.put('carryover', {
      ...before,
      id: progress.id,
      ...(run.status === 'done' && { result: run.reply }),
      ...(seen && { watched, watchedSource: sourceKey(source) }),
      ...(note && { note: String(note.call.arguments.note) }),
    })
  if (!seen || run.status !== 'done' || run.flags.length > 0) return false
  // A first check has no change to report, unless the model was free to stay quiet and did not.
  return lastWatched(before, source) !== undefined || run.plan?.onlyIfNews === true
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
    if (step && step.type === 'watch' && step.shown) tx.put('steps', { ...step, text: undefined })
  }
}
