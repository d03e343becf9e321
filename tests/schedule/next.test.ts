import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Schedule, Timing } from '@core/schema'
import { timingProblems } from '@core/schedule/check'
import { dueBetween, nextOccurrence, upcoming } from '@core/schedule/next'
import { parseWeekly } from '@core/schedule/words'
import cases from './next-times.json'

const at = Date.parse
const iso = (times: number[]) => times.map((time) => new Date(time).toISOString())
const START = at('2027-01-01T00:00:00Z')
const HOUR = 3_600_000
const timing = (schedule: Schedule, rest: Partial<Timing> = {}): Timing => ({
  schedule,
  timeZone: 'UTC',
  anchorAt: START,
  ...rest,
})
const cron = (expression: string): Schedule => ({ kind: 'cron', expression })
const every = (everyMs: number): Schedule => ({ kind: 'every', everyMs })

test.each(cases)('gives the right times: $why', (each) => {
  const schedule: Schedule = each.daily
    ? { kind: 'daily', time: each.daily }
    : each.weekly
      ? parseWeekly(each.weekly)
      : cron(each.cron!)
  const times = upcoming(timing(schedule, { timeZone: each.tz }), at(each.from), each.next.length)
  expect(iso(times)).toEqual(each.next)
})

test('a repeat starts one interval after its anchor and never drifts', () => {
  expect(nextOccurrence(timing(every(5_000)), START)).toBe(START + 5_000)
  expect(nextOccurrence(timing(every(5_000)), START + 600_123)).toBe(START + 605_000)
})

test('a repeat keeps going when the clock is set back before its anchor', () => {
  expect(nextOccurrence(timing(every(HOUR)), START - 100.5 * HOUR)).toBe(START - 100 * HOUR)
})

test('several times inside one gap run once, and a gap at the end of a day does too', () => {
  const newYork = timing(cron('0,30 2,3 * * *'), { timeZone: 'America/New_York' })
  expect(iso(upcoming(newYork, at('2027-03-14T00:00Z'), 2))).toEqual([
    '2027-03-14T07:00:00.000Z',
    '2027-03-14T07:30:00.000Z',
  ])
  const nuuk = timing(cron('0 0,23 * * *'), { timeZone: 'America/Nuuk' })
  expect(iso(upcoming(nuuk, at('2027-03-27T12:00Z'), 2))).toEqual([
    '2027-03-28T01:00:00.000Z',
    '2027-03-29T00:00:00.000Z',
  ])
})

test.each([
  ['0 9 L * *', '2027-01-31T09:00Z'],
  ['0 9 * * 1#2', '2027-01-11T09:00Z'],
  ['0 9 * * 5L', '2027-01-29T09:00Z'],
  ['0 0 29 2 *', '2028-02-29T00:00Z'],
  ['5/15 * * * 7', '2027-01-03T00:05Z'],
  ['0 0 * feb WED', '2027-02-03T00:00Z'],
  ['@monthly', '2027-02-01T00:00Z'],
])('cron %s is next due at %s', (expression, expected) => {
  expect(nextOccurrence(timing(cron(expression)), START)).toBe(at(expected))
})

test('active hours may cross midnight, and nothing is due after the end date', () => {
  const night = { activeHours: { from: '22:00', to: '02:00' }, endsAt: at('2027-01-02T00:00Z') }
  for (const schedule of [every(2 * HOUR), cron('0 */2 * * *')]) {
    expect(iso(upcoming(timing(schedule, night), START, 9))).toEqual([
      '2027-01-01T02:00:00.000Z',
      '2027-01-01T22:00:00.000Z',
      '2027-01-02T00:00:00.000Z',
    ])
  }
})

test('ten years of missed seconds or minutes are counted exactly', () => {
  const now = at('2037-01-01T00:00:00Z')
  const paris = { timeZone: 'Europe/Paris' }
  expect(dueBetween(timing(every(1_000)), START + 1_000, now, 2)).toEqual({
    count: (now - START) / 1_000,
    newest: [now - 1_000, now],
  })
  expect(dueBetween(timing(cron('* * * * *'), paris), START + 60_000, now, 1)).toEqual({
    count: (now - START) / 60_000,
    newest: [now],
  })
  const office = timing(every(1_000), { ...paris, activeHours: { from: '09:00', to: '17:00' } })
  expect(dueBetween(office, START + 8 * HOUR, now, 0).count).toBe(3_653 * (8 * 3_600 + 1))
})

test('counting agrees with stepping from one due time to the next, across clock changes', () => {
  const timings = fc.record({
    schedule: fc.constantFrom<Schedule>(
      every(47 * 60_000),
      cron('*/30 * * * *'),
      cron('15,45 0-3,23 * * *'),
      { kind: 'daily', time: '02:30' },
    ),
    timeZone: fc.constantFrom('America/New_York', 'Australia/Lord_Howe', 'America/Havana'),
    anchorAt: fc.constant(START),
    activeHours: fc.constantFrom(undefined, { from: '23:00', to: '02:30' }),
  })
  const starts = fc.constantFrom('2027-03-12', '2027-04-02', '2027-10-01', '2027-11-05').map(at)
  fc.assert(
    fc.property(timings, starts, fc.nat(72 * HOUR), (each, from, spanMs) => {
      const stepped = [nextOccurrence(each, from)!]
      const now = stepped[0]! + spanMs
      for (let next; (next = nextOccurrence(each, stepped.at(-1)!)!) <= now;) stepped.push(next)
      const counted = dueBetween(each, stepped[0]!, now, 10)
      expect(counted).toEqual({ count: stepped.length, newest: stepped.slice(-10) })
    }),
    { seed: 1, numRuns: 60 },
  )
})

test.each<[string, RegExp, Timing]>([
  ['at', /past/, timing({ kind: 'once', at: START - 1 })],
  ['every', /at least 1 second/, timing(every(0))],
  ['every', /at least 1 second/, timing(every(NaN))],
  ['time', /time of day/, timing({ kind: 'daily', time: '25:00' })],
  ['days', /at least one day/, timing({ kind: 'weekly', days: [], time: '09:00' })],
  ['cron', /never fires/, timing(cron('0 0 30 2 *'))],
  ['cron', /five fields/, timing(cron('* * * * * *'))],
  ['cron', /hour: 25/, timing(cron('0 25 * * *'))],
  ['timeZone', /Mars/, timing(every(HOUR), { timeZone: 'Mars/Olympus' })],
  ['endsAt', /before the first run/, timing(every(HOUR), { endsAt: START + 1 })],
  [
    'activeHours',
    /never due/,
    timing(every(24 * HOUR), { activeHours: { from: '09:00', to: '17:00' } }),
  ],
])('a bad %s is explained beside its field: %s', (field, message, each) => {
  expect(timingProblems(each, START)).toMatchObject([
    { field, message: expect.stringMatching(message) },
  ])
})
