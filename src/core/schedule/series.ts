import { isClockSchedule, type Timing } from '../schema'
import { DAY_MS } from '../util/clock'
import { calendarOf, type Calendar } from './calendar'
import { clockMs } from './units'
import { dayAt, dayClock, wallAt } from './zone'

/** Rising instants that can be counted and indexed without being listed. */
export interface Series {
  size: number
  at(index: number): number
}

const listed = (times: number[]): Series => ({ size: times.length, at: (i) => times[i] ?? NaN })

/** Series, in order, that hold every due time from `from` to `to`, and perhaps some around them. */
export function* seriesOf(timing: Timing, from: number, to: number): Generator<Series> {
  const { schedule } = timing
  if (!isClockSchedule(schedule)) return
  switch (schedule.kind) {
    case 'once':
      if (allowsTime(timing, schedule.at)) yield listed([schedule.at])
      return
    case 'every':
      for (const [start, end] of activeSpans(timing, from, to)) {
        // The beat also runs back from the anchor, so a clock that is set back cannot stall a
        // task. The anchor itself is never due.
        yield beats(timing.anchorAt, schedule.everyMs, start, Math.min(end, timing.anchorAt - 1))
        yield beats(timing.anchorAt, schedule.everyMs, Math.max(start, timing.anchorAt + 1), end)
      }
      return
    default:
      yield* calendarDays(calendarOf(schedule), timing, from, to)
  }
}

/** Whether an instant is within the active hours and not past the end date. */
export function allowsTime({ activeHours, endsAt, timeZone }: Timing, at: number): boolean {
  if (at > (endsAt ?? Infinity)) return false
  return !activeHours || isActive(activeHours, wallAt(at, timeZone) % DAY_MS)
}

function isActive(hours: Timing['activeHours'], reading: number): boolean {
  if (!hours) return true
  const [from, to] = [clockMs(hours.from), clockMs(hours.to)]
  return from < to ? reading >= from && reading <= to : reading >= from || reading <= to
}

function beats(anchorAt: number, everyMs: number, from: number, to: number): Series {
  const first = Math.ceil((from - anchorAt) / everyMs)
  const last = Math.floor((to - anchorAt) / everyMs)
  return { size: Math.max(0, last - first + 1), at: (i) => anchorAt + (first + i) * everyMs }
}

function* activeSpans(timing: Timing, from: number, to: number): Generator<[number, number]> {
  const { activeHours, timeZone } = timing
  if (!activeHours) return yield [from, to]
  const [opens, closes] = [clockMs(activeHours.from), clockMs(activeHours.to)]
  for (const day of daysAround(from, to, timeZone)) {
    const clock = dayClock(day, timeZone)
    const closingClock = closes > opens ? clock : dayClock(day + 1, timeZone)
    yield [clock.first(opens), closingClock.first(closes)]
  }
}

function* calendarDays(
  calendar: Calendar,
  { activeHours, timeZone }: Timing,
  from: number,
  to: number,
): Generator<Series> {
  const readings = calendar.readings.filter((reading) => isActive(activeHours, reading))
  if (readings.length === 0) return
  for (const day of daysAround(from, to, timeZone)) {
    if (!calendar.includes(day)) continue
    const clock = dayClock(day, timeZone)
    if (clock.steady) {
      const midnight = clock.first(0)
      yield { size: readings.length, at: (i) => midnight + (readings[i] ?? NaN) }
    } else {
      const times = readings.flatMap<number>(calendar.followsElapsedTime ? clock.all : clock.first)
      yield listed([...new Set(times)].sort((a, b) => a - b))
    }
  }
}

/** Starts a day early, because active hours and gaps can reach past midnight. */
function* daysAround(from: number, to: number, zone: string): Generator<number> {
  const last = dayAt(to, zone)
  for (let day = dayAt(from, zone) - 1; day <= last; day++) yield day
}
