import type { Timing } from '../schema'
import { DAY_MS } from '../util/clock'
import { seriesOf, type Series } from './series'

// The rarest cron, a fifth Monday in February, can be forty years apart.
const HORIZON_MS = 41 * 366 * DAY_MS

/** The first due time later than `afterMs`, or null when there is none. */
export function nextOccurrence(timing: Timing, afterMs: number): number | null {
  return upcoming(timing, afterMs, 1)[0] ?? null
}

export function upcoming(timing: Timing, afterMs: number, count: number): number[] {
  const times: number[] = []
  for (const series of clipped(timing, afterMs, afterMs + HORIZON_MS)) {
    times.push(...slice(series, 0, count - times.length))
    if (times.length >= count) break
  }
  return times
}

/**
 * The due times from `firstDueAt`, which is one, to `nowMs`: how many, and the newest `keep`,
 * oldest first. It takes at most one step for each day, however many due times the day has.
 */
export function dueBetween(
  timing: Timing,
  firstDueAt: number,
  nowMs: number,
  keep: number,
): { count: number; newest: number[] } {
  if (firstDueAt > nowMs) return { count: 0, newest: [] }
  let count = 1
  const newest = [firstDueAt]
  for (const series of clipped(timing, firstDueAt, nowMs)) {
    count += series.size
    newest.push(...slice(series, series.size - keep, series.size))
  }
  return { count, newest: keep > 0 ? newest.slice(-keep) : [] }
}

/** Exactly the due times in (`afterMs`, `untilMs`], each once. */
function* clipped(timing: Timing, afterMs: number, untilMs: number): Generator<Series> {
  const until = Math.min(untilMs, timing.endsAt ?? Infinity)
  let seen = afterMs
  for (const series of seriesOf(timing, afterMs, until)) {
    const start = countUpTo(series, seen)
    const end = countUpTo(series, until)
    if (end <= start) continue
    yield { size: end - start, at: (i) => series.at(start + i) }
    seen = series.at(end - 1)
  }
}

function countUpTo(series: Series, limit: number): number {
  let [low, high] = [0, series.size]
  while (low < high) {
    const middle = Math.floor((low + high) / 2)
    if (series.at(middle) <= limit) low = middle + 1
    else high = middle
  }
  return low
}

function slice(series: Series, start: number, end: number): number[] {
  const first = Math.max(0, start)
  return Array.from({ length: Math.min(end, series.size) - first }, (_, i) => series.at(first + i))
}
