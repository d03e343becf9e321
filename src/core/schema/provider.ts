export interface ModelRef {
  /** Empty for the default provider, as when a command names a model alone. */
  providerId: string
  model: string
}

export const PROTOCOL_IDS = ['chat', 'responses', 'anthropic', 'ollama'] as const
export type ProtocolId = (typeof PROTOCOL_IDS)[number]

/** How much a model reasons before it answers. */
export const EFFORTS = ['none', 'low', 'medium', 'high'] as const
export type Effort = (typeof EFFORTS)[number]

/** Money is in US dollars. */
export interface Prices {
  inputPerMillion: number
  outputPerMillion: number
  /** For input that is read from the provider's cache. Absent, it costs as other input does. */
  cachedPerMillion?: number
  /** For input that is written to the cache. Absent, it costs as other input does. */
  cacheWritePerMillion?: number
  /** Prices for the whole of a request whose input is longer than `aboveTokens`, ascending. */
  tiers?: (Omit<Prices, 'tiers'> & { aboveTokens: number })[]
}

/** What the user has set for a model. It wins over the server's and the price table's figures. */
export interface ModelInfo {
  id: string
  contextTokens?: number
  prices?: Prices
  effort?: Effort
}

/** Its key is kept by the host. */
export interface Provider {
  id: string
  name: string
  preset: string
  baseUrl: string
  /** Absent, the address decides. */
  protocol?: ProtocolId
  models: ModelInfo[]
}

export interface Usage {
  inputTokens: number
  outputTokens: number
  /** The part of the input that was read from the provider's cache. */
  cachedTokens?: number
  /** The part of the input that was written to that cache. */
  cacheWriteTokens?: number
  /** Absent when the model has no price and the provider reported no cost. */
  costUsd?: number
  /** Some of it was counted by Zod, because the provider reported nothing. */
  estimated?: boolean
}

export interface Budget {
  tokens?: number
  usd?: number
}

/** One day's use, for one task or, with a `scope` of `all` or `chat`, for all tasks or all chats. */
export interface Spend extends Usage {
  id: string
  /** `YYYY-MM-DD` in the computer's zone. */
  day: string
  scope: string
  title: string
  /** The budget that the user has been told ran out. A changed one that runs out is news again. */
  noticedBudget?: Budget
}
