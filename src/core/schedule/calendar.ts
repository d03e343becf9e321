import { Cron } from 'croner'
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

const NICKNAMES: Record<string, string> = {
  '@yearly': '0 0 1 1 *',
  '@annually': '0 0 1 1 *',
  '@monthly': '0 0 1 * *',
  '@weekly': '0 0 * * 0',
  '@daily': '0 0 * * *',
  '@midnight': '0 0 * * *',
  '@hourly': '0 * * * *',
}

const CRON_CALENDARS_KEPT = 500
const cronCalendars = new Map<string, Calendar>()

function cronCalendar(expression: string): Calendar {
  if (cronCalendars.size >= CRON_CALENDARS_KEPT) cronCalendars.clear()
  const calendar = cronCalendars.get(expression) ?? readCron(expression.trim())
  cronCalendars.set(expression, calendar)
  return calendar
}

/**
 * Croner is only asked which minutes, hours and days match. Its own search goes one occurrence at a
 * time, which is too slow for counting years of missed minutes.
 */
function readCron(text: string): Calendar {
  const refuse = (why: string): InputError =>
    new InputError(`"${text}" is not a cron expression. ${why}`, 'cron')
  const [minute, hour, ...dayFields] = (NICKNAMES[text.toLowerCase()] ?? text).split(/\s+/)
  if (dayFields.length !== 3)
    throw refuse('It needs five fields: minute, hour, day of month, month and weekday.')
  if (/(\d|L)W|\+/i.test(text)) throw refuse('W and + are not supported.')

  function matcher(pattern: string, unitMs: number): (count: number) => boolean {
    try {
      const cron = new Cron(pattern, { mode: '5-part', sloppyRanges: true, utcOffset: 0 })
      return (count) => cron.match(new Date(count * unitMs))
    } catch (error) {
      throw refuse(messageOf(error).replace('CronPattern: ', ''))
    }
  }
  const upTo = (length: number): number[] => Array.from({ length }, (_, count) => count)
  const minutes = upTo(60).filter(matcher(`${minute} * * * *`, MINUTE_MS))
  const hours = upTo(24).filter(matcher(`0 ${hour} * * *`, HOUR_MS))
  return {
    readings: hours.flatMap((each) => minutes.map((count) => each * HOUR_MS + count * MINUTE_MS)),
    includes: matcher(`0 0 ${dayFields.join(' ')}`, DAY_MS),
    followsElapsedTime: hours.length === 24,
  }
}
