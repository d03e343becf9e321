import { expect, test } from 'vitest'
import {
  parseClock,
  parseDuration,
  parseHours,
  parseInstant,
  parseWhen,
} from '@core/schedule/words'
import { describeTiming } from '@core/tasks/triggers'
import { InputError } from '@core/util/errors'

const ZONE = 'America/Toronto'
// A Tuesday, 10:00 in that zone.
const NOW = Date.parse('2027-01-05T15:00:00Z')

const summary = (text: string) =>
  describeTiming({ schedule: parseWhen(text, NOW, ZONE), timeZone: ZONE, anchorAt: NOW }).replace(
    ` (${ZONE})`,
    '',
  )

test.each([
  ['weekdays at 8:30', 'Weekdays at 08:30'],
  ['Every weekday at 9 A.M.', 'Weekdays at 09:00'],
  ['mon-fri 17:00', 'Weekdays at 17:00'],
  ['on weekends at noon', 'Weekends at 12:00'],
  ['every Monday and Thursday at 9', 'Mondays and Thursdays at 09:00'],
  ['sundays 12am', 'Sundays at 00:00'],
  ['9am every day', 'Every day at 09:00'],
  ['every evening at 6', 'Every day at 18:00'],
  ['every night at 2', 'Every day at 02:00'],
  ['every friday afternoon at 3', 'Fridays at 15:00'],
  ['every 2 hours', 'Every 2 hours'],
  ['every two days', 'Every 2 days'],
  ['every half hour', 'Every 30 minutes'],
  ['hourly', 'Every hour'],
  ['every 90s', 'Every 90 seconds'],
  ['tomorrow 5pm', 'Once on Wed 6 Jan 2027 at 17:00'],
  ['tonight at 9', 'Once on Tue 5 Jan 2027 at 21:00'],
  ['at 9', 'Once on Wed 6 Jan 2027 at 09:00'],
  ['in an hour and 5 minutes', 'Once on Tue 5 Jan 2027 at 11:05'],
  ['tuesday at 9', 'Once on Tue 12 Jan 2027 at 09:00'],
  ['January 2nd at 8pm', 'Once on Sun 2 Jan 2028 at 20:00'],
  ['2027-03-01 9:15', 'Once on Mon 1 Mar 2027 at 09:15'],
  ['04.03.2027 09:15', 'Once on Thu 4 Mar 2027 at 09:15'],
  ['4.3.2027, 9.15pm', 'Once on Thu 4 Mar 2027 at 21:15'],
  ['25/03/2027 9:00', 'Once on Thu 25 Mar 2027 at 09:00'],
  ['03/25/2027 9:00', 'Once on Thu 25 Mar 2027 at 09:00'],
  ['first of the month at 9', 'At 09:00, on day 1 of the month'],
  ['monthly on the 15th at 7:30pm', 'At 19:30, on day 15 of the month'],
  ['last day of the month at 18:00', 'At 18:00, on the last day of the month'],
  ['the first monday of every month at 9', 'At 09:00, on the first Monday of the month'],
])('"%s" is read as "%s"', (text, expected) => {
  expect(summary(text)).toBe(expected)
})

test.each([
  '',
  '9',
  'soon',
  'march 5',
  'every other tuesday at 9',
  'every 2 days at 9',
  'every 2 hours on weekdays',
  'every month',
  'weekdays at 9 except holidays',
  'weekdays at 9 and 17',
  'next friday at 9',
  'tomorrow at 13pm',
  'tomorrow at 9 PST',
  'friday night at 1',
  'every morning at 9pm',
  'tonight at 9am',
  '30 february at 9',
  '2027-02-30T09:00:00Z',
  '01/02/2027 9:00',
])('"%s" is refused, not guessed', (text) => {
  expect(() => parseWhen(text, NOW, ZONE)).toThrow(InputError)
})

test('a day with no time asks for one', () => {
  expect(() => parseWhen('every monday', NOW, ZONE)).toThrow('needs a time of day')
})

test('lengths, clock times and hours are read as people type them', () => {
  expect(['1h30m', '1.5 Hours', ' 90  min'].map(parseDuration)).toEqual(Array(3).fill(5_400_000))
  expect(['9', '9:00', '9am', '09:00:00', '9.00 AM'].map(parseClock)).toEqual(
    Array(5).fill('09:00'),
  )
  expect(parseHours('10pm to 6am')).toEqual({ from: '22:00', to: '06:00' })
  expect(() => parseHours('9-5')).toThrow('Add am and pm')
  for (const text of ['90', '-5s', '5 months', '1,5 hours']) {
    expect(() => parseDuration(text)).toThrow('not a length of time')
  }
})

test('an instant is in the given zone unless it has its own offset', () => {
  const read = (text: string, bareDate?: 'end') =>
    new Date(parseInstant(text, NOW, ZONE, bareDate)).toISOString()
  expect(read('2027-07-01T09:00:30')).toBe('2027-07-01T13:00:30.000Z')
  expect(read('2027-07-01T09:00:00.250+02:00')).toBe('2027-07-01T07:00:00.250Z')
  expect(read('2027-07-01', 'end')).toBe('2027-07-02T03:59:59.999Z')
  expect(read('01.07.2027', 'end')).toBe('2027-07-02T03:59:59.999Z')
  expect(() => read('01/07/2027', 'end')).toThrow('could be 1 July or 7 January')
  expect(() => read('2027-07-01')).toThrow('not a date and time')
})

test('a summary names active hours, the end date and a foreign zone', () => {
  expect(
    describeTiming({
      schedule: { kind: 'every', everyMs: 3_600_000 },
      timeZone: 'Pacific/Chatham',
      anchorAt: NOW,
      activeHours: { from: '09:00', to: '17:00' },
      endsAt: NOW,
    }),
  ).toBe('Every hour, between 09:00 and 17:00, until 6 Jan 2027 (Pacific/Chatham)')
})
