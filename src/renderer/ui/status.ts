import type { HarnessStepReport, RunStatus, ToolCallReport } from '@core/schema'
import {
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDotDashed,
  CircleExclamationPoint,
  CircleMinus,
  CirclePause,
  CircleQuestionMark,
  CircleSlash,
  CircleStop,
  CircleX,
  LoaderCircle,
} from '@lucide/vue'
import type { Component } from 'vue'

export type Status =
  RunStatus | HarnessStepReport['status'] | ToolCallReport['status'] | 'idle' | 'paused' | 'flagged'

/** Each status has a shape, a word and a colour, so that it never depends on one of them. */
export const STATUSES: Record<Status, { icon: Component; word: string; colour: string }> = {
  idle: { icon: Circle, word: 'Idle', colour: 'text-muted' },
  paused: { icon: CirclePause, word: 'Paused', colour: 'text-muted' },
  pending: { icon: CircleDashed, word: 'Pending', colour: 'text-muted' },
  queued: { icon: CircleDashed, word: 'Queued', colour: 'text-muted' },
  running: { icon: LoaderCircle, word: 'Running', colour: 'text-primary' },
  waiting: { icon: CircleQuestionMark, word: 'Waiting', colour: 'text-warning' },
  done: { icon: CircleCheck, word: 'Done', colour: 'text-success' },
  ok: { icon: CircleCheck, word: 'Done', colour: 'text-success' },
  flagged: { icon: CircleExclamationPoint, word: 'Flagged', colour: 'text-warning' },
  quiet: { icon: CircleMinus, word: 'Quiet', colour: 'text-muted' },
  failed: { icon: CircleX, word: 'Failed', colour: 'text-error' },
  error: { icon: CircleX, word: 'Failed', colour: 'text-error' },
  cancelled: { icon: CircleStop, word: 'Cancelled', colour: 'text-muted' },
  unfinished: { icon: CircleStop, word: 'Unfinished', colour: 'text-muted' },
  skipped: { icon: CircleSlash, word: 'Skipped', colour: 'text-muted' },
  rejected: { icon: CircleSlash, word: 'Rejected', colour: 'text-warning' },
  simulated: { icon: CircleDotDashed, word: 'Simulated', colour: 'text-info' },
}
