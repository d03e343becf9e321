import type { Carryover, Progress, Run, Step, WatchSource } from '../schema'
import type { Transaction } from '../store/transact'
import { finishedCalls, KEEP_NOTE } from './report'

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
