// A "wall" number is what a zone's clocks show, counted like epoch ms as though the zone were UTC.
// A "day" is a wall number divided by the length of a day.
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../util/clock'
import { InputError } from '../util/errors'
import { clockMs } from './units'

export interface WallTime {
  /** `YYYY-MM-DD` */
  date: string
  /** `HH:MM` */
  time: string
}

let local = { zone: 'UTC', second: NaN }

/** Asked at most once a second: a list needs it for every task, and a laptop can change zones. */
export function localZone(): string {
  const second = Math.floor(Date.now() / SECOND_MS)
  if (second !== local.second) {
    local = { zone: new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC', second }
  }
  return local.zone
}

const formats = new Map<string, Intl.DateTimeFormat>()

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' })
  formats.set(timeZone, format)
  return format
}

export function isZone(name: string): boolean {
  try {
    offsetFormat(name)
    return true
  } catch {
    return false
  }
}

export const unknownZone = (name: string): InputError =>
  new InputError(`"${name}" is not a time zone. Use a name such as Europe/Paris.`, 'timeZone')

export function checkedZone(name: string): string {
  if (!isZone(name)) throw unknownZone(name)
  return name
}

// Intl is slow, and all the tasks of a zone ask about the same few instants around each midnight.
const offsets = new Map<string, Map<number, number>>()
/** Two for each day, so that tasks which catch up on a year or two share them. */
const OFFSETS_KEPT = 2_000

function offsetAt(at: number, zone: string): number {
  const known = offsets.get(zone) ?? new Map<number, number>()
  if (known.size >= OFFSETS_KEPT) known.clear()
  const offset = known.get(at) ?? readOffset(at, zone)
  offsets.set(zone, known.set(at, offset))
  return offset
}

function readOffset(at: number, zone: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(offsetFormat(zone).format(at)) ?? []
  const size = Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * SECOND_MS
  return sign === '-' ? -size : size
}

export const wallAt = (at: number, zone: string): number => at + offsetAt(at, zone)

export const dayAt = (at: number, zone: string): number => Math.floor(wallAt(at, zone) / DAY_MS)

/** Turns one day's clock readings, given as the time since midnight, into instants. */
export interface DayClock {
  /** The clocks neither jump on this day nor close to it. */
  steady: boolean
  /** None when daylight saving skips the reading, and two when it repeats it. */
  all(reading: number): number[]
  /** The earlier of two, and for a skipped reading the instant at which the gap ends. */
  first(reading: number): number
}

export function dayClock(day: number, zone: string): DayClock {
  const midnight = day * DAY_MS
  // Wide enough to hold this day in any zone.
  let early = midnight - 15 * HOUR_MS
  let changeAt = midnight + 37 * HOUR_MS
  const before = offsetAt(early, zone)
  const after = offsetAt(changeAt, zone)
  while (before !== after && changeAt - early > 1) {
    const middle = Math.floor((early + changeAt) / 2)
    if (offsetAt(middle, zone) === before) early = middle
    else changeAt = middle
  }
  const all = (reading: number): number[] => [
    ...[midnight + reading - before].filter((at) => at < changeAt),
    ...[midnight + reading - after].filter((at) => at >= changeAt),
  ]
  return { steady: before === after, all, first: (reading) => all(reading)[0] ?? changeAt }
}

export function toWallTime(at: number, zone: string): WallTime {
  const iso = new Date(wallAt(at, zone)).toISOString()
  return { date: iso.slice(0, 10), time: iso.slice(11, 16) }
}

/** NaN when the date or the time is incomplete, as in a form that is being filled in. */
export function fromWallTime({ date, time }: WallTime, zone: string): number {
  if (Number.isNaN(Date.parse(`${date}T${time}Z`))) return NaN
  return dayClock(Date.parse(date) / DAY_MS, zone).first(clockMs(time))
}
