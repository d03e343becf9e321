import { describeDuration } from '../schedule/describe'
import { WEEKDAYS } from '../schedule/units'
import {
  parseClock,
  parseDuration,
  parseHours,
  parseInstant,
  parseWeekly,
  parseWhen,
} from '../schedule/words'
import { checkedZone, localZone } from '../schedule/zone'
import type { Schedule, Timing } from '../schema'
import { InputError } from '../util/errors'
import type { Key, TaskSpec } from './task-options'
import { within } from './values'

export const SCHEDULE_KEYS = {
  at: { takes: 'time', help: 'once: "2030-01-31 09:00", "tomorrow 5pm"' },
  every: { takes: 'length', help: 'repeatedly: 90s, 15m, "2 hours"' },
  daily: { takes: 'time', help: 'every day: 09:00, 9am' },
  weekly: { takes: 'days@time', help: 'on some weekdays: mon,thu@09:00' },
  cron: { takes: 'expr', help: 'by a five-field cron expression' },
  when: { takes: 'words', help: 'in plain words: "weekdays at 8:30"' },
  after: { takes: 'task', help: 'when another task finishes, with its result as input' },
} as const satisfies Record<string, Key>

type ScheduleKey = keyof typeof SCHEDULE_KEYS
export const SCHEDULE_NAMES = Object.keys(SCHEDULE_KEYS) as ScheduleKey[]

/** `after` must hold the other task's id by now. */
export function timingFromSpec(spec: TaskSpec, now: number): Omit<Timing, 'anchorAt'> {
  const timeZone = spec.tz === undefined ? localZone() : checkedZone(spec.tz.trim())
  const [key, second] = SCHEDULE_NAMES.filter((name) => spec[name] !== undefined)
  if (!key) throw new InputError(`A schedule is missing. Give one of ${SCHEDULE_NAMES.join(', ')}.`)
  if (second) throw new InputError(`Give one schedule, not both "${key}" and "${second}".`)

  const { 'active-hours': hours, until } = spec
  return {
    schedule: within(key, () => scheduleFrom(key, spec[key] ?? '', now, timeZone)),
    timeZone,
    ...(hours !== undefined && { activeHours: within('active-hours', () => parseHours(hours)) }),
    ...(until !== undefined && {
      endsAt: within('until', () => parseInstant(until, now, timeZone, 'end')),
    }),
  }
}

function scheduleFrom(key: ScheduleKey, text: string, now: number, zone: string): Schedule {
  switch (key) {
    case 'at':
      return { kind: 'once', at: parseInstant(text, now, zone) }
    case 'every':
      return { kind: 'every', everyMs: parseDuration(text) }
    case 'daily':
      return { kind: 'daily', time: parseClock(text) }
    case 'weekly':
      return parseWeekly(text)
    case 'cron':
      return { kind: 'cron', expression: text.trim().replace(/\s+/g, ' ') }
    case 'when':
      return parseWhen(text, now, zone)
    case 'after':
      return { kind: 'after', taskId: text }
  }
}

export function specOfTiming({ schedule, timeZone, activeHours, endsAt }: Timing): TaskSpec {
  return {
    ...specOfSchedule(schedule),
    tz: timeZone,
    'active-hours': activeHours && `${activeHours.from}-${activeHours.to}`,
    until: endsAt === undefined ? undefined : new Date(endsAt).toISOString(),
  }
}

function specOfSchedule(schedule: Schedule): TaskSpec {
  switch (schedule.kind) {
    case 'once':
      return { at: new Date(schedule.at).toISOString() }
    case 'every':
      return { every: describeDuration(schedule.everyMs) }
    case 'daily':
      return { daily: schedule.time }
    case 'weekly': {
      const days = schedule.days.map((day) => WEEKDAYS[day]?.slice(0, 3).toLowerCase())
      return { weekly: `${days.join(',')}@${schedule.time}` }
    }
    case 'cron':
      return { cron: schedule.expression }
    case 'after':
      return { after: schedule.taskId }
  }
}
