import ICAL from 'ical.js'
import { weekdayOf } from '@core/schedule/calendar'
import { WEEKDAYS } from '@core/schedule/units'
import { dayAt, dayClock, isZone, localZone, toWallTime, type DayClock } from '@core/schedule/zone'
import { DAY_MS, SECOND_MS } from '@core/util/clock'
import { InputError, messageOf } from '@core/util/errors'
import { plural } from '@core/util/format'
import { oneLine } from '@core/util/text'
import type { Collector, Reader } from './collector'
import type { Source } from './formats'
import { decodeText } from './text'

type Time = InstanceType<typeof ICAL.Time>
type Recur = InstanceType<typeof ICAL.Recur>
type Component = InstanceType<typeof ICAL.Component>

const DAYS_BACK = 1
const DAYS_AHEAD = 30
/** So few events are all worth showing, as with an invitation for next year. */
const FEW_EVENTS = 20
const MAX_STEPS = 100_000
const MAX_REPEATS_SHOWN = 2_000

interface Occurrence {
  component: Component
  start: Time
  end: Time
}

interface Span {
  firstDay: number
  lastDay: number
}

export const readCalendar: Reader = async (source, collector) => {
  const zone = collector.timeZone ?? localZone()
  collector.onEnd(() => clocks.clear())
  const span =
    collector.days === 'all' ? undefined : spanOf(collector.days, dayAt(Date.now(), zone))
  const calendars = parse(source)
  const marks = calendars.flatMap((calendar) => registerZones(calendar, collector))
  const components = calendars.flatMap((calendar) => calendar.getAllSubcomponents())
  const events = components.filter((component) => component.name === 'vevent')
  const todos = components.filter((component) => component.name === 'vtodo')
  // A moved or cancelled date of a series is an event of its own, which names the date it replaces.
  const replaced = new Set<string>()
  const keyOf = (event: Component, time: Time): string =>
    `${event.getFirstPropertyValue('uid')} ${instantOf(time, zone)}`
  const shown: Occurrence[] = []
  const outside: Occurrence[] = []
  const attempt = (event: Component, work: () => void): void => {
    try {
      work()
    } catch (error) {
      marks.push(
        collector.missing(
          `The dates of "${titleOf(event)}" could not all be worked out: ${messageOf(error)}`,
        ),
      )
    }
  }
  for (const event of events.filter((each) => each.hasProperty('recurrence-id')))
    attempt(event, () =>
      replaced.add(keyOf(event, event.getFirstPropertyValue('recurrence-id') as Time)),
    )
  for (const event of events) {
    attempt(event, () => {
      const before = shown.length
      const first = firstOf(event)
      for (const each of span ? occurrences(first, span, zone) : [])
        if (event.hasProperty('recurrence-id') || !replaced.has(keyOf(event, each.start)))
          shown.push(each)
      if (shown.length === before) outside.push(first)
    })
  }

  const list = (all: Occurrence[], withRules: boolean): string[] =>
    all
      .map((each) => ({ at: instantOf(each.start, zone), text: eventText(each, zone, withRules) }))
      .sort((a, b) => a.at - b.at || a.text.localeCompare(b.text))
      .map(({ text }) => text)
  const title = calendars[0]?.getFirstPropertyValue('x-wr-calname')
  const lines = [
    ...(title ? [`Calendar: ${title}`] : []),
    `Times are in ${zone}.`,
    ...new Set(marks),
  ]
  if (span) {
    lines.push(
      `[${plural(shown.length, 'event')} from ${isoDay(span.firstDay)} to ${isoDay(span.lastDay)}]`,
    )
    for (const line of list(shown, false)) lines.push(line)
  }
  const others = plural(outside.length, 'event')
  if (span && outside.length > 0 && (collector.days || outside.length > FEW_EVENTS)) {
    const gap = `Not shown: ${others} on other days.`
    lines.push(collector.days ? `[${gap}]` : collector.missing(gap))
  } else if (span && outside.length > 0)
    lines.push(`[${others} on other days]`, ...list(outside, true))
  if (span && !collector.days)
    lines.push('[For other days, read it with days "YYYY-MM-DD..YYYY-MM-DD".]')
  return lines
    .concat(
      span ? [] : list(outside, true),
      todos.map((todo) => todoText(todo, zone)),
    )
    .join('\n')
}

