import { fromWallTime, toWallTime } from '@core/schedule/zone'
import type { Schedule, Timing } from '@core/schema'
import { filled } from '@core/transfer/timing-spec'
import { decimalOf, decimalText } from '@core/transfer/values'
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '@core/util/clock'

export const UNIT_MS = { seconds: SECOND_MS, minutes: MINUTE_MS, hours: HOUR_MS, days: DAY_MS }
type Unit = keyof typeof UNIT_MS

/** Every mode has its own fields, so that trying another mode loses nothing. */
export interface ScheduleFields {
  mode: Schedule['kind']
  /** `YYYY-MM-DDTHH:MM`, perhaps with seconds, on the clocks of the chosen zone. */
  at: string
  every: string
  unit: Unit
  time: string
  days: number[]
  cron: string
  after: string
  /** One filter on each line. */
  hookHeaders: string
  hookFields: string
  fileFolder: string
  fileMatch: string
  mailAccount: string
  mailbox: string
  mailFrom: string
  mailSubject: string
}

export interface TimingFields extends ScheduleFields {
  timeZone: string
  activeFrom: string
  activeTo: string
  /** The last day on which it may run. */
  endDate: string
}

type Unanchored = Omit<Timing, 'anchorAt'>

function instantText(at: number, zone: string): string {
  const { date, time } = toWallTime(at, zone)
  const seconds = new Date(at).getUTCSeconds()
  return `${date}T${time}${seconds ? `:${String(seconds).padStart(2, '0')}` : ''}`
}

function instantOf(text: string, zone: string): number {
  const [date = '', time = ''] = text.split('T')
  return fromWallTime({ date, time: time.slice(0, 5) }, zone) + Number(time.slice(6)) * SECOND_MS
}

/** Only the fields of the schedule's own mode. */
export function scheduleFields(schedule: Schedule, zone: string): Partial<ScheduleFields> {
  switch (schedule.kind) {
    case 'once':
      return { mode: 'once', at: instantText(schedule.at, zone) }
    case 'every': {
      const units = Object.keys(UNIT_MS) as Unit[]
      const unit = units.findLast((name) => schedule.everyMs % UNIT_MS[name] === 0) ?? 'seconds'
      return { mode: 'every', every: decimalText(schedule.everyMs / UNIT_MS[unit]), unit }
    }
    case 'daily':
      return { mode: 'daily', time: schedule.time }
    case 'weekly':
      return { mode: 'weekly', time: schedule.time, days: [...schedule.days] }
    case 'cron':
      return { mode: 'cron', cron: schedule.expression }
    case 'after':
      return { mode: 'after', after: schedule.taskId }
    case 'manual':
      return { mode: 'manual' }
    case 'webhook': {
      const { headers = [], fields = [] } = schedule
      return { mode: 'webhook', hookHeaders: headers.join('\n'), hookFields: fields.join('\n') }
    }
    case 'file':
      return { mode: 'file', fileFolder: schedule.folder, fileMatch: schedule.match ?? '' }
    case 'mail': {
      const { account, mailbox = '', from = '', subject = '' } = schedule
      return { mode: 'mail', mailAccount: account, mailbox, mailFrom: from, mailSubject: subject }
    }
  }
}

export function timingFields(timing: Unanchored, now: number): TimingFields {
  const { schedule, timeZone, activeHours, endsAt } = timing
  return {
    mode: schedule.kind,
    at: instantText(now - (now % MINUTE_MS) + HOUR_MS, timeZone),
    every: '1',
    unit: 'hours',
    time: '09:00',
    days: [1],
    cron: '0 9 * * 1-5',
    after: '',
    ...{ hookHeaders: '', hookFields: '', fileFolder: '', fileMatch: '' },
    ...{ mailAccount: '', mailbox: '', mailFrom: '', mailSubject: '' },
    ...scheduleFields(schedule, timeZone),
    timeZone,
    activeFrom: activeHours?.from ?? '',
    activeTo: activeHours?.to ?? '',
    endDate: endsAt === undefined ? '' : toWallTime(endsAt, timeZone).date,
  }
}

const linesOf = (text: string): string[] => text.split('\n').flatMap((line) => line.trim() || [])

function scheduleOf(fields: TimingFields): Schedule {
  const { mode: kind, time } = fields
  switch (kind) {
    case 'once':
      return { kind, at: instantOf(fields.at, fields.timeZone) }
    case 'every':
      return { kind, everyMs: Math.round(decimalOf(fields.every) * UNIT_MS[fields.unit]) }
    case 'daily':
      return { kind, time }
    case 'weekly':
      return { kind, time, days: fields.days.toSorted() }
    case 'cron':
      return { kind, expression: fields.cron.trim() }
    case 'after':
      return { kind, taskId: fields.after }
    case 'manual':
      return { kind }
    case 'webhook':
      return {
        kind,
        ...filled({ headers: linesOf(fields.hookHeaders), fields: linesOf(fields.hookFields) }),
      }
    case 'file':
      return { kind, folder: fields.fileFolder, ...filled({ match: fields.fileMatch.trim() }) }
    case 'mail': {
      const [mailbox, from, subject] = [fields.mailbox, fields.mailFrom, fields.mailSubject].map(
        (text) => text.trim(),
      )
      return { kind, account: fields.mailAccount, ...filled({ mailbox, from, subject }) }
    }
  }
}

/**
 * The fields are coarser than a timing: they have no milliseconds, no end within a day, and one name
 * for a repeated hour. So an instant whose field was left alone is taken from `before`.
 */
export function timingOf(fields: TimingFields, before: Unanchored): Unanchored {
  const { timeZone, activeFrom: from, activeTo: to, endDate } = fields
  const shown = timingFields({ ...before, timeZone }, 0)
  const isSameInstant = fields.mode === 'once' && shown.mode === 'once' && fields.at === shown.at
  const endOfDay = (): number => instantOf(`${endDate}T23:59:59`, timeZone) + SECOND_MS - 1
  return {
    schedule: isSameInstant ? before.schedule : scheduleOf(fields),
    timeZone,
    activeHours: from || to ? { from, to } : undefined,
    endsAt: endDate === shown.endDate ? before.endsAt : endDate ? endOfDay() : undefined,
  }
}
