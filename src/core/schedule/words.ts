import type { Schedule, Timing } from '../schema'
import { DAY_MS } from '../util/clock'
import { InputError } from '../util/errors'
import { weekdayOf } from './calendar'
import { readClock, readDate, readDuration, readWeekday, readWeekdays, tidy } from './terms'
import { clockMs } from './units'
import { dayAt, dayClock } from './zone'

const MAX_WORDS_LENGTH = 200
const ORDINALS = ['first', 'second', 'third', 'fourth', 'fifth']
const EXAMPLES =
  'Try "weekdays at 8:30", "every 2 hours", "tomorrow 5pm" or "first of the month at 9".'

function understood<T>(text: string, read: (text: string) => T | undefined, hint: string): T {
  const value = text.length > MAX_WORDS_LENGTH ? undefined : read(tidy(text))
  if (value !== undefined) return value
  throw new InputError(`"${text.slice(0, MAX_WORDS_LENGTH)}" ${hint}`)
}

export const parseDuration = (text: string): number =>
  understood(text, readDuration, 'is not a length of time. Try 90s, 15m or "2 hours".')

/** As `HH:MM`. */
export const parseClock = (text: string): string =>
  understood(text, readClock, 'is not a time of day. Try 09:00, 17:30 or 9am.')

/** "09:00-17:00", "10pm to 6am". */
export function parseHours(text: string): NonNullable<Timing['activeHours']> {
  const read = (span: string): Timing['activeHours'] => {
    const [from, to, ...more] = span.split(/ ?- ?| to /).map(readClock)
    return from && to && more.length === 0 ? { from, to } : undefined
  }
  const hours = understood(text, read, 'is not a span of hours. Try 09:00-17:00.')
  if (/^([1-9]|1[0-2]) ?(-|to) ?([1-9]|1[0-2])$/.test(tidy(text)) && hours.to < hours.from) {
    throw new InputError(`"${text}" could end in the morning or the afternoon. Add am and pm.`)
  }
  return hours
}

/** "mon,thu@09:00", "Monday 9am". */
export function parseWeekly(text: string): Schedule {
  const read = (words: string): Schedule | undefined =>
    withTime(words, (dayWords, time) => {
      const days = readWeekdays(dayWords.replace(/^(every|on) /, ''))
      return days && { kind: 'weekly', days, time }
    })
  return understood(text, read, 'is not weekdays with a time. Try mon,thu@09:00.')
}

/** One instant, in ISO 8601 or in words. A bare date needs `bareDate` to say which end is meant. */
export function parseInstant(
  text: string,
  now: number,
  timeZone: string,
  bareDate?: 'start' | 'end',
): number {
  const read = (words: string): number | undefined => {
    const day = bareDate && readDay(words, dayAt(now, timeZone))
    if (day !== undefined) {
      return bareDate === 'start' ? startOf(day, timeZone) : startOf(day + 1, timeZone) - 1
    }
    const schedule = readWhen(words, now, timeZone)
    return schedule?.kind === 'once' ? schedule.at : undefined
  }
  return understood(text, read, 'is not a date and time. Try "2030-01-31 09:00" or "tomorrow 5pm".')
}

/** A schedule in plain words. Every word must be understood, or it is refused. */
export function parseWhen(text: string, now: number, timeZone: string): Schedule {
  const read = (words: string): Schedule | undefined => {
    const schedule = readWhen(words, now, timeZone)
    if (!schedule && readWhen(`${words} at 9`, now, timeZone)) {
      throw new InputError(`"${text}" needs a time of day, as in "${text.trim()} at 9:00".`)
    }
    return schedule
  }
  return understood(text, read, `is not a schedule that Zod understands. ${EXAMPLES}`)
}

const startOf = (day: number, zone: string): number => dayClock(day, zone).first(0)

function readWhen(words: string, now: number, zone: string): Schedule | undefined {
  const today = dayAt(now, zone)
  const stamp = readTimestamp(words, zone)
  if (stamp !== undefined) return { kind: 'once', at: stamp }

  const [, lead, amount = ''] =
    /^(every|each|in) (.+)$/.exec(words.replace(/^hourly$/, 'every hour')) ?? []
  const ms = readDuration(lead === 'in' ? amount : amount.replace(/^(?=hour|min|sec)/, '1 '))
  if (ms !== undefined) {
    return lead === 'in' ? { kind: 'once', at: now + ms } : { kind: 'every', everyMs: ms }
  }

  return withTime(words, (dayWords, time) => {
    const at = (day: number): number => dayClock(day, zone).first(clockMs(time))
    const soonest = at(today) > now ? today : today + 1
    const day = dayWords === '' ? soonest : readDay(dayWords, today, soonest)
    return day === undefined ? readRepeat(dayWords, time) : { kind: 'once', at: at(day) }
  })
}