function parse({ name, bytes, type }: Source): Component[] {
  // Lines are folded by bytes, so a fold can lie inside a character.
  const unfolded = Buffer.from(
    Buffer.from(bytes)
      .toString('latin1')
      .replace(/\r?\n[ \t]/g, ''),
    'latin1',
  )
  const text = decodeText(unfolded, name, type)
    .replace(/(?<![ \t])[ \t]+$/gm, '')
    // Many programs write a whole day without saying that it is one.
    .replace(/^(DTSTART|DTEND|DUE|EXDATE|RDATE|RECURRENCE-ID)(?=:\d{8}(,|$))/gm, '$1;VALUE=DATE')
  try {
    const parsed = ICAL.parse(text.trim()) as unknown[]
    const roots = (typeof parsed[0] === 'string' ? [parsed] : parsed) as unknown[][]
    if (roots[0]?.[0] !== 'vcalendar') throw new Error('it does not begin with BEGIN:VCALENDAR')
    return roots.map((root) => new ICAL.Component(root))
  } catch (error) {
    throw new InputError(`${name} is not a readable calendar: ${oneLine(messageOf(error), 200)}.`)
  }
}

function spanOf(days: string | undefined, today: number): Span {
  if (!days?.trim()) return { firstDay: today - DAYS_BACK, lastDay: today + DAYS_AHEAD }
  if (/^\s*today\s*$/i.test(days)) return { firstDay: today, lastDay: today }
  const dates = days.match(/\d{4}-\d\d-\d\d/g) ?? []
  const [firstDay = NaN, lastDay = firstDay] = dates.map((date) => Date.parse(date) / DAY_MS)
  if (firstDay <= lastDay) return { firstDay, lastDay }
  throw new InputError(
    `"${days}" is not a span of days. Write it as ${isoDay(today)}..${isoDay(today + 7)}.`,
  )
}

/** Many programs name a zone without defining it, and ical.js would take its times as local. */
function registerZones(calendar: Component, collector: Collector): string[] {
  const defined = new Set(
    calendar.getAllSubcomponents('vtimezone').map((zone) => zone.getFirstPropertyValue('tzid')),
  )
  const named = calendar
    .getAllSubcomponents()
    .flatMap((each) => each.getAllProperties().map((property) => property.getParameter('tzid')))
  return [...new Set(named)].flatMap((tzid) => {
    if (typeof tzid !== 'string' || defined.has(tzid)) return []
    const name = [tzid, /[A-Za-z]+\/[\w+-]+$/.exec(tzid)?.[0] ?? tzid].find(isZone)
    if (!name)
      return collector.missing(
        `The time zone "${tzid}" is unknown, so its times are shown as written.`,
      )
    const zone = new ICAL.Timezone({ tzid })
    zone.utcOffset = (time) => (wallOf(time) - wallToInstant(wallOf(time), name)) / SECOND_MS
    ICAL.TimezoneService.register(zone)
    return []
  })
}

const wallOf = ({ year, month, day, hour, minute, second }: Time): number =>
  Date.UTC(year, month - 1, day, hour, minute, second)

/** Many series pass the same days, and finding a day's offsets is slow. */
const clocks = new Map<string, DayClock>()

function wallToInstant(wall: number, zone: string): number {
  const day = Math.floor(wall / DAY_MS)
  const key = `${zone} ${day}`
  const clock = clocks.get(key) ?? dayClock(day, zone)
  clocks.set(key, clock)
  return clock.first(wall - day * DAY_MS)
}

/** A whole day, or a time with no zone, means the same on every clock. */
const instantOf = (time: Time, zone: string): number =>
  time.isDate || time.zone === ICAL.Timezone.localTimezone
    ? wallToInstant(wallOf(time), zone)
    : time.toUnixTime() * SECOND_MS

function firstOf(component: Component): Occurrence {
  const event = new ICAL.Event(component, { exceptions: [] })
  if (!event.startDate) throw new Error('it has no start.')
  return { component, start: event.startDate, end: event.endDate }
}

function* occurrences(
  first: Occurrence,
  { firstDay, lastDay }: Span,
  zone: string,
): Generator<Occurrence> {
  const { component } = first
  const [from, to] = [
    wallToInstant(firstDay * DAY_MS, zone),
    wallToInstant((lastDay + 1) * DAY_MS, zone),
  ]
  const isInSpan = ({ start, end }: Occurrence): boolean =>
    instantOf(start, zone) < to && (instantOf(end, zone) > from || instantOf(start, zone) >= from)
  if (component.getFirstProperty('recurrence-id')?.getParameter('range'))
    throw new Error('a change to all later dates of a series is not supported.')
  if (!component.hasProperty('rrule') && !component.hasProperty('rdate')) {
    if (isInSpan(first)) yield first
    return
  }

  const length = first.end.subtractDateTz(first.start)
  // Offsets are slow to work out, and no zone is a whole day away.
  const tooEarly = from - DAY_MS - length.toSeconds() * SECOND_MS
  const excluded = valuesOf(component, 'exdate')
  const skipped = new Set(
    excluded.map((time) => (time.isDate ? time.toString() : instantOf(time, zone))),
  )
  const extra = valuesOf(component, 'rdate').sort((a, b) => wallOf(a) - wallOf(b))
  const series = component
    .getAllProperties('rrule')
    .map((rule) => ruleFor(rule.getFirstValue() as Recur, first.start).iterator(first.start))
  const given = [first.start, ...extra]
  let count = 0
  for (const next of [...series.map((each) => () => each.next()), () => given.shift()]) {
    for (let start = next(), steps = 0; start; start = next()) {
      if (++steps > MAX_STEPS || count >= MAX_REPEATS_SHOWN)
        throw new Error('it repeats too often.')
      if (wallOf(start) > to + DAY_MS && start !== first.start) break
      if (wallOf(start) < tooEarly) continue
      const at = instantOf(start, zone)
      if (skipped.has(at) || skipped.has(start.toString().slice(0, 10))) continue
      skipped.add(at)
      const each = { component, start: start.clone(), end: start.clone() }
      each.end.addDuration(length)
      if (isInSpan(each) && ++count) yield each
    }
  }
}

