import { CronPattern } from 'croner'
import type { Schedule } from '../schema'
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../util/clock'
import { InputError, messageOf } from '../util/errors'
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

// Croner only reads the fields. Its own search goes one occurrence at a time, which is too slow
// for counting years of missed minutes.
function cronCalendar(expression: string): Calendar {
  const pattern = readCron(expression)
  const chosen = (flags: number[]): number[] => flags.flatMap((on, value) => (on ? [value] : []))
  const hours = chosen(pattern.hour)
  const minutes = chosen(pattern.minute)
  return {
    readings: hours.flatMap((hour) => minutes.map((minute) => hour * HOUR_MS + minute * MINUTE_MS)),
    includes: (day) => cronIncludes(pattern, day),
    followsElapsedTime: hours.length === 24,
  }
}

function readCron(expression: string): CronPattern {
  const text = expression.trim()
  const refuse = (why: string): InputError =>
    new InputError(`"${text}" is not a cron expression. ${why}`, 'cron')
  if (!text.startsWith('@') && text.split(/\s+/).length !== 5) {
    throw refuse('It needs five fields: minute, hour, day of month, month and weekday.')
  }
  if (/(\d|L)W|\+/i.test(text)) throw refuse('W and + are not supported.')
  try {
    return new CronPattern(text, undefined, { mode: '5-part', sloppyRanges: true })
  } catch (error) {
    throw refuse(messageOf(error).replace('CronPattern: ', ''))
  }
}

// Croner keeps a bit for each of a weekday's five places in a month, then one for the last.
const LAST_IN_MONTH = 0b100000

function cronIncludes(pattern: CronPattern, day: number): boolean {
  const date = new Date(day * DAY_MS)
  if (!pattern.month[date.getUTCMonth()]) return false
  const index = date.getUTCDate() - 1
  const monthEndsWithin = (days: number): boolean =>
    new Date((day + days) * DAY_MS).getUTCMonth() !== date.getUTCMonth()
  const places = (1 << Math.floor(index / 7)) | (monthEndsWithin(7) ? LAST_IN_MONTH : 0)

  const byDate = Boolean(pattern.day[index]) || (pattern.lastDayOfMonth && monthEndsWithin(1))
  const byWeekday = ((pattern.dayOfWeek[date.getUTCDay()] ?? 0) & places) !== 0
  return pattern.starDOM || pattern.starDOW ? byDate && byWeekday : byDate || byWeekday
}
