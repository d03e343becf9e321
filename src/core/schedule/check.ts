import { isClockSchedule, type ClockSchedule, type Timing } from '../schema'
import { DAY_MS } from '../util/clock'
import { InputError } from '../util/errors'
import { MIN_INTERVAL_MS } from '../util/limits'
import { calendarOf } from './calendar'
import { nextOccurrence } from './next'
import { isZone, unknownZone } from './zone'

const MAX_INTERVAL_MS = 3_660 * DAY_MS

const isClock = (time: string): boolean => /^([01]\d|2[0-3]):[0-5]\d$/.test(time)

/** Why a timing cannot be read, or will never be due. Each problem names its form field. */
export function timingProblems(timing: Timing, now: number): InputError[] {
  const malformed = malformedTiming(timing)
  if (malformed.length > 0) return malformed
  const problem = whyNeverDue(timing, now)
  return problem ? [problem] : []
}

/** The problems that do not depend on today's date. A finished task has none of these. */
export function malformedTiming({ schedule, timeZone, activeHours, endsAt }: Timing): InputError[] {
  const problems = isClockSchedule(schedule) ? scheduleProblems(schedule) : []
  const add = (field: string, message: string): number =>
    problems.push(new InputError(message, field))
  if (!isZone(timeZone)) problems.push(unknownZone(timeZone))
  if (activeHours && !(isClock(activeHours.from) && isClock(activeHours.to))) {
    add('activeHours', 'Active hours need a start and an end, such as 09:00 and 17:00.')
  } else if (activeHours && activeHours.from === activeHours.to) {
    add('activeHours', 'Active hours must end at a different time than they start.')
  }
  if (endsAt !== undefined && !Number.isFinite(endsAt)) add('endsAt', 'Choose an end date.')
  return problems
}

function scheduleProblems(schedule: ClockSchedule): InputError[] {
  const unless = (fine: boolean, field: string, message: string): InputError[] =>
    fine ? [] : [new InputError(message, field)]
  const clock = (time: string): InputError[] =>
    unless(isClock(time), 'time', 'Choose a time of day, such as 09:00.')
  switch (schedule.kind) {
    case 'once':
      return unless(Number.isFinite(schedule.at), 'at', 'Choose a date and a time.')
    case 'every':
      return schedule.everyMs > MAX_INTERVAL_MS
        ? [new InputError('The interval can be at most ten years.', 'every')]
        : unless(
            schedule.everyMs >= MIN_INTERVAL_MS,
            'every',
            'The interval must be at least 1 second.',
          )
    case 'daily':
      return clock(schedule.time)
    case 'weekly': {
      const { days } = schedule
      const known = days.every((day) => Number.isInteger(day) && day >= 0 && day <= 6)
      return [
        ...unless(days.length > 0 && known, 'days', 'Choose at least one day of the week.'),
        ...clock(schedule.time),
      ]
    }
    case 'cron':
      try {
        calendarOf(schedule)
        return []
      } catch (error) {
        if (error instanceof InputError) return [error]
        throw error
      }
  }
}

/** Removes one restriction at a time, to find the one that leaves no due time. */
function whyNeverDue(timing: Timing, now: number): InputError | undefined {
  const { schedule, endsAt } = timing
  const isDue = (lifted: Partial<Timing>): boolean =>
    nextOccurrence({ ...timing, ...lifted }, now) !== null
  if (endsAt !== undefined && endsAt <= now) {
    return new InputError('The end date is in the past.', 'endsAt')
  }
  if (!isClockSchedule(schedule) || isDue({})) return undefined
  if (isDue({ endsAt: undefined })) {
    return new InputError('The end date comes before the first run.', 'endsAt')
  }
  if (isDue({ endsAt: undefined, activeHours: undefined })) {
    return new InputError('This schedule is never due within the active hours.', 'activeHours')
  }
  if (schedule.kind !== 'once') {
    return new InputError('This cron expression never fires: no such date exists.', 'cron')
  }
  return schedule.at <= now
    ? new InputError('That time is in the past. Choose one in the future.', 'at')
    : new InputError('That time is more than forty years away.', 'at')
}
