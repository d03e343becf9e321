import { expect, onTestFinished, test, vi } from 'vitest'
import { read } from '@host/readers/documents.jobs'
import { lines, startReading } from './support'

vi.stubEnv('TZ', 'Europe/Berlin')

const event = (...all: string[]) => lines('BEGIN:VEVENT', ...all, 'END:VEVENT')
const calendar = (...all: string[]) =>
  lines('BEGIN:VCALENDAR', 'VERSION:2.0', ...all, 'END:VCALENDAR', '')
const reading = (source: string | Buffer, days?: string) =>
  read({ name: 'a.ics', bytes: Buffer.from(source) }, { maxImages: 0, days })
const eventsIn = async (source: string | Buffer, days: string) =>
  (await reading(source, days)).text.split('\n').filter((line) => /^\w{3} \d{4}-/.test(line))

const NEW_YORK = 'TZID=America/New_York'
const SERIES = calendar(
  event(
    'UID:a',
    `DTSTART;${NEW_YORK}:20200106T090000`,
    `DTEND;${NEW_YORK}:20200106T093000`,
    'RRULE:FREQ=WEEKLY;BYDAY=MO',
    'EXDATE:20270322T130000Z',
    'SUMMARY:Café call',
  ),
  event(
    'UID:a',
    `RECURRENCE-ID;${NEW_YORK}:20270329T090000`,
    'DTSTART:20270330T100000Z',
    'DURATION:PT1H',
    'SUMMARY:Café call',
    'STATUS:TENTATIVE',
  ),
  event(
    'UID:b',
    'DTSTART;VALUE=DATE:20270305',
    'DTEND;VALUE=DATE:20270310',
    'SUMMARY:Leave\\, Rome',
  ),
  event('UID:c', 'DTSTART;VALUE=DATE:19800317', 'RRULE:FREQ=YEARLY', 'SUMMARY:Birthday'),
)
const MARCH = '2027-03-08..2027-04-05'
const EVENTS = [
  'Fri 2027-03-05 to Tue 2027-03-09, all day: Leave, Rome',
  'Mon 2027-03-08 15:00-15:30: Café call',
  // New York has changed its clocks, and Berlin has not yet.
  'Mon 2027-03-15 14:00-14:30: Café call',
  'Wed 2027-03-17, all day: Birthday',
  'Tue 2027-03-30 12:00-13:00: Café call (tentative)',
  'Mon 2027-04-05 15:00-15:30: Café call',
]
const OUTLOOK_ZONE = lines(
  'BEGIN:VTIMEZONE',
  'TZID:Eastern Standard Time',
  'BEGIN:STANDARD',
  'DTSTART:16010101T020000',
  'TZOFFSETFROM:-0400',
  'TZOFFSETTO:-0500',
  'RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11',
  'END:STANDARD',
  'BEGIN:DAYLIGHT',
  'DTSTART:16010101T020000',
  'TZOFFSETFROM:-0500',
  'TZOFFSETTO:-0400',
  'RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3',
  'END:DAYLIGHT',
  'END:VTIMEZONE',
)

test.each([
  ['as it is', SERIES],
  ['with a byte-order mark and Windows line ends', `\uFEFF${SERIES.replaceAll('\n', '\r\n')}`],
  [
    'with old Mac line ends and empty lines',
    `\n${SERIES.replaceAll('END:VEVENT', '$&\n')}`.replaceAll('\n', '\r'),
  ],
  ['with spaces at the ends of lines', SERIES.replaceAll('\n', '  \n')],
  ['as UTF-16', Buffer.from(`\uFEFF${SERIES}`, 'utf16le')],
  [
    'folded inside a character',
    Buffer.from(Buffer.from(SERIES).toString('latin1').replaceAll('\xc3', '$&\r\n '), 'latin1'),
  ],
  [
    "with Outlook's zones",
    SERIES.replaceAll(NEW_YORK, 'TZID="Eastern Standard Time"').replace(
      'END:VCALENDAR',
      `${OUTLOOK_ZONE}\n$&`,
    ),
  ],
  ['with whole days that do not say so', SERIES.replaceAll(';VALUE=DATE', '')],
  [
    'as two calendars in one file',
    SERIES.replace('BEGIN:VEVENT\nUID:b', 'END:VCALENDAR\nBEGIN:VCALENDAR\n$&'),
  ],
])('recurrences, exceptions and zones are worked out, %s', async (_, source) => {
  expect(await eventsIn(source, MARCH)).toEqual(EVENTS)
})

