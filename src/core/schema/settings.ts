import type { Budget, ModelRef } from './provider'

export interface Settings {
  theme: 'system' | 'light' | 'dark'
  /** Null follows the environment, then the first provider, then the demo. */
  defaultModel: ModelRef | null
  fallbackModel: ModelRef | null
  /** Null follows the built-in prompt. */
  systemPrompt: string | null
  alwaysOn: boolean
  alwaysOnOffered: boolean
  notifications: boolean
  maxActiveRuns: number
  /** How long a due run is left for a longer-lived runner. */
  firstPickMs: number
  /** No due time is taken up before this. */
  pausedUntil: number | null
  dailyBudget: Budget
  /** Null keeps them for ever. */
  keepRunsDays: number | null
  keepRunSessionsDays: number | null
}

export const UNTIL_RESUMED = Number.MAX_SAFE_INTEGER

export const DEFAULT_SETTINGS: Settings = {
  theme: 'system',
  defaultModel: null,
  fallbackModel: null,
  systemPrompt: null,
  alwaysOn: false,
  alwaysOnOffered: false,
  notifications: true,
  maxActiveRuns: 3,
  firstPickMs: 3_000,
  pausedUntil: null,
  dailyBudget: {},
  keepRunsDays: 90,
  keepRunSessionsDays: 90,
}

/** The one row, `app`, holds only what the user changed. */
export interface StoredSettings extends Partial<Settings> {
  id: 'app'
}