/** An end with no zone is on the series' own clock, and an end with no time includes its day. */
function ruleFor(written: Recur, start: Time): Recur {
  const rule = written.clone()
  const { until } = rule
  if (!until || start.isDate || until.zone === ICAL.Timezone.utcTimezone) return rule
  const { year, month, day } = until
  const { hour, minute, second } = until.isDate ? { hour: 23, minute: 59, second: 59 } : until
  rule.until = new ICAL.Time({ year, month, day, hour, minute, second, isDate: false }, start.zone)
  return rule
}

const valuesOf = (component: Component, name: string): Time[] =>
  component
    .getAllProperties(name)
    .flatMap((property) =>
      property
        .getValues()
        .map((value: Time | { start: Time }) => ('start' in value ? value.start : value)),
    )

const isoDay = (day: number): string => new Date(day * DAY_MS).toISOString().slice(0, 10)
const dayText = (day: number): string => `${WEEKDAYS[weekdayOf(day)]?.slice(0, 3)} ${isoDay(day)}`
const titleOf = (component: Component): string =>
  `${component.getFirstPropertyValue('summary') ?? 'Untitled'}`

function whenText(start: Time, end: Time, zone: string): string {
  const [from, to] = [instantOf(start, zone), instantOf(end, zone)]
  const [firstDay, lastDay] = [dayAt(from, zone), dayAt(to, zone)]
  // The end of a whole-day event is the day after its last.
  if (start.isDate)
    return `${dayText(firstDay)}${lastDay - 1 > firstDay ? ` to ${dayText(lastDay - 1)}` : ''}, all day`
  const until = `${lastDay > firstDay ? ` to ${dayText(lastDay)} ` : '-'}${toWallTime(to, zone).time}`
  return `${dayText(firstDay)} ${toWallTime(from, zone).time}${to > from ? until : ''}`
}

function eventText(
  { component, start, end }: Occurrence,
  zone: string,
  withRules: boolean,
): string {
  const value = (name: string): string => `${component.getFirstPropertyValue(name) ?? ''}`.trim()
  const people = (name: string): string =>
    component
      .getAllProperties(name)
      .map((person) => {
        const who =
          person.getParameter('cn') ?? `${person.getFirstValue()}`.replace(/^mailto:/i, '')
        return person.getParameter('partstat') === 'DECLINED' ? `${who} (declined)` : who
      })
      .join(', ')
  const dates = (name: string): string =>
    valuesOf(component, name)
      .map((time) => whenText(time, time, zone))
      .join('; ')
  const isCancelled = component.parent?.getFirstPropertyValue('method') === 'CANCEL'
  const status = isCancelled ? 'cancelled' : value('status').toLowerCase().replace('confirmed', '')
  const details = Object.entries({
    Where: value('location'),
    Organiser: people('organizer'),
    With: people('attendee'),
    Link: value('url'),
    ...(withRules && {
      Repeats: value('rrule'),
      Also: dates('rdate'),
      Except: dates('exdate'),
      Replaces: dates('recurrence-id'),
    }),
    Notes: value('description').replace(/\s+/g, ' '),
  }).flatMap(([label, text]) => (text ? `\n  ${label}: ${text}` : []))
  return `${whenText(start, end, zone)}: ${titleOf(component)}${status && ` (${status})`}${details.join('')}`
}

function todoText(todo: Component, zone: string): string {
  const due = todo.getFirstPropertyValue('due') as Time | null
  const isDone =
    todo.hasProperty('completed') || todo.getFirstPropertyValue('status') === 'COMPLETED'
  return `${isDone ? 'Done' : 'To do'}: ${titleOf(todo)}${due ? `, due ${whenText(due, due, zone)}` : ''}`
}
