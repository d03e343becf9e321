// The small pieces that schedules are typed in. Each reader gives undefined unless it understands
// the whole text.
import { DAY_MS } from '../util/clock'
import { InputError } from '../util/errors'
import { MONTHS, UNITS, WEEKDAYS } from './units'

const NUMBER_WORDS = 'one two three four five six seven eight nine ten eleven twelve'.split(' ')

export const tidy = (text: string): string =>
  text
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/[–—]/g, '-')
    .replace(/([ap])\.m\.?/g, '$1m')
    .trim()
    .replace(/\.$/, '')

/** "90s", "2 hours", "1h30m", "an hour and 5 minutes", "half an hour". */
export function readDuration(text: string): number | undefined {
  const digits = text
    .replace(/^(a )?half( an|-)? ?hour$/, '30 minutes')
    .replace(/^an? /, '1 ')
    .replace(/\b[a-z]+(?= )/g, (word) => String(NUMBER_WORDS.indexOf(word) + 1 || word))
  let total = 0
  const rest = digits.replace(/(\d+(?:\.\d+)?) ?([a-z]+)(?:,? and |,? )?/gy, (all, count, word) => {
    const unit = UNITS.find(({ name, short }) => [name, `${name}s`, ...short].includes(word))
    total += Number(count) * (unit?.ms ?? NaN)
    return unit ? '' : all
  })
  return rest === '' && digits !== '' ? Math.round(total) : undefined
}

/** "9", "9:00", "9.30pm", "17h30", "noon", as `HH:MM`. Without am or pm the clock has 24 hours. */
export function readClock(text: string): string | undefined {
  if (text === 'noon' || text === 'midday') return '12:00'
  if (text === 'midnight') return '00:00'
  const match = /^(\d{1,2})(?:[:.h]([0-5]\d)(?::00)?)? ?(am|pm|o'clock)?$/.exec(text)
  if (!match) return undefined
  const [, digits, minutes = '00', suffix] = match
  const hour = Number(digits)
  const twelveHour = suffix === 'am' || suffix === 'pm'
  if (twelveHour ? hour < 1 || hour > 12 : hour > 23) return undefined
  const hours = twelveHour ? (hour % 12) + (suffix === 'pm' ? 12 : 0) : hour
  return `${String(hours).padStart(2, '0')}:${minutes}`
}

function readName(names: string[], word: string): number | undefined {
  const index = names.findIndex((name) => name.toLowerCase().startsWith(word))
  return word.length >= 3 && index >= 0 ? index : undefined
}

/** "mon", "Tues", "mondays". */
export const readWeekday = (word: string): number | undefined =>
  readName(WEEKDAYS, word.replace(/s$/, ''))

/** "mon,thu", "monday and friday", "mon-fri", "weekends". */
export function readWeekdays(text: string): number[] | undefined {
  const days = new Set<number>()
  const spelled = text.replace(/weekdays?/g, 'mon-fri').replace(/weekends?( days?)?/g, 'sat-sun')
  const items = spelled.replace(/ ?- ?| to | through /g, '-').split(/(?:[ ,&/]|\band\b)+/)
  for (const item of items) {
    const ends = item.split('-').map(readWeekday)
    const [first, last] = [ends[0], ends.at(-1)]
    if (first === undefined || last === undefined || ends.length > 2) return undefined
    for (let i = 0; i <= (last - first + 7) % 7; i++) days.add((first + i) % 7)
  }
  return [...days].sort()
}

/** "2027-03-01", "01.03.2027", "1 March 2027", "March 1st". With no year it is the next such day from `today`. */
export function readDate(text: string, today: number): number | undefined {
  const iso = /^(\d{4})[-/](\d\d?)[-/](\d\d?)$/.exec(text)
  if (iso) return existingDay(Number(iso[1]), Number(iso[2]) - 1, Number(iso[3]))
  const [, first, sign, second, fullYear] = /^(\d\d?)([./-])(\d\d?)\2(\d{4})$/.exec(text) ?? []
  if (first) return numericDay(text, sign === '.', Number(first), Number(second), Number(fullYear))
  const dayFirst = text.replace(/^([a-z]+) (\d{1,2})(?:st|nd|rd|th)?\b/, '$2 $1')
  const [, date, name = '', year] =
    /^(?:the )?(\d{1,2})(?:st|nd|rd|th)? (?:of )?([a-z]+),?(?: (\d{4}))?$/.exec(dayFirst) ?? []
  const month = readName(MONTHS, name)
  if (month === undefined) return undefined
  if (year) return existingDay(Number(year), month, Number(date))
  const thisYear = new Date(today * DAY_MS).getUTCFullYear()
  return [thisYear, thisYear + 1]
    .map((each) => existingDay(each, month, Number(date)))
    .find((day) => day !== undefined && day >= today)
}

/** With dots the day always comes first. With slashes it depends on the country. */
function numericDay(
  text: string,
  dotted: boolean,
  first: number,
  second: number,
  year: number,
): number | undefined {
  const [dayFirst, monthFirst] = [
    existingDay(year, second - 1, first),
    existingDay(year, first - 1, second),
  ]
  if (dotted || monthFirst === undefined) return dayFirst
  if (dayFirst === undefined || first === second) return monthFirst
  throw new InputError(
    `"${text}" could be ${first} ${MONTHS[second - 1]} or ${second} ${MONTHS[first - 1]}. Write the month's name.`,
  )
}

function existingDay(year: number, month: number, date: number): number | undefined {
  const midnight = new Date(Date.UTC(year, month, date))
  const exists = midnight.getUTCMonth() === month && midnight.getUTCDate() === date
  return exists ? midnight.getTime() / DAY_MS : undefined
}
