export const SECOND_MS = 1_000
export const MINUTE_MS = 60 * SECOND_MS
export const HOUR_MS = 60 * MINUTE_MS
export const DAY_MS = 24 * HOUR_MS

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
