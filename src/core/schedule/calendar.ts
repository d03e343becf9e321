import type { Schedule } from '../schema'
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../util/clock'
import { includesDay, readCron, type CronRule } from './cron'
import { clockMs } from './units'

/** A schedule that goes by the clock on the wall. */
export interface Calendar {
  /** Times since midnight, in order. */
  readings: number[]
  includes(day: number): boolean
  /** It is due in every hour, so a repeated hour runs twice and a skipped one not at all. */
  followsElapsedTime: boolean
}

export type CalendarSchedule = Extract<Schedule, { kind: 'daily' | 'weekly' | 'cron' }>

export const weekdayOf = (day: number): number => new Date(day * DAY_MS).getUTCDay()

export function calendarOf(schedule: CalendarSchedule): Calendar {
  if (schedule.kind === 'cron') return cronCalendar(schedule.expression)
  return {
    readings: [clockMs(schedule.time)],
    includes: (day) => schedule.kind === 'daily' || schedule.days.includes(weekdayOf(day)),
    followsElapsedTime: false,
  }
}

const CRON_CALENDARS_KEPT = 500
const cronCalendars = new Map<string, Calendar>()

function cronCalendar(expression: string): Calendar {
  if (cronCalendars.size >= CRON_CALENDARS_KEPT) cronCalendars.clear()
  const calendar = cronCalendars.get(expression) ?? calendarOfRule(readCron(expression))
  cronCalendars.set(expression, calendar)
  return calendar
}

function calendarOfRule(rule: CronRule): Calendar {
  const { hours, minutes } = rule
  return {
    readings: hours.flatMap((hour) => minutes.map((minute) => hour * HOUR_MS + minute * MINUTE_MS)),
    includes: (day) => includesDay(rule, day),
    followsElapsedTime: hours.length === 24,
  }
}
