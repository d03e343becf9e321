import * as z from 'zod/mini'
import { instant, strings } from './common'

/** Clock times are `HH:MM` in the timing's zone. Weekdays count from Sunday, 0. */
const CLOCK_SCHEDULES = [
  z.object({ kind: z.literal('once'), at: instant }),
  z.object({ kind: z.literal('every'), everyMs: z.number() }),
  z.object({ kind: z.literal('daily'), time: z.string() }),
  z.object({ kind: z.literal('weekly'), days: z.array(z.number()), time: z.string() }),
  z.object({ kind: z.literal('cron'), expression: z.string() }),
] as const
export type ClockSchedule = z.infer<(typeof CLOCK_SCHEDULES)[number]>

/** The host has a listener for each of these. */
const EVENT_SCHEDULES = [
  // The filters are as typed: `NAME: VALUE` and `PATH=VALUE`.
  z.object({
    kind: z.literal('webhook'),
    headers: z.optional(strings),
    fields: z.optional(strings),
  }),
  z.object({ kind: z.literal('file'), folder: z.string(), match: z.optional(z.string()) }),
  z.object({
    kind: z.literal('mail'),
    account: z.string(),
    mailbox: z.optional(z.string()),
    from: z.optional(z.string()),
    subject: z.optional(z.string()),
  }),
] as const
type EventSchedule = z.infer<(typeof EVENT_SCHEDULES)[number]>

/** What starts a task. Each kind belongs to a trigger in `tasks/triggers`. */
const ScheduleSchema = z.discriminatedUnion('kind', [
  ...CLOCK_SCHEDULES,
  z.object({ kind: z.literal('after'), taskId: z.string() }),
  z.object({ kind: z.literal('manual') }),
  ...EVENT_SCHEDULES,
])
export type Schedule = z.infer<typeof ScheduleSchema>

export const isClockSchedule = (schedule: Schedule): schedule is ClockSchedule =>
  CLOCK_SCHEDULES.some(({ shape }) => shape.kind.def.values[0] === schedule.kind)

export const isEventSchedule = (schedule: Schedule): schedule is EventSchedule =>
  EVENT_SCHEDULES.some(({ shape }) => shape.kind.def.values[0] === schedule.kind)

/** The fields of a task that decide when it is due. */
export const TimingSchema = z.object({
  schedule: ScheduleSchema,
  timeZone: z.string(),
  /** Where `every` counts from. */
  anchorAt: instant,
  /** Times outside these hours are not due times. The span may cross midnight. */
  activeHours: z.optional(z.object({ from: z.string(), to: z.string() })),
  endsAt: z.optional(instant),
})
export type Timing = z.infer<typeof TimingSchema>
