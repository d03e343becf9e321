import * as z from 'zod/mini'
import { id, instant, jsonObject, strings } from './common'
import { EFFORTS, ModelRefSchema, PROTOCOL_IDS, UsageSchema } from './provider'
import { AskSchema, BriefingSchema, DecisionSchema, REPLY_FLAGS } from './run'
import { AttachmentSchema } from './session'
import { ToolCallSchema, ToolResultSchema } from './tool'
import { watchStepShape } from './watch'

/** How a conversation was fitted to its model and encoded, so that this can be done again. */
const EncodingSchema = z.object({
  /** Of the request's body. */
  hash: z.string(),
  preset: z.string(),
  contextTokens: z.number(),
  seesImages: z.optional(z.boolean()),
  noEffortLevels: z.optional(z.boolean()),
  quirks: z.optional(jsonObject),
  maxOutputTokens: z.optional(z.number()),
  effort: z.optional(z.enum(EFFORTS)),
  windowTokens: z.optional(z.number()),
})
export type Encoding = z.infer<typeof EncodingSchema>

/**
 * The parts of a conversation that neither the plan nor the other steps give. The long ones are the
 * same from run to run, so the stores keep them once.
 */
const SetupSchema = z.object({
  system: z.string(),
  /** The tools' schemas, as JSON. */
  tools: z.string(),
  briefing: BriefingSchema,
  rounds: z.number(),
  usedRounds: z.optional(z.number()),
  /** What `{{now}}` stood for. */
  at: z.optional(instant),
})
export type Setup = z.infer<typeof SetupSchema>

const ModelReplySchema = z.object({
  text: z.string(),
  reasoning: z.string(),
  toolCalls: z.array(ToolCallSchema),
  usage: UsageSchema,
  /** The model that really answered, which may be the fallback. */
  model: ModelRefSchema,
  /** Absent means `chat`. */
  protocol: z.optional(z.enum(PROTOCOL_IDS)),
  demo: z.boolean(),
  /** For the user: the answer was cut short, tools were dropped, the fallback answered. */
  notes: strings,
  /** The notes say what exactly was lost. */
  flags: z.optional(z.array(z.enum(REPLY_FLAGS))),
  /** It reached its length limit. */
  cutShort: z.optional(z.boolean()),
  /** Provider data that is sent back within the turn, and only to the same model and protocol. */
  echo: z.optional(jsonObject),
  encoding: z.optional(EncodingSchema),
})
export type ModelReply = z.infer<typeof ModelReplySchema>

const common = {
  /** `RUN/KEY`. */
  id,
  runId: z.string(),
  /** `SCOPE/ROUND` for a model call, and `SCOPE/ROUND/N` for its tool calls. */
  key: z.string(),
  /**
   * The harness step that it belongs to, or `STEP#N` for one of its items; `main` without a harness;
   * `@watch` for a watch's check.
   */
  scope: z.string(),
  round: z.number(),
  startedAt: instant,
}
const tookMs = z.number()

const tool = { ...common, type: z.literal('tool'), call: ToolCallSchema, label: z.string() }
/** `allowed` has what the user approved earlier for this call, such as a site that redirected. */
const question = { ask: AskSchema, allowed: strings }

/** The state of a harness step, or of one item of a for-each. Its key is its scope. */
const stage = {
  ...common,
  type: z.literal('stage'),
  /** On a for-each step, once it has its list. */
  itemCount: z.optional(z.number()),
  /** On an item: what it is called. */
  item: z.optional(z.string()),
}

/** One entry in a run's journal. */
export const StepSchema = z.discriminatedUnion('type', [
  z.object({
    ...common,
    type: z.literal('model'),
    reply: ModelReplySchema,
    tookMs,
    /** Why the answer before did not fit the step's `output`, if this call asks for it again. */
    corrects: z.optional(z.string()),
    /** On the first call after its conversation began or resumed. It holds for those that follow. */
    setup: z.optional(SetupSchema),
  }),
  z.discriminatedUnion('state', [
    z.object({ ...tool, ...question, state: z.literal('asked') }),
    z.object({ ...tool, ...question, state: z.literal('decided'), decision: DecisionSchema }),
    z.object({ ...tool, state: z.literal('intended'), attemptKey: z.string() }),
    z.object({
      ...tool,
      state: z.literal('finished'),
      result: ToolResultSchema,
      tookMs,
      neededGrant: z.optional(z.string()),
      /** The tool is one that changes something, inside Zod or outside. */
      acted: z.optional(z.boolean()),
    }),
  ]),
  z.discriminatedUnion('state', [
    z.object({ ...stage, state: z.literal('started') }),
    z.object({ ...stage, state: z.literal('decided'), decision: DecisionSchema }),
    z.object({
      ...stage,
      state: z.enum(['done', 'failed', 'skipped']),
      output: z.string(),
      tookMs,
    }),
  ]),
  z.object({
    ...common,
    type: z.literal('watch'),
    ...watchStepShape,
    /** What the model is given, or for a quiet check, what the user is shown. */
    shown: z.optional(AttachmentSchema),
    tookMs,
  }),
])
export type Step = z.infer<typeof StepSchema>
export type ModelStep = Extract<Step, { type: 'model' }>
export type ToolStep = Extract<Step, { type: 'tool' }>
export type StageStep = Extract<Step, { type: 'stage' }>
