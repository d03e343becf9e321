import type { Observation, WatchHistory } from '../api/watch'
import { ModelError } from '../llm/port'
import {
  describePermission,
  exceptPermissions,
  hostAccess,
  watchAccess,
  withoutTwins,
} from '../policy/access'
import { isHeld, lastReported, unfinishedChange, WATCH_STEP } from '../runs/carryover'
import { permissionsOf, RunFailure, type RunContext } from '../runs/context'
import { hostUnreachable, withRetries } from '../runs/retry'
import type { Attachment, Carryover, WatchSource } from '../schema'
import { read } from '../store/transact'
import { causeIn } from '../util/text'
import { textFile } from './prompt'

const AS_IT_IS = 'What is watched, as it is now'
const CHANGED = 'What changed (- before, + now)'
const OFFERED_AGAIN =
  '[An earlier run was given some or all of this, and did not finish. Check what it has done, and do only the rest.]'
const HELD = 'The only change is one that its runs could not finish. Run the task to try it again.'

/** What to show the model, or null when there is nothing to report. */
export async function checkWatch(
  ctx: RunContext,
  source: WatchSource,
  carryover: Carryover | undefined,
): Promise<Attachment | null> {
  const saved = ctx.journal.get(WATCH_STEP)
  if (saved?.type === 'watch') {
    for (const note of saved.notes ?? []) ctx.notes.add(note)
    return saved.quiet ? null : (saved.shown ?? textFile(AS_IT_IS, saved.text ?? ''))
  }

  const startedAt = ctx.clock.now()
  const history = await historyOf(ctx, source, carryover)
  let seen = await withRetries(ctx, WATCH_STEP, () => observe(ctx, source, history))
  // A rehearsal always has something to show the model.
  if (ctx.run.rehearsal && isQuiet(seen)) {
    const asItIs = await withRetries(ctx, WATCH_STEP, () => observe(ctx, source, {}))
    seen = { ...asItIs, text: `${asItIs.text}\n\n${asItIs.summary}`, outcome: 'first' }
  }
  const { outcome, snapshot, number, maybeOwn, summary = '' } = seen
  // A note that comes with every check would give each quiet one a row of its own.
  const isRoutine = snapshot === undefined || (number !== undefined && history.reported)
  const notes = isQuiet(seen) && isRoutine ? undefined : seen.notes
  for (const note of notes ?? []) ctx.notes.add(note)
  const step = {
    ...({ key: WATCH_STEP, scope: WATCH_STEP, round: 0, type: 'watch' } as const),
    ...{ text: snapshot, number, maybeOwn, notes, startedAt },
    tookMs: Math.max(0, ctx.clock.now() - startedAt),
  }
  if (outcome === 'same' || outcome === 'held') {
    const shown = textFile('What it saw', `${summary} ${outcome === 'held' ? HELD : 'No news.'}`)
    ctx.journal.saveWithEnding(async () => ({ ...step, shown, quiet: outcome }))
    return null
  }
  const again = unfinishedChange(carryover, source) ? `\n\n${OFFERED_AGAIN}` : ''
  const shown = textFile(outcome === 'first' ? AS_IT_IS : CHANGED, seen.text + again)
  await ctx.journal.save({ ...step, shown })
  return shown
}

const isQuiet = ({ outcome }: Observation): boolean => outcome === 'same' || outcome === 'held'

async function historyOf(
  { store, run }: RunContext,
  source: WatchSource,
  carryover: Carryover | undefined,
): Promise<WatchHistory> {
  const id = run.taskId ?? ''
  const progress = await read(store, 'progress', id)
  const unfinished = unfinishedChange(carryover, source)
  const task = unfinished && run.trigger !== 'manual' ? await read(store, 'tasks', id) : undefined
  return {
    reported: lastReported(carryover, source),
    held: task && isHeld(carryover, task) ? unfinished : undefined,
    checkedAt: progress?.lastHealthyAt,
    reportedAt: progress?.lastSuccess?.at,
  }
}

async function observe(
  ctx: RunContext,
  source: WatchSource,
  history: WatchHistory,
): Promise<Observation> {
  const permissions = await permissionsOf(ctx)
  const [declined] = exceptPermissions(withoutTwins(watchAccess(source)), permissions)
  if (declined) {
    const what = describePermission(declined.id)
    throw new RunFailure(
      `The watch may not ${what}. Allow that on the task's page, or with \`zod task grant\`.`,
    )
  }
  const result = await ctx.hostTools
    .observe(
      source,
      { ...hostAccess(permissions), timeZone: ctx.plan.timeZone },
      ctx.signal,
      history,
    )
    .catch(hostUnreachable)
  ctx.signal.throwIfAborted()
  if (result.status === 'ok') return result
  const message = `The watch could not check its source: ${causeIn(result.text)}`
  throw result.fault ? new ModelError(result.fault, message) : new RunFailure(message)
}
