import * as z from 'zod/mini'
import { id, instant, listOf, orNull } from './common'
import { RunSchema, RunStatusSchema } from './run'
import { TimerSchema } from './tool'
import { watchCarryoverShape } from './watch'

const ended = { runId: z.string(), status: RunStatusSchema, at: instant }

/** A stretch of time without a success, for a task that has `alertAfterMs`. */
const SilenceSchema = z.object({
  afterMs: z.number(),
  since: instant,
  /** `lastHealthyAt` when this was written. Once that differs, a new silence has begun. */
  healthyAt: z.optional(instant),
  alerted: z.optional(z.boolean()),
  /** The alert waits until then for a run that is in progress. */
  graceUntil: z.optional(instant),
  /** What `since` was before the clock was set back. */
  formerSince: z.optional(instant),
})
export type Silence = z.infer<typeof SilenceSchema>

/** The runners' state for a task, under the task's id. */
export const ProgressSchema = z.object({
  id,
  /** The cursor: the next due time. Null when there is none. */
  nextDueAt: orNull(instant),
  /** When the cursor was set. If this lies in the future, the clock has moved back. */
  cursorSetAt: z._default(instant, 0),
  /** When the schedule ran out. If this lies in the future, it may have due times again. */
  usedUpAt: z.optional(instant),
  /** When missed due times were last dealt with. */
  caughtUpAt: z.optional(instant),
  /** How far the cursor had come when the clock was set back. */
  reachedAt: z.optional(instant),
  /** Unfinished runs, oldest first. One runs at a time. */
  open: listOf(z.object({ runId: z.string(), status: RunStatusSchema })),
  /** The schedule has no more due times, or a watch has reported. */
  finished: z._default(z.boolean(), false),
  failuresInARow: z._default(z.number(), 0),
  pausedByFailures: z._default(z.boolean(), false),
  /** Why the listener for the task's events does not work. */
  trouble: z.optional(z.string()),
  keptSessionId: orNull(z.string()),
  /** The latest runs that ended, newest last. */
  recent: listOf(
    z.object({
      ...ended,
      flagged: z.optional(z.boolean()),
      /** For quiet runs that changed nothing, which share one row: the due times that it covers. */
      span: z.optional(z.object({ from: instant, to: instant })),
    }),
  ),
  lastRun: orNull(z.object({ ...ended, endedAt: z.optional(instant), preview: z.string() })),
  /** When a run last ended as `done` or `quiet`. */
  lastHealthyAt: z.optional(instant),
  lastSuccess: orNull(z.object({ runId: z.string(), at: instant })),
  silence: z.optional(SilenceSchema),
  /** An alert of silence for the task's webhook, as earlier releases queued it. */
  alertPost: z.optional(
    z.object({ at: instant, text: z.string(), webhook: RunSchema.shape.webhook }),
  ),
})
export type Progress = z.infer<typeof ProgressSchema>

/** The silence that is going on. Undefined if the task wants no alert, or has done all its work. */
export function silenceOf(progress: Progress): Silence | undefined {
  const { silence, lastHealthyAt: healthyAt, finished, lastRun } = progress
  const endedWell = lastRun?.status === 'done' || lastRun?.status === 'quiet'
  if (!silence || (finished && endedWell)) return undefined
  if (healthyAt === undefined || healthyAt === silence.healthyAt) return silence
  return { afterMs: silence.afterMs, since: healthyAt, healthyAt }
}

export const hasActiveRun = ({ open }: Progress): boolean =>
  open.some(({ status }) => status !== 'waiting')

/** When to alert the user of the silence that is going on, unless that has been done. */
export function silenceDueAt(progress: Progress): number | undefined {
  const silence = silenceOf(progress)
  if (!silence || silence.alerted) return undefined
  const { since, afterMs, graceUntil = 0 } = silence
  return Math.max(since + afterMs, hasActiveRun(progress) ? graceUntil : 0)
}

/** What a task carries from run to run. It is apart from `Progress` because it can be large. */
export const CarryoverSchema = z.object({
  id,
  result: z.optional(z.string()),
  note: z.optional(z.string()),
  ...watchCarryoverShape,
  /** Only in the row `former-timers`: timers as they were before a jump of the clock rang or moved them. */
  formerTimers: z.optional(z.array(z.object({ timer: TimerSchema, changedAt: instant }))),
})
export type Carryover = z.infer<typeof CarryoverSchema>
