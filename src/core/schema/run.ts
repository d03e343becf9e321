import * as z from 'zod/mini'
import { id, instant, jsonObject, listOf, orNull, strings } from './common'
import { FileChangeSchema } from './file-change'
import { HarnessSchema } from './harness'
import { ModelRefSchema, UsageSchema } from './provider'
import { RunConfigSchema, TaskSchema } from './task'
import { ToolResultSchema } from './tool'

export const RunStatusSchema = z.enum([
  'queued',
  'running',
  'waiting',
  'done',
  'quiet',
  'failed',
  'cancelled',
  'skipped',
])
export type RunStatus = z.infer<typeof RunStatusSchema>

export const isOpen = (status: RunStatus): boolean =>
  status === 'queued' || status === 'running' || status === 'waiting'

const RunnerKindSchema = z.enum(['page', 'worker', 'main', 'daemon', 'command'])
export type RunnerKind = z.infer<typeof RunnerKindSchema>

/** The flags that one model call can raise. */
export const REPLY_FLAGS = [
  'tools-dropped',
  'input-cut',
  'answer-cut',
  'call-not-run',
  'over-budget',
  'round-limit',
  'repeated-call',
] as const
export type ReplyFlag = (typeof REPLY_FLAGS)[number]

/** Why a run that ended `done` is shown with a warning. */
const RunFlagSchema = z.enum([
  'tools-failed',
  'step-failed',
  'task-turned-off',
  'check-failed',
  ...REPLY_FLAGS,
])
export type RunFlag = z.infer<typeof RunFlagSchema>

const RunErrorSchema = z.object({
  message: z.string(),
  /** The settings in which the user can fix it. */
  fix: z.optional(z.enum(['providers', 'budget', 'tools'])),
  /** With `budget`: the limit is one of the task's own. */
  inTask: z.optional(z.boolean()),
})
export type RunError = z.infer<typeof RunErrorSchema>

/** What a run does. It is copied when the run starts, so that an edit cannot change it halfway. */
const PlanSchema = z.object({
  ...RunConfigSchema.shape,
  ...z.pick(TaskSchema, {
    prompt: true,
    command: true,
    onlyIfNews: true,
    watch: true,
    timeZone: true,
    version: true,
  }).shape,
  harness: z.nullable(HarnessSchema),
  /** What the model is told that it may do. Each call is checked against the task as it is then. */
  permissions: z.optional(strings),
  /** The session's messages before this position are the history. */
  historyBefore: z.number(),
  /** After "Keep going": for each scope, the rounds that were used before it. */
  usedRounds: z.optional(z.record(z.string(), z.number())),
})
export type Plan = z.infer<typeof PlanSchema>

/** What a model is told about one run, beside its prompt. */
export const BriefingSchema = z.partial(
  z.object({ about: z.string(), previous: z.string(), note: z.string(), memories: z.string() }),
)
export type Briefing = z.infer<typeof BriefingSchema>

/** What a replay takes over from the run that it repeats, apart from that run's tool results. */
const ReplaySchema = z.object({
  of: z.string(),
  /** The time that the model and the tools are told. */
  at: instant,
  /** The session that has the history. */
  sessionId: z.nullable(z.string()),
  briefing: BriefingSchema,
  showsCards: z.boolean(),
  /** What the user changed for it. It has the access that the task would have with these. */
  edit: z.partial(
    z.object({
      prompt: z.string(),
      tools: z.nullable(strings),
      folders: strings,
      harnessId: z.nullable(z.string()),
    }),
  ),
})

/** One question that a waiting run has for the user. */
export const AskSchema = z.object({
  stepKey: z.string(),
  /**
   * `tool`: a call needs a grant. `task`: a call would create a task. `unknown`: an action may or
   * may not have happened. `step`: a harness's approval step.
   */
  kind: z.enum(['tool', 'task', 'unknown', 'step']),
  /** The tool, or the harness step. */
  name: z.string(),
  arguments: jsonObject,
  /** The question, in words. */
  text: z.string(),
  /** What "always" would grant. */
  grant: z.nullable(z.string()),
  /** What the call would change in a file, as the hunks of a unified diff. */
  diff: z.optional(z.string()),
  /** The model's command would run in the sandbox, which the user may waive. */
  sandboxed: z.optional(z.boolean()),
})
export type Ask = z.infer<typeof AskSchema>

/**
 * An `unknown` ask takes `once` to run it again, `done` to go on, or `reject` to stop the run.
 * `unsandboxed` is `once`, and lets a command run with the user's rights.
 */
export const DecisionSchema = z.enum(['once', 'always', 'reject', 'done', 'unsandboxed'])
export type Decision = z.infer<typeof DecisionSchema>

const RetrySchema = z.object({
  at: instant,
  stepKey: z.string(),
  reason: z.string(),
  offline: z.boolean(),
  /** How many faults of this kind the step has had so far. */
  tries: z.optional(z.number()),
})

/** What a list shows of a run's event. */
export const RunEventLabelSchema = z.object({
  source: z.enum(['manual', 'webhook', 'file', 'mail']),
  summary: z.string(),
})

