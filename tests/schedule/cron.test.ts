import { Cron } from 'croner'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { describeCron, includesDay, readCron } from '@core/schedule/cron'
import { DAY_MS } from '@core/util/clock'

test.each([
  ['* * * * *', 'Every minute'],
  ['*/15 9-17 * * 1-5', 'Every 15 minutes, from 09:00 to 17:45, on weekdays'],
  ['@hourly', 'Every hour'],
  ['30 */2 * * *', 'Every 2 hours, at 30 minutes past the hour'],
  ['0 9-17 * * *', 'Every hour, from 09:00 to 17:00'],
  ['0 9,17 * * *', 'At 09:00 and 17:00, every day'],
  // A step starts again with each hour, day, month and year.
  ['*/45 * * * *', 'At 0 and 45 minutes past the hour'],
  ['5/20 * * * *', 'At 5, 25 and 45 minutes past the hour'],
  ['0 */7 * * *', 'At 00:00, 07:00, 14:00 and 21:00, every day'],
  ['0 9 */10 * *', 'At 09:00, on days 1, 11, 21 and 31 of the month'],
  ['0 9 1 */5 *', 'At 09:00, on day 1 of the month, only in January, June and November'],
  ['0 9 * * */2', 'At 09:00, on Tuesdays, Thursdays, Saturdays and Sundays'],
  ['0 9 * * 1/2', 'At 09:00, on Mondays, Wednesdays and Fridays'],
  ['0 9 * * 0-7/7', 'At 09:00, on Sundays'],
  // Either day field matches.
  ['0 9 1-7 * mon', 'At 09:00, on days 1 to 7 of the month and also on Mondays'],
  ['0 9 1 * */1', 'At 09:00, every day'],
  ['0 9 1-31 * 1', 'At 09:00, every day'],
  ['0 9 ? * 7', 'At 09:00, on Sundays'],
  ['0 9 * jul-sep sat-sun', 'At 09:00, on weekends, only in July to September'],
  ['0 9 15,L * *', 'At 09:00, on day 15 and the last day of the month'],
  ['0 9 * * 1#L', 'At 09:00, on the last Monday of the month'],
  ['0 9 * * 1-2L', 'At 09:00, on the last Monday and the last Tuesday of the month'],
  ['0 9 * * 1-2#1', 'At 09:00, on the first Monday and the first Tuesday of the month'],
  ['0 9 * * 1#1,1#3,5', 'At 09:00, on the first and third Monday of the month and also on Fridays'],
  ['0 9 * * 1,1#2', 'At 09:00, on Mondays'],
])('%s reads "%s"', (expression, sentence) => {
  expect(describeCron(readCron(expression))).toBe(sentence)
})

test.each(['0 22-2 * * *', '0 9 * * fri-mon', '0 9 * nov-feb *'])(
  '%s is refused, with the cure',
  (text) => {
    expect(() => readCron(text)).toThrow('cannot wrap around. Split it')
  },
)

test('the days of a rule are those that croner matches', () => {
  const field = (...items: string[]) =>
    fc.array(fc.constantFrom(...items), { minLength: 1, maxLength: 2 }).map((some) => some.join())
  const days = fc.tuple(
    field('*', '?', '1', '29-31', '*/2', '5/10', 'L'),
    field('*', 'feb', '*/5', '3-11'),
    field('*', '?', '7', '0', '5-7', 'sat-sun', '*/2', '1/2', '5L', '7#1', '1#5', '1-5#2', '3#L'),
  )
  const first = Date.UTC(2028, 0, 1) / DAY_MS
  const leapYear = Array.from({ length: 366 }, (_, n) => first + n)
  const property = fc.property(days, (fields) => {
    const expression = `0 0 ${fields.join(' ')}`
    const cron = new Cron(expression, { mode: '5-part', sloppyRanges: true, utcOffset: 0 })
    const rule = readCron(expression)
    expect(leapYear.filter((day) => includesDay(rule, day))).toEqual(
      leapYear.filter((day) => cron.match(new Date(day * DAY_MS))),
    )
  })
  fc.assert(property, { numRuns: 150, seed: 1 })
})
