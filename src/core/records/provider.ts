export interface ModelRef {
  /** Empty for the default provider, as when a command names a model alone. */
  providerId: string
  model: string
}

/** Money is in US dollars. */
export interface Prices {
  inputPerMillion: number
  outputPerMillion: number
}

export interface ModelInfo {
  id: string
  contextTokens?: number
  prices?: Prices
}

/** Its key is kept by the host. */
export interface Provider {
  id: string
  name: string
  preset: string
  baseUrl: string
  models: ModelInfo[]
}

export interface Usage {
  inputTokens: number
  outputTokens: number
  /** Absent when neither the user nor the provider gave a price. */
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
