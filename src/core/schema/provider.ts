import * as z from 'zod/mini'
import { id } from './common'

export const ModelRefSchema = z.object({
  /** Empty for the default provider, as when a command names a model alone. */
  providerId: z.string(),
  model: z.string(),
})
export type ModelRef = z.infer<typeof ModelRefSchema>

export const PROTOCOL_IDS = ['chat', 'responses', 'anthropic', 'ollama'] as const
export type ProtocolId = (typeof PROTOCOL_IDS)[number]

/** How much a model reasons before it answers. */
export const EFFORTS = ['none', 'low', 'medium', 'high'] as const
export type Effort = (typeof EFFORTS)[number]

const rates = {
  inputPerMillion: z.number(),
  outputPerMillion: z.number(),
  /** For input that is read from the provider's cache. If absent, the input price applies. */
  cachedPerMillion: z.optional(z.number()),
  /** For input that is written to the cache. If absent, the input price applies. */
  cacheWritePerMillion: z.optional(z.number()),
}

/** Money is in US dollars. */
const PricesSchema = z.object({
  ...rates,
  /** Prices for the whole of a request whose input is longer than `aboveTokens`, ascending. */
  tiers: z.optional(z.array(z.object({ ...rates, aboveTokens: z.number() }))),
})
export type Prices = z.infer<typeof PricesSchema>

/** What the user has set for a model. It overrides the server's and the price table's figures. */
const ModelInfoSchema = z.object({
  id,
  contextTokens: z.optional(z.number()),
  prices: z.optional(PricesSchema),
  effort: z.optional(z.enum(EFFORTS)),
})
export type ModelInfo = z.infer<typeof ModelInfoSchema>

/** A call that passed a cap because it was billed for more tokens than Zod had allowed for. */
const OverrunSchema = z.object({
  taskId: z.string(),
  /** The task's budgets at the time, as JSON. With other budgets the task starts afresh. */
  budgets: z.string(),
  /** How far the billed input was above Zod's estimate. */
  extraInputTokens: z.number(),
  /** The length of an answer that ignored its limit, or 0. */
  outputTokens: z.number(),
})
export type Overrun = z.infer<typeof OverrunSchema>

/** What the bills for one model at one address have shown. */
const LearnedSchema = z.object({
  baseUrl: z.string(),
  model: z.string(),
  /** Set when the model has no other prices, or costs more than they say. */
  prices: z.optional(PricesSchema),
  overruns: z.optional(z.array(OverrunSchema)),
})
export type Learned = z.infer<typeof LearnedSchema>

/** Its key is kept by the host. */
export const ProviderSchema = z.object({
  id,
  name: z.string(),
  preset: z.string(),
  baseUrl: z.string(),
  /** If absent, the address decides. */
  protocol: z.optional(z.enum(PROTOCOL_IDS)),
  models: z.array(ModelInfoSchema),
  learned: z.optional(z.array(LearnedSchema)),
})
export type Provider = z.infer<typeof ProviderSchema>

export const UsageSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  /** The part of the input that was read from the provider's cache. */
  cachedTokens: z.optional(z.number()),
  /** The part of the input that was written to that cache. */
  cacheWriteTokens: z.optional(z.number()),
  /** Absent when the model has no price and the provider reported no cost. */
  costUsd: z.optional(z.number()),
  /** Some of it is Zod's own count, or a reservation, and not the provider's report. */
  estimated: z.optional(z.boolean()),
  /** How many of the tokens are estimated, when not all are. */
  estimatedTokens: z.optional(z.number()),
})
export type Usage = z.infer<typeof UsageSchema>

export const BudgetSchema = z.object({
  tokens: z.optional(z.number()),
  usd: z.optional(z.number()),
})
export type Budget = z.infer<typeof BudgetSchema>

/** One day's usage of one task or, with a `scope` of `all` or `chat`, of all tasks or all chats. */
export const SpendSchema = z.extend(UsageSchema, {
  id,
  /** `YYYY-MM-DD` in the computer's zone. */
  day: z.string(),
  scope: z.string(),
  title: z.string(),
  /** The user has been told that this budget ran out. If it is changed, they are told again. */
  noticedBudget: z.optional(BudgetSchema),
})
export type Spend = z.infer<typeof SpendSchema>
