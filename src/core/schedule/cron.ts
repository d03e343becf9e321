// A cron expression is read once, into a `CronRule`. Its due times and its sentence both come from that.
import { CronPattern } from 'croner'
import { DAY_MS } from '../util/clock'
import { InputError, messageOf } from '../util/errors'
import { MONDAY_FIRST, MONTHS, WEEKDAYS } from './units'

/** Croner's bits for which of a month's Mondays, say, are meant. */
const WEEKS = ['first', 'second', 'third', 'fourth', 'fifth', 'last']
const LAST_WEEK = 0b100000
const EVERY_WEEK = 0b011111

export interface CronRule {
  minutes: number[]
  hours: number[]
  /** From 0. */
  months: number[]
  /** A day is due if it is in `dates`, or is a month's last and `lastDate`, or is in `weekdays`. */
  dates: number[]
  lastDate: boolean
  /** From Sunday, the bits of `WEEKS`. */
  weekdays: number[]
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

/** Croner only parses. Its own search goes one occurrence at a time, which is too slow for years of missed minutes. */
export function readCron(expression: string): CronRule {
  const text = expression.trim()
  const refuse = (why: string): InputError =>
    new InputError(`"${text}" is not a cron expression. ${why}`, 'cron')
  const fields = (NICKNAMES[text.toLowerCase()] ?? text).split(/\s+/)
  if (fields.length !== 5)
    throw refuse('It needs five fields: minute, hour, day of month, month and weekday.')
  if (/(\d|L)W|\+/i.test(text)) throw refuse('W and + are not supported.')

  let pattern: CronPattern
  try {
    pattern = new CronPattern(fields.join(' '), undefined, { mode: '5-part', sloppyRanges: true })
  } catch (error) {
    const why = messageOf(error).replace('CronPattern: ', '')
    throw refuse(
      /larger than to/.test(why) ? 'A range cannot wrap around. Split it, as in 22-23,0-2.' : why,
    )
  }
  const chosen = (flags: number[], first = 0): number[] =>
    flags.flatMap((flag, index) => (flag ? [index + first] : []))
  // A day field that is `*` leaves the choice to the other one. If both are set, either matches.
  const { starDOM, starDOW } = pattern
  const usesDates = starDOW || !starDOM
  return {
    minutes: chosen(pattern.minute),
    hours: chosen(pattern.hour),
    months: chosen(pattern.month),
    dates: usesDates ? chosen(pattern.day, 1) : [],
    lastDate: usesDates && pattern.lastDayOfMonth,
    weekdays: WEEKDAYS.map((_, day) => (starDOW ? 0 : (pattern.dayOfWeek[day] ?? 0))),
  }
}

/** `day` counts days from the epoch. */
export function includesDay({ months, dates, lastDate, weekdays }: CronRule, day: number): boolean {
  const at = new Date(day * DAY_MS)
  const [month, date] = [at.getUTCMonth(), at.getUTCDate()]
  if (!months.includes(month)) return false
  const endsWithin = (days: number): boolean =>
    new Date((day + days) * DAY_MS).getUTCMonth() !== month
  const weeks = (1 << Math.floor((date - 1) / 7)) | (endsWithin(7) ? LAST_WEEK : 0)
  return (
    dates.includes(date) ||
    (lastDate && endsWithin(1)) ||
    ((weekdays[at.getUTCDay()] ?? 0) & weeks) !== 0
  )
}

/** "At 09:00, on day 1 of the month and also on Mondays, only in July" */
export function describeCron(rule: CronRule): string {
  const times = describeTimes(rule)
  const days =
    describeCronDays(rule) || (times.startsWith('At') && rule.hours.length < 24 && 'every day')
  const months =
    rule.months.length < 12 && `only in ${listRanges(rule.months, (month) => MONTHS[month] ?? '')}`
  return [times, days, months].filter(Boolean).join(', ')
}

const MOST_TIMES_LISTED = 6

function describeTimes({ minutes, hours }: CronRule): string {
  const clock = (hour: number, minute: number): string =>
    [hour, minute].map((part) => String(part).padStart(2, '0')).join(':')
  const [firstMinute = 0] = minutes
  const spans = rangesIn(hours)
  const hourStep = evenStep(hours, 24)
  const past = `${listRanges(minutes, String)} ${minutes.join() === '1' ? 'minute' : 'minutes'} past the hour`
  const isOnce = minutes.length === 1

  if (
    minutes.length * hours.length <= MOST_TIMES_LISTED ||
    (isOnce && spans.length > 1 && !(hourStep && hours[0] === 0))
  )
    return `At ${listOf(hours.flatMap((hour) => minutes.map((minute) => clock(hour, minute))))}`
  if (isOnce && hourStep)
    return `Every ${hourStep === 1 ? 'hour' : `${hourStep} hours`}${firstMinute === 0 ? '' : `, at ${past}`}`

  const step = evenStep(minutes, 60)
  const every = step === 1 ? 'Every minute' : `Every ${step} minutes`
  const often = isOnce ? 'Every hour' : step && firstMinute === 0 ? every : `At ${past}`
  if (hours.length === 24) return often
  const lastMinute = minutes.at(-1) ?? 0
  return `${often}, ${listOf(spans.map(([from, to]) => `from ${clock(from, firstMinute)} to ${clock(to, lastMinute)}`))}`
}

/** Empty for every day. */
function describeCronDays({ dates, lastDate, weekdays }: CronRule): string {
  const weekly = MONDAY_FIRST.filter((day) => ((weekdays[day] ?? 0) & EVERY_WEEK) === EVERY_WEEK)
  if (dates.length === 31 || weekly.length === 7) return ''
  const nth = MONDAY_FIRST.filter((day) => weekdays[day] && !weekly.includes(day)).map(
    (day) =>
      `the ${listOf(WEEKS.filter((_, bit) => (weekdays[day] ?? 0) & (1 << bit)))} ${WEEKDAYS[day]}`,
  )
  const numbered = `${dates.length === 1 ? 'day' : 'days'} ${listRanges(dates, String)}`
  const monthly = [
    ...(dates.length > 0 ? [numbered] : []),
    ...(lastDate ? ['the last day'] : []),
    ...nth,
  ]
  return [
    monthly.length > 0 && `on ${listOf(monthly)} of the month`,
    weekly.length > 0 && `on ${describeWeekdays(weekly).replace(/^Week/, 'week')}`,
  ]
    .filter(Boolean)
    .join(' and also ')
}

export function describeWeekdays(days: number[]): string {
  const mondayFirst = MONDAY_FIRST.filter((day) => days.includes(day))
  const known: Record<string, string> = {
    '1234560': 'Every day',
    '12345': 'Weekdays',
    '60': 'Weekends',
  }
  return known[mondayFirst.join('')] ?? listOf(mondayFirst.map((day) => `${WEEKDAYS[day]}s`))
}

/** The gap between the values, if it is the same from the last round to the first. */
function evenStep(values: number[], cycle: number): number | undefined {
  const step = cycle / values.length
  return values.every((value, index) => value === (values[0] ?? 0) + index * step)
    ? step
    : undefined
}

/** The stretches of consecutive values. */
function rangesIn(values: number[]): [number, number][] {
  const starts = values.filter((value) => !values.includes(value - 1))
  const ends = values.filter((value) => !values.includes(value + 1))
  return starts.map((start, index) => [start, ends[index] ?? start])
}

const listRanges = (values: number[], name: (value: number) => string): string =>
  listOf(
    rangesIn(values).flatMap(([from, to]) =>
      to - from > 1
        ? `${name(from)} to ${name(to)}`
        : [...new Set([from, to])].map((value) => name(value)),
    ),
  )

const listOf = (items: string[]): string =>
  items.length > 1 ? `${items.slice(0, -1).join(', ')} and ${items.at(-1)}` : items.join('')