test('a series ends by its count or its last date, and takes extra dates', async () => {
  const source = calendar(
    event(
      'UID:a',
      'DTSTART:20270131T080000',
      'RRULE:FREQ=MONTHLY;COUNT=2',
      'RDATE:20270210T080000',
      'SUMMARY:Count',
    ),
    event(
      'UID:b',
      `DTSTART;${NEW_YORK}:20270201T220000`,
      'RRULE:FREQ=DAILY;UNTIL=20270203T030000Z',
      'SUMMARY:Until',
    ),
    event(
      'UID:c',
      'DTSTART;VALUE=DATE:20260101',
      'RRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;UNTIL=20270228',
      'SUMMARY:Payday',
    ),
  )
  expect(await eventsIn(source, '2027-01-30..2027-12-31')).toEqual([
    'Sun 2027-01-31 08:00: Count',
    'Tue 2027-02-02 04:00: Until',
    'Wed 2027-02-03 04:00: Until',
    'Wed 2027-02-10 08:00: Count',
    'Fri 2027-02-26, all day: Payday',
    'Wed 2027-03-31 08:00: Count',
  ])
})

test('a long calendar gives the days around today and counts the rest, and an invitation is always shown', async () => {
  vi.setSystemTime('2027-03-15T08:00:00Z')
  onTestFinished(() => void vi.useRealTimers())
  const old = Array.from({ length: 3_000 }, (_, n) =>
    event(`UID:${n}`, 'DTSTART:20190101T090000Z', `SUMMARY:Old meeting ${n}`),
  )
  const { text, notes } = await reading(
    calendar(
      ...old,
      event('UID:x', 'DTSTART:20270315T090000Z', 'SUMMARY:Dentist', 'LOCATION:Mill Lane'),
    ),
  )
  expect(text).toContain(
    '[1 event from 2027-03-14 to 2027-04-14]\nMon 2027-03-15 10:00: Dentist\n  Where: Mill Lane',
  )
  expect(notes).toEqual(['a.ics: Not shown: 3,000 events on other days.'])
  expect(
    (await reading(calendar(event('DTSTART:20280601T090000Z', 'SUMMARY:Wedding')))).text,
  ).toContain('Thu 2028-06-01 11:00: Wedding')
})

test('what cannot be worked out is named, and the other events are kept', async () => {
  const source = calendar(
    event('UID:a', 'DTSTART;TZID=Office time:20270308T090000', 'SUMMARY:Review'),
    event('UID:b', 'DTSTART:soon', 'SUMMARY:Party'),
    event('UID:c', 'DTSTART:20200101T090000Z', 'RRULE:FREQ=SECONDLY', 'SUMMARY:Tick'),
  )
  const { text, notes } = await reading(source, MARCH)
  expect(text).toContain('Mon 2027-03-08 09:00: Review')
  expect(notes).toEqual(
    ['"Office time" is unknown', '"Party" could not', 'repeats too often'].map((part) =>
      expect.stringContaining(part),
    ),
  )
  await expect(reading(SERIES.slice(0, 300), MARCH)).rejects.toThrow(
    'a.ics is not a readable calendar',
  )
  await expect(reading(SERIES, 'next week')).rejects.toThrow('"next week" is not a span of days')
})

test('both tools take a span of days', async () => {
  const { read, fetch } = await startReading()
  for (const give of [read, fetch])
    expect((await give('a.ics', SERIES, { days: '2027-03-17' })).text).toContain(
      '[1 event from 2027-03-17 to 2027-03-17]\nWed 2027-03-17, all day: Birthday',
    )
})

test.each(['20270303', '20270303T180000'])('a series until %s includes that day', async (until) => {
  const rule = `RRULE:FREQ=DAILY;UNTIL=${until}`
  const source = calendar(
    event('UID:a', `DTSTART;${NEW_YORK}:20270302T120000`, rule, 'SUMMARY:Dose'),
  )
  const late = source.replace('T120000', 'T170000')
  for (const each of [source, late])
    expect(await eventsIn(each, '2027-03-01..2027-03-09')).toHaveLength(2)
})

test('a calendar is read in the encoding that its server names', async () => {
  const { fetch } = await startReading()
  const source = calendar(event('UID:a', 'DTSTART:20270104T090000Z', 'SUMMARY:Müll'))
  const type = 'text/calendar; charset=iso-8859-1'
  expect((await fetch('bins', Buffer.from(source, 'latin1'), { type })).text).toContain('Müll')
})
