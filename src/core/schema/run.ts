import type { JsonObject } from '../util/json'
import type { Harness, HarnessStep } from './harness'
import type { Budget, Effort, ModelRef, Usage } from './provider'
import type { Task } from './task'
import type { Grant, ToolResult } from './tool'

export type RunStatus =
  'queued' | 'running' | 'waiting' | 'done' | 'quiet' | 'failed' | 'cancelled' | 'skipped'

export type RunnerKind = 'page' | 'worker' | 'main' | 'daemon' | 'command'

/** Why a run that ended `done` should not look green. */
export type RunFlag = 'tools-failed' | 'round-limit' | 'step-failed' | ReplyFlag

/** The flags that one model call can raise. */
export type ReplyFlag = 'tools-dropped' | 'input-cut' | 'answer-cut' | 'call-not-run'

export interface RunError {
  message: string
  /** Where the user can mend it. */
  fix?: 'providers' | 'budget' | 'tools'
}

/** What a run does. Fixed when it starts, so that an edit cannot change it halfway. */
export interface Plan {
  prompt: string
  harness: Harness | null
  model: ModelRef | null
  effort?: Effort
  tools: string[] | null
  typedHosts: string[]
  folders: string[]
  deadlineMs: number
  runBudget: Budget
  onlyIfNews: boolean
  watch: Task['watch']
  timeZone: string
  /** The session's messages before this position are the history. */
  historyBefore: number
}

/** One thing that a waiting run asks of the user. */
export interface Ask {
  stepKey: string
  /** `tool` needs a grant, `task` would make one, `unknown` may have happened, `step` is a gate. */
  kind: 'tool' | 'task' | 'unknown' | 'step'
  /** The tool, or the harness step. */
  name: string
  arguments: JsonObject
  /** The question, in words. */
  text: string
  /** What "always" would grant. */
  grant: Grant | null
}

/** An `unknown` ask takes `once` to run it again, `done` to go on, or `reject` to stop the run. */
export type Decision = 'once' | 'always' | 'reject' | 'done'

export interface Run {
  id: string
  trigger: 'chat' | 'schedule' | 'manual' | 'after'
  rehearsal: boolean
  taskId: string | null
  /** Known from the start when the session exists already, otherwise on delivery. */
  sessionId: string | null
  messageId: string | null
  title: string
  status: RunStatus
  /** How many due times this row stands for. */
  count: number
  dueAt: number
  createdAt: number
  startedAt: number | null
  finishedAt: number | null
  runner: RunnerKind | null
  /** The result of the task that triggered this one. */
  input?: string
  plan: Plan | null
  /** A queued run may start from this time; null while another run of its task goes first. */
  readyAt: number | null
  /** How far `readyAt` was put off. Any further ahead, and the clock has moved back. */
  backoffMs: number
  /** Set while it is running. */
  leaseId: string | null
  waiting: { asks: Ask[]; expiresAt: number } | null
  /** The latest only, so `tries` counts each step's faults of that kind so far. */
  retries: { at: number; stepKey: string; reason: string; offline: boolean; tries?: number }[]
  /** The user asked it to go on after it had ended. */
  retried?: boolean
  /** Crashes since the last new step. */
  crashes: number
  runningMs: number
  reply: string
  /** Why it failed, was cancelled or was skipped. */
  error: RunError | null
  flags: RunFlag[]
  notes: string[]
  usage: Usage
  /** The task's last successful run before this one. */
  previousRunId: string | null
  unread: boolean
  /** Set by a rehearsal. */
  neededGrants?: Grant[]
  webhook?: {
    state: 'pending' | 'sent' | 'failed'
    attempts: number
    nextAt: number
    error?: string
  }
}

export interface ToolCallReport {
  stepKey: string
  name: string
  arguments: JsonObject
  status: ToolResult['status'] | 'running' | 'waiting' | 'unfinished'
  result: string
  tookMs: number | null
}

export interface HarnessStepReport {
  name: string
  kind: HarnessStep['kind']
  status: 'pending' | 'running' | 'waiting' | 'done' | 'failed' | 'skipped'
  tookMs: number | null
  usage: Usage
  toolCalls: ToolCallReport[]
  /** Its answer, or why it failed or was skipped. */
  output: string
}

/** A run and its journal, summed up for showing. */
export interface RunReport {
  runId: string
  status: RunStatus
  reasoning: string
  toolCalls: ToolCallReport[]
  harness: { name: string; steps: HarnessStepReport[] } | null
  model: ModelRef | null
  /** The scripted demo provider answered. */
  demo: boolean
  usage: Usage
  error: RunError | null
  flags: RunFlag[]
  notes: string[]
}

/** A runner's hold on a run. Its id is a slot, `slot-N`, or for a chat turn the run's id. */
export interface Lease {
  id: string
  runId: string
  token: string
  runner: RunnerKind
  expiresAt: number
  runningMs: number
  /** The holder's latest commit, by which it learns the outcome of one that got no answer. */
  commitId: string
}

/** Something to tell the user once. Whoever shows it deletes it. */
export interface Notice {
  id: string
  kind: 'done' | 'failed' | 'waiting' | 'reminder' | 'message'
  title: string
  body: string
  createdAt: number
  runId: string | null
  sessionId: string | null
  messageId: string | null
}
