import type { JsonObject } from '../util/json'
import type { Budget, Effort, ModelRef } from './provider'
import type { RunStatus } from './run'
import type { Timing } from './schedule'
import type { Grant } from './tool'

export type Delivery = { kind: 'new' } | { kind: 'kept' } | { kind: 'existing'; sessionId: string }

export type WatchSource =
  | { kind: 'url'; url: string; selector?: string }
  | { kind: 'path'; path: string }
  | { kind: 'tool'; tool: string; arguments: JsonObject }

export type WebhookFormat = 'json' | 'slack' | 'discord' | 'ntfy'

/** What the user wrote. Runners never change it. */
export interface Task extends Timing {
  id: string
  name: string
  prompt: string
  enabled: boolean
  /** Sites named in a prompt are trusted only when the user wrote it. */
  author: 'user' | 'agent'
  harnessId: string | null
  delivery: Delivery
  model: ModelRef | null
  /** Absent follows the model's own setting. */
  effort?: Effort
  catchUp: 'latest' | 'skip' | 'all'
  overlap: 'skip' | 'queue'
  deadlineMs: number
  notify: 'always' | 'failures' | 'never'
  /** The model may end a run as `quiet`. */
  onlyIfNews: boolean
  /** Null offers every tool. MCP tools are named `SERVER/TOOL`. */
  tools: string[] | null
  grants: Grant[]
  /** When not empty, narrows the host's allowed folders to these. */
  folders: string[]
  runBudget: Budget
  dailyBudget: Budget
  watch: { source: WatchSource; stopAfterReport: boolean } | null
  /** Its URL is a secret, which the host keeps under the task's id. */
  webhook: { format: WebhookFormat } | null
  createdAt: number
  updatedAt: number
}

/** What runners know of a task, under the task's id. */
export interface Progress {
  id: string
  /** The cursor. Null when nothing is coming. */
  nextDueAt: number | null
  /** When the cursor was set. A later clock reading before this means the clock moved back. */
  cursorSetAt: number
  /** Unfinished runs, oldest first. One runs at a time. */
  open: { runId: string; status: RunStatus }[]
  /** The schedule has no more due times, or a watch has reported. */
  finished: boolean
  failuresInARow: number
  pausedByFailures: boolean
  keptSessionId: string | null
  /** The latest runs that ended, newest last. */
  recent: { runId: string; status: RunStatus; at: number; flagged?: boolean }[]
  lastRun: { runId: string; status: RunStatus; at: number; preview: string } | null
  lastSuccess: { runId: string; at: number } | null
}

/** What a task carries from run to run, apart from `Progress` because it can be large. */
export interface Carryover {
  id: string
  result?: string
  note?: string
  /** The watched text as it was when last reported. */
  watched?: string
  /** Where that text came from, as `sourceKey` gives it. */
  watchedSource?: string
}
