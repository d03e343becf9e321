import * as z from 'zod/mini'
import { MINUTE_MS } from '../util/clock'
import { MIN_INTERVAL_MS } from '../util/limits'
import { id, instant, listOf, orNull, roundLimit, strings } from './common'
import { BudgetSchema, EFFORTS, ModelRefSchema } from './provider'
import { TimingSchema } from './schedule'
import { WatchSourceSchema } from './watch'

const DeliverySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('new') }),
  z.object({ kind: z.literal('kept') }),
  z.object({ kind: z.literal('existing'), sessionId: z.string() }),
])
export type Delivery = z.infer<typeof DeliverySchema>

export const WEBHOOK_FORMATS = ['json', 'slack', 'discord', 'ntfy'] as const
export type WebhookFormat = (typeof WEBHOOK_FORMATS)[number]

/** What a good result has. Lengths are in characters. */
const ChecksSchema = z.partial(
  z.object({
    contains: strings,
    lacks: strings,
    minLength: z.number(),
    maxLength: z.number(),
    calls: strings,
  }),
)
export type Checks = z.infer<typeof ChecksSchema>

/** What a run works with. A run copies these fields when it starts, and again when it is retried. */
export const RunConfigSchema = z.object({
  model: orNull(ModelRefSchema),
  /** If absent, the model's own setting applies. */
  effort: z.optional(z.enum(EFFORTS)),
  /** Null offers every tool. MCP tools are named `SERVER/TOOL`. */
  tools: orNull(strings),
  /** When not empty, narrows the host's allowed folders to these. */
  folders: listOf(z.string()),
  /** Added to the system prompt. */
  instructions: z.optional(z.string()),
  /** The names of the skills that are loaded from the start. */
  skills: z.optional(strings),
  /** If absent, the one in Settings applies. */
  rounds: z.optional(roundLimit),
  deadlineMs: z._default(z.number(), 15 * MINUTE_MS),
  runBudget: z._default(BudgetSchema, {}),
  checks: z.optional(ChecksSchema),
})
export type RunConfig = z.infer<typeof RunConfigSchema>

/** What the user wrote. Runners never change it. */
export const TaskSchema = z.object({
  id,
  name: z.string(),
  prompt: z.string(),
  /** Runs with the user's rights in place of a model. The prompt is then empty. */
  command: z.optional(z.string()),
  ...TimingSchema.shape,
  ...RunConfigSchema.shape,
  enabled: z._default(z.boolean(), true),
  /** Sites named in a prompt are trusted only when the user wrote it. */
  author: z._default(z.enum(['user', 'agent']), 'user'),
  harnessId: orNull(z.string()),
  delivery: z._default(DeliverySchema, { kind: 'new' }),
  catchUp: z._default(z.enum(['latest', 'skip', 'all']), 'latest'),
  overlap: z._default(z.enum(['skip', 'queue']), 'skip'),
  /** The limits on events. If absent, the defaults in `util/limits.ts` apply. */
  eventsPerMinute: z.optional(z.int().check(z.gte(1))),
  maxQueued: z.optional(z.int().check(z.gte(1))),
  notify: z._default(z.enum(['always', 'failures', 'never']), 'always'),
  /** Tell the user when no run has succeeded for this long. */
  alertAfterMs: z.optional(z.nullable(z.number().check(z.gte(MIN_INTERVAL_MS)))),
  /** The model may end a run as `quiet`. */
  onlyIfNews: z._default(z.boolean(), false),
  grants: listOf(z.string()),
  /** Permissions that the other fields imply, but that the user declined when importing it. */
  withheld: z.optional(strings),
  dailyBudget: z._default(BudgetSchema, {}),
  watch: orNull(z.object({ source: WatchSourceSchema, stopAfterReport: z.boolean() })),
  /** Its URL is a secret, which the host keeps under the task's id. */
  webhook: orNull(
    z.object({
      format: z.enum(WEBHOOK_FORMATS),
      /** A JSON webhook gets every kind of message, as the other formats do. */
      all: z.optional(z.boolean()),
    }),
  ),
  /** The ids of its channels, which may include `default`. If absent, the default channels. */
  send: z.optional(strings),
  /** Quiet hours do not hold its messages. */
  urgent: z.optional(z.boolean()),
  /** Absent means 1: it was last saved before Zod kept versions. */
  version: z.optional(z.number()),
  createdAt: instant,
  updatedAt: instant,
})
export type Task = z.infer<typeof TaskSchema>
