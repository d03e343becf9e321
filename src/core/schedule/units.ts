import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../util/clock'

/** Largest first. */
export const UNITS = [
  { name: 'week', ms: 7 * DAY_MS, short: ['w', 'wk', 'wks'] },
  { name: 'day', ms: DAY_MS, short: ['d'] },
  { name: 'hour', ms: HOUR_MS, short: ['h', 'hr', 'hrs'] },
  { name: 'minute', ms: MINUTE_MS, short: ['m', 'min', 'mins'] },
  { name: 'second', ms: SECOND_MS, short: ['s', 'sec', 'secs'] },
]

export const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ')

export const MONDAY_FIRST = [1, 2, 3, 4, 5, 6, 0]
export const MONTHS =
  'January February March April May June July August September October November December'.split(' ')

/** `HH:MM` as the time since midnight. */
export const clockMs = (time: string): number =>
  Number(time.slice(0, 2)) * HOUR_MS + Number(time.slice(3)) * MINUTE_MS