export const RunSchema = z
  .object({
    id,
    trigger: z.enum(['chat', 'schedule', 'manual', 'after', 'event']),
    rehearsal: z._default(z.boolean(), false),
    /** A replay is a rehearsal too. */
    replay: z.optional(ReplaySchema),
    /** Retention keeps it, and every comparison of its task replays it. */
    example: z.optional(z.boolean()),
    taskId: orNull(z.string()),
    /** Set from the start if the session exists already, otherwise on delivery. */
    sessionId: orNull(z.string()),
    messageId: orNull(z.string()),
    title: z.string(),
    status: RunStatusSchema,
    /** The number of scheduled times that the run covers. */
    count: z._default(z.number(), 1),
    dueAt: instant,
    /** Set when earlier quiet runs were merged into this one: the due time of the first. */
    quietSince: z.optional(instant),
    createdAt: instant,
    startedAt: orNull(instant),
    finishedAt: orNull(instant),
    runner: orNull(RunnerKindSchema),
    /** The result of the task that triggered this one. */
    input: z.optional(z.string()),
    /** Set if the table `events` has a row for this run. */
    event: z.optional(RunEventLabelSchema),
    plan: orNull(PlanSchema),
    /** A queued run may start from this time. Null while another run of its task is ahead of it. */
    readyAt: orNull(instant),
    /** How far `readyAt` was delayed. If it is further away than this, the clock has moved back. */
    backoffMs: z._default(z.number(), 0),
    /** Set while it is running. */
    leaseId: orNull(z.string()),
    /** `id` is new each time that the run waits, so that an old button answers no later question. */
    waiting: orNull(
      z.object({ id: z.optional(z.string()), asks: z.array(AskSchema), expiresAt: instant }),
    ),
    /** The channel that the user started it from. Its answer and its questions go back there. */
    replyTo: z.optional(z.string()),
    /** Only the latest are kept. */
    retries: listOf(RetrySchema),
    /** The user retried it after it had ended. */
    retried: z.optional(z.boolean()),
    /** The answer that a retry replaces. It comes back if the retry gives none. */
    earlierReply: z.optional(z.string()),
    /** Crashes since the last new step. */
    crashes: z._default(z.number(), 0),
    runningMs: z._default(z.number(), 0),
    reply: z._default(z.string(), ''),
    /** Why it failed, was cancelled or was skipped. */
    error: orNull(RunErrorSchema),
    flags: listOf(RunFlagSchema),
    notes: listOf(z.string()),
    usage: z._default(UsageSchema, { inputTokens: 0, outputTokens: 0 }),
    /** The task's last successful run before this one. */
    previousRunId: orNull(z.string()),
    unread: z._default(z.boolean(), false),
    /** Set by a rehearsal. */
    neededGrants: z.optional(strings),
    webhook: z.optional(
      z.object({
        state: z.enum(['pending', 'sent', 'failed']),
        attempts: z.number(),
        nextAt: instant,
        error: z.optional(z.string()),
      }),
    ),
  })
  .check(
    z.refine(({ status, waiting }) => (status === 'waiting') === (waiting !== null), {
      path: ['waiting'],
      error: 'A run has questions if, and only if, its status is "waiting".',
    }),
  )
export type Run = z.infer<typeof RunSchema>

const ToolCallReportSchema = z.object({
  stepKey: z.string(),
  name: z.string(),
  arguments: jsonObject,
  status: z.union([ToolResultSchema.shape.status, z.enum(['running', 'waiting', 'unfinished'])]),
  result: z.string(),
  source: ToolResultSchema.shape.source,
  tookMs: z.nullable(z.number()),
})
export type ToolCallReport = z.infer<typeof ToolCallReportSchema>

const StageStatusSchema = z.enum(['pending', 'running', 'waiting', 'done', 'failed', 'skipped'])

const HarnessStepReportSchema = z.object({
  name: z.string(),
  kind: z.enum(['agent', 'tool', 'approval', 'command']),
  status: StageStatusSchema,
  tookMs: z.nullable(z.number()),
  usage: UsageSchema,
  toolCalls: z.array(ToolCallReportSchema),
  /** Its answer, or why it failed or was skipped. */
  output: z.string(),
  /** It has a schema for its output, which is therefore JSON. */
  isJson: z.optional(z.boolean()),
  /** A for-each step's items, in order, once it has its list. One that is pending has no label. */
  items: z.optional(
    z.array(z.object({ label: z.string(), status: StageStatusSchema, output: z.string() })),
  ),
})
export type HarnessStepReport = z.infer<typeof HarnessStepReportSchema>

/** A summary of a run and its journal, for display. */
export const RunReportSchema = z.object({
  runId: z.string(),
  status: RunStatusSchema,
  reasoning: z.string(),
  toolCalls: z.array(ToolCallReportSchema),
  harness: z.nullable(z.object({ name: z.string(), steps: z.array(HarnessStepReportSchema) })),
  model: z.nullable(ModelRefSchema),
  /** The scripted demo provider answered. */
  demo: z.boolean(),
  usage: UsageSchema,
  error: z.nullable(RunErrorSchema),
  flags: z.array(RunFlagSchema),
  notes: strings,
  /** What its file tools changed. Absent if nothing. */
  changedFiles: z.optional(z.array(FileChangeSchema)),
})
export type RunReport = z.infer<typeof RunReportSchema>

/** A runner's exclusive right to a run. Its id is a slot, `slot-N`, or a chat turn's run id. */
export const LeaseSchema = z.object({
  id,
  runId: z.string(),
  token: z.string(),
  runner: RunnerKindSchema,
  expiresAt: instant,
  runningMs: z.number(),
  /** The runner's latest commit. After a commit that got no answer, this shows if it went through. */
  commitId: z.string(),
})
export type Lease = z.infer<typeof LeaseSchema>

/** A notification that is waiting to be shown. Whoever shows it deletes it. */
export const NoticeSchema = z.object({
  id,
  kind: z.enum(['done', 'failed', 'waiting', 'reminder', 'message']),
  title: z.string(),
  body: z.string(),
  createdAt: instant,
  runId: orNull(z.string()),
  sessionId: orNull(z.string()),
  messageId: orNull(z.string()),
})
export type Notice = z.infer<typeof NoticeSchema>
