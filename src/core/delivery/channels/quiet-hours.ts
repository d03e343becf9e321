import type { QuietHours } from '../../schema'
import { dayAt, dayClock, isZone, localZone, wallAt } from '../../schedule/zone'
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../util/clock'

const sinceMidnight = (time: string): number =>
  Number(time.slice(0, 2)) * HOUR_MS + Number(time.slice(3)) * MINUTE_MS

/** When the quiet hours that are going on end. Undefined outside them. */
export function quietUntil(hours: QuietHours | null, now: number): number | undefined {
  if (!hours) return undefined
  const zone = hours.timeZone && isZone(hours.timeZone) ? hours.timeZone : localZone()
  const [from, to] = [sinceMidnight(hours.from), sinceMidnight(hours.to)]
  const today = dayAt(now, zone)
  const reading = wallAt(now, zone) - today * DAY_MS
  const isQuiet = from <= to ? from <= reading && reading < to : from <= reading || reading < to
  if (!isQuiet) return undefined
  // Daylight saving can repeat the end's reading, or skip it.
  const clock = dayClock(reading < to ? today : today + 1, zone)
  return clock.all(to).find((at) => at > now) ?? clock.first(to)
}