function readTimestamp(words: string, zone: string): number | undefined {
  const [, date = '', time, offset] =
    /^(\S{10})[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|[+-]\d\d:?\d\d)?$/.exec(words) ?? []
  const day = readDate(date, 0)
  const parsed = Date.parse(`1970-01-01T${time}${offset?.toUpperCase() ?? 'Z'}`)
  if (day === undefined || Number.isNaN(parsed)) return undefined
  return offset ? day * DAY_MS + parsed : dayClock(day, zone).first(parsed)
}

/** Tries each way to take a time of day off either end, and lets `build` read the rest. */
function withTime(
  words: string,
  build: (dayWords: string, time: string) => Schedule | undefined,
): Schedule | undefined {
  const parts = words.replace(/ ?@ ?/, ' at ').split(' ')
  for (let cut = 0; cut < parts.length; cut++) {
    const [head, tail] = [parts.slice(0, cut).join(' '), parts.slice(cut).join(' ')]
    for (const [dayWords, timeWords] of [[head, tail] as const, [tail, head] as const]) {
      // A lone number is a time only beside a day, and never after a month, whose date it may be.
      if (/^\d+$/.test(timeWords) && !/(days?|tomorrow)$/.test(dayWords)) continue
      const time = readClock(timeWords.replace(/^at |,$/g, ''))
      if (!time) continue
      const [plainDay, meant] = applyPartOfDay(dayWords.replace(/^on |,$/g, ''), time)
      if (meant !== time && timeWords.includes('am')) continue
      const schedule = build(plainDay, meant)
      if (schedule) return schedule
    }
  }
  return undefined
}

/** "Every evening at 6" is every day at 18:00. A time that does not fit the words leaves them in. */
function applyPartOfDay(dayWords: string, time: string): [dayWords: string, time: string] {
  const spelled = dayWords.replace(/^tonight$/, 'this evening').replace(/^nightly$/, 'every night')
  const [, day, part] = /^(.+) (morning|afternoon|evening|night)s?$/.exec(spelled) ?? []
  if (!day) return [dayWords, time]
  const hour = Number(time.slice(0, 2))
  const plainDay = day.replace(/^(every|each)$/, 'daily').replace(/^this$/, 'today')
  const later = hour < 12 ? `${hour + 12}${time.slice(2)}` : time
  if (part === 'morning') return hour < 12 ? [plainDay, time] : [dayWords, time]
  if (part === 'afternoon') return hour % 12 < 7 && hour > 0 ? [plainDay, later] : [dayWords, time]
  if (hour % 12 >= 5) return [plainDay, later]
  // The small hours belong to the next date, which matters unless it is every night.
  return part === 'night' && plainDay === 'daily' && hour < 5 ? [plainDay, time] : [dayWords, time]
}

/** One particular day. A weekday is the first such day from `soonest` on. */
function readDay(words: string, today: number, soonest = today): number | undefined {
  if (words === 'today') return today
  if (words === 'tomorrow') return today + 1
  const weekday = words.endsWith('days') ? undefined : readWeekday(words.replace(/^this /, ''))
  if (weekday !== undefined) return soonest + ((weekday - weekdayOf(soonest) + 7) % 7)
  return readDate(words, today)
}

function readRepeat(words: string, time: string): Schedule | undefined {
  if (/^(daily|everyday|(every|each) day)$/.test(words)) return { kind: 'daily', time }
  const days = readWeekdays(words.replace(/^((every week|weekly) on|every|each) /, ''))
  if (days) return { kind: 'weekly', days, time }
  const dayFields = readDayOfMonth(words)
  const [hour, minute] = time.split(':').map(Number)
  return dayFields ? { kind: 'cron', expression: `${minute} ${hour} ${dayFields}` } : undefined
}

/** "first of the month", "monthly on the 15th", "last friday of each month", as cron's day fields. */
function readDayOfMonth(words: string): string | undefined {
  const [, ordinal = '', unit = 'day'] =
    /^(?:every |the )?(\w+)(?: (\w+))? of (?:the|each|every) month$/.exec(words) ??
    /^(?:monthly|(?:every|each) month) on the (\w+)(?: (\w+))?$/.exec(words) ??
    []
  const place = ORDINALS.indexOf(ordinal) + 1 || Number(/^(\d+)(st|nd|rd|th)$/.exec(ordinal)?.[1])
  const last = ordinal === 'last'
  if (!last && !(place >= 1 && place <= (unit === 'day' ? 31 : 5))) return undefined
  if (unit === 'day') return `${last ? 'L' : place} * *`
  const weekday = readWeekday(unit)
  return weekday === undefined ? undefined : `* * ${weekday}${last ? 'L' : `#${place}`}`
}
