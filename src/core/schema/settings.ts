import * as z from 'zod/mini'
import { DEFAULT_ROUNDS } from '../util/limits'
import { defaultsOf, orNull, roundLimit } from './common'
import { BudgetSchema, ModelRefSchema } from './provider'

const days = z.nullable(z.number().check(z.gte(0)))

const timeOfDay = z.string().check(z.regex(/^([01]\d|2[0-3]):[0-5]\d$/))

/** Without a zone, they follow the computer's. */
const QuietHoursSchema = z.object({
  from: timeOfDay,
  to: timeOfDay,
  timeZone: z.optional(z.string()),
})
export type QuietHours = z.infer<typeof QuietHoursSchema>

const SettingsSchema = z.object({
  theme: z._default(z.enum(['system', 'light', 'dark']), 'system'),
  /** Null follows the environment, then the first provider, then the demo. */
  defaultModel: orNull(ModelRefSchema),
  fallbackModel: orNull(ModelRefSchema),
  /** Null follows the built-in prompt. */
  systemPrompt: orNull(z.string()),
  rounds: z._default(roundLimit, DEFAULT_ROUNDS),
  alwaysOn: z._default(z.boolean(), false),
  alwaysOnOffered: z._default(z.boolean(), false),
  notifications: z._default(z.boolean(), true),
  /** Channels hold what is not urgent. */
  quietHours: orNull(QuietHoursSchema),
  maxActiveRuns: z._default(z.int().check(z.gte(1)), 3),
  /** How long other runners leave a due run to the preferred one. */
  firstPickMs: z._default(z.number().check(z.gte(0)), 3_000),
  /** No scheduled run starts before this. */
  pausedUntil: orNull(z.number()),
  /** The pause is because the profile has moved, so timers and listeners rest too. */
  moved: z.optional(z.boolean()),
  dailyBudget: z._default(BudgetSchema, {}),
  /** Null keeps them for ever. */
  keepRunsDays: z._default(days, 90),
  keepRunSessionsDays: z._default(days, 90),
})
export type Settings = z.infer<typeof SettingsSchema>

export const DEFAULT_SETTINGS: Settings = defaultsOf(SettingsSchema)

export const UNTIL_RESUMED = Number.MAX_SAFE_INTEGER

/** The one row, `app`, contains only what the user changed. */
export const StoredSettingsSchema = z.extend(z.partial(SettingsSchema), { id: z.literal('app') })
