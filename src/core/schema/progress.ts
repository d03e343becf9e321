import * as z from 'zod/mini'
import { id, instant, listOf, orNull } from './common'
import { RunStatusSchema } from './run'

const ended = { runId: z.string(), status: RunStatusSchema, at: instant }

/** The runners' state for a task, under the task's id. */
export const ProgressSchema = z.object({
  id,
  /** The cursor: the next due time. Null when there is none. */
  nextDueAt: orNull(instant),
  /** When the cursor was set. If this lies in the future, the clock has moved back. */
  cursorSetAt: z._default(instant, 0),
  /** Unfinished runs, oldest first. One runs at a time. */
  open: listOf(z.object({ runId: z.string(), status: RunStatusSchema })),
  /** The schedule has no more due times, or a watch has reported. */
  finished: z._default(z.boolean(), false),
  failuresInARow: z._default(z.number(), 0),
  pausedByFailures: z._default(z.boolean(), false),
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
  lastRun: orNull(z.object({ ...ended, preview: z.string() })),
  /** When a run last ended as `done` or `quiet`. */
  lastHealthyAt: z.optional(instant),
  lastSuccess: orNull(z.object({ runId: z.string(), at: instant })),
})
export type Progress = z.infer<typeof ProgressSchema>

/** What a task carries from run to run. It is apart from `Progress` because it can be large. */
export const CarryoverSchema = z.object({
  id,
  result: z.optional(z.string()),
  note: z.optional(z.string()),
  /** The watched text as it was when last reported. */
  watched: z.optional(z.string()),
  /** Where that text came from, as `sourceKey` gives it. */
  watchedSource: z.optional(z.string()),
})
export type Carryover = z.infer<typeof CarryoverSchema>
