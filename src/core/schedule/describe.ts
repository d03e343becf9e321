import { isClockSchedule, type Timing } from '../schema'
import { SECOND_MS } from '../util/clock'
import { weekdayOf } from './calendar'
import { describeCron, describeWeekdays, readCron } from './cron'
import { MONTHS, UNITS, WEEKDAYS } from './units'
import { dayAt, toWallTime } from './zone'

/** Empty for a schedule that does not go by the clock. */
export function describeClockSchedule({ schedule, timeZone }: Timing): string {
  if (!isClockSchedule(schedule)) return ''
  switch (schedule.kind) {
    case 'once':
      return `Once on ${describeInstant(schedule.at, timeZone)}`
    case 'every':
      return `Every ${describeDuration(schedule.everyMs).replace(/^1 /, '')}`
    case 'daily':
      return `Every day at ${schedule.time}`
    case 'weekly':
      return `${describeWeekdays(schedule.days)} at ${schedule.time}`
    case 'cron':
      try {
        return describeCron(readCron(schedule.expression))
      } catch {
        // Saving says what is wrong with it.
        return schedule.expression
      }
  }
}

/** In the largest unit that fits exactly: "90 seconds", "2 hours". */
export function describeDuration(ms: number): string {
  const { name, ms: unitMs } = UNITS.find((unit) => ms % unit.ms === 0) ?? {
    name: 'second',
    ms: SECOND_MS,
  }
  return `${ms / unitMs} ${name}${ms === unitMs ? '' : 's'}`
}

/** "Mon 4 Jan 2027 at 09:00" */
export function describeInstant(at: number, zone: string): string {
  const weekday = WEEKDAYS[weekdayOf(dayAt(at, zone))]?.slice(0, 3)
  return `${weekday} ${describeDate(at, zone)} at ${toWallTime(at, zone).time}`
}

export function describeDate(at: number, zone: string): string {
  const [year, month, day] = toWallTime(at, zone).date.split('-').map(Number)
  return `${day} ${MONTHS[Number(month) - 1]?.slice(0, 3)} ${year}`
}
