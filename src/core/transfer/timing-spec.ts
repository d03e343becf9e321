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

const EVENT_KEYS = {
  manual: { help: 'only when you start it, with `zod task run`' },
  'on-webhook': { help: 'when a webhook arrives' },
  'on-file': { takes: 'dir', help: 'when a file lands in this folder' },
  'on-mail': { takes: 'account', help: 'when mail arrives in this account' },
} as const satisfies Record<string, Key>

/** Each narrows the events of one trigger. */
const FILTER_KEYS = {
  'if-header': {
    of: 'on-webhook',
    takes: 'name: value',
    repeats: true,
    help: 'only webhooks with this header: "X-GitHub-Event: push"',
  },
  'if-field': {
    of: 'on-webhook',
    takes: 'path=value',
    repeats: true,
    help: 'only webhooks with this field: "action=opened|reopened"',
  },
  match: { of: 'on-file', takes: 'glob', help: 'only files whose names match: "*.pdf"' },
  mailbox: { of: 'on-mail', takes: 'name', help: 'the mailbox to watch (default: INBOX)' },
  'mail-from': { of: 'on-mail', takes: 'text', help: 'only mail from this sender' },
  'mail-subject': { of: 'on-mail', takes: 'text', help: 'only mail with this in its subject' },
} as const satisfies Record<string, Key & { of: keyof typeof EVENT_KEYS }>

export const TRIGGER_KEYS = { ...EVENT_KEYS, ...FILTER_KEYS }

type ScheduleKey = keyof typeof SCHEDULE_KEYS | keyof typeof EVENT_KEYS
export const SCHEDULE_NAMES = Object.keys({ ...SCHEDULE_KEYS, ...EVENT_KEYS }) as ScheduleKey[]
const FILTER_NAMES = Object.keys(FILTER_KEYS) as (keyof typeof FILTER_KEYS)[]

/** The keys that a new schedule replaces: the other schedules, and their filters. */
export const replacedBy = (key: ScheduleKey): (keyof TaskSpec)[] => [
  ...SCHEDULE_NAMES,
  ...FILTER_NAMES.filter((name) => FILTER_KEYS[name].of !== key),
]

/** `after` must hold the other task's id by now. */
export function timingFromSpec(spec: TaskSpec, now: number): Omit<Timing, 'anchorAt'> {
  const timeZone = spec.tz === undefined ? localZone() : checkedZone(spec.tz.trim())
  const [key, second] = SCHEDULE_NAMES.filter((name) => (spec[name] ?? false) !== false)
  if (!key) throw new InputError(`A schedule is missing. Give one of ${SCHEDULE_NAMES.join(', ')}.`)
  if (second) throw new InputError(`Give one schedule, not both "${key}" and "${second}".`)
  const stray = FILTER_NAMES.find(
    (name) => spec[name] !== undefined && FILTER_KEYS[name].of !== key,
  )
  if (stray) throw new InputError(`"${stray}" only goes with "${FILTER_KEYS[stray].of}".`)

  const { 'active-hours': hours, until } = spec
  return {
    schedule: within(key, () => scheduleFrom(key, spec, now, timeZone)),
    timeZone,
    ...(hours !== undefined && { activeHours: within('active-hours', () => parseHours(hours)) }),
    ...(until !== undefined && {
      endsAt: within('until', () => parseInstant(until, now, timeZone, 'end')),
    }),
  }
}

function scheduleFrom(key: ScheduleKey, spec: TaskSpec, now: number, zone: string): Schedule {
  const text = String(spec[key])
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
    case 'manual':
      return { kind: 'manual' }
    case 'on-webhook':
      return {
        kind: 'webhook',
        ...filled({ headers: spec['if-header'], fields: spec['if-field'] }),
      }
    case 'on-file':
      return { kind: 'file', folder: text, ...filled({ match: spec.match?.trim() }) }
    case 'on-mail': {
      const [mailbox, from, subject] = [spec.mailbox, spec['mail-from'], spec['mail-subject']].map(
        (value) => value?.trim(),
      )
      return { kind: 'mail', account: text.trim(), ...filled({ mailbox, from, subject }) }
    }
  }
}

/** Leaves out what is empty, so that the same schedule is always the same value. */
export const filled = <T extends Record<string, string | string[] | undefined>>(
  values: T,
): Partial<T> =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value?.length)) as Partial<T>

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
    case 'manual':
      return { manual: true }
    case 'webhook':
      return { 'on-webhook': true, 'if-header': schedule.headers, 'if-field': schedule.fields }
    case 'file':
      return { 'on-file': schedule.folder, match: schedule.match }
    case 'mail': {
      const { account, mailbox, from, subject } = schedule
      return { 'on-mail': account, mailbox, 'mail-from': from, 'mail-subject': subject }
    }
  }
}
