import { DAY_MS, HOUR_MS, MINUTE_MS } from './clock'

/** The first use of Intl costs some 20 ms, which a command that prints no date should not pay. */
function onFirstUse(make: () => { format(value: number): string }): (value: number) => string {
  let made: ReturnType<typeof make> | undefined
  return (value) => (made ??= make()).format(value)
}

const dates = (options: Intl.DateTimeFormatOptions): ((at: number) => string) =>
  onFirstUse(() => new Intl.DateTimeFormat('en-GB', options))
const weekday = dates({ weekday: 'short' })
const date = dates({ day: 'numeric', month: 'short' })
const dateAndYear = dates({ dateStyle: 'medium' })

const midnight = (at: number): number => new Date(at).setHours(0, 0, 0, 0)

/** `09:00` */
export const formatClock = dates({ timeStyle: 'short' })

/** `3 Mar 2027, 09:00:05` */
export const formatExact = dates({ dateStyle: 'medium', timeStyle: 'medium' })

/** `Today`, `Tomorrow`, `Yesterday`, `Mon` for the coming week, otherwise `3 Mar`. */
export function formatDay(at: number, now: number): string {
  const days = Math.round((midnight(at) - midnight(now)) / DAY_MS)
  if (Math.abs(days) <= 1) return days === 0 ? 'Today' : days > 0 ? 'Tomorrow' : 'Yesterday'
  if (days > 0 && days < 7) return weekday(at)
  const thisYear = new Date(at).getFullYear() === new Date(now).getFullYear()
  return thisYear ? date(at) : dateAndYear(at)
}

/** `Tomorrow 09:00` */
export const formatDate = (at: number, now: number): string =>
  `${formatDay(at, now)} ${formatClock(at)}`

// Making a formatter costs more than the rest of starting a run.
const zoned = new Map<string, (at: number) => string>()

/** `Mon, 5 Jan 2026, 09:00`, for a model or a question. */
export function formatInZone(at: number, timeZone: string): string {
  const day = { weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' } as const
  const format =
    zoned.get(timeZone) ?? dates({ ...day, hour: '2-digit', minute: '2-digit', timeZone })
  zoned.set(timeZone, format)
  return format(at)
}

/** `in 8 s`, `just now`, `12 min ago`; beyond an hour, the date. */
export function formatRelative(at: number, now: number): string {
  const ahead = at - now
  const distance = Math.abs(ahead)
  if (distance >= HOUR_MS) return formatDate(at, now)
  if (distance < MINUTE_MS) return ahead > 0 ? `in ${Math.ceil(ahead / 1000)} s` : 'just now'
  const minutes = `${Math.floor(distance / MINUTE_MS)} min`
  return ahead > 0 ? `in ${minutes}` : `${minutes} ago`
}

/** `320 ms`, `1.4 s`, `2 min 5 s`, `3 h 20 min` */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))} s`
  const seconds = Math.round(ms / 1000)
  const [count, large, small] =
    seconds < 3600 ? [seconds, 'min', 's'] : [Math.floor(seconds / 60), 'h', 'min']
  const rest = count % 60
  return `${Math.floor(count / 60)} ${large}${rest ? ` ${rest} ${small}` : ''}`
}

/** A stopwatch: `0:14` */
export function formatElapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000))
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`
}

/** `840`, `12.3K` */
export const formatTokens = onFirstUse(
  () => new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }),
)

/** `$1.20`; under a cent, two significant digits. */
export function formatMoney(usd: number): string {
  const digits = usd > 0 && usd < 0.01 ? { maximumSignificantDigits: 2 } : {}
  return usd.toLocaleString('en', { style: 'currency', currency: 'USD', ...digits })
}

/** `12 kB`, `25.1 MB`, `2.5 GB`. Rounded up, so that a size past a limit never reads as the limit. */
export function formatBytes(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`
  return bytes < 1e9 ? `${Math.ceil(bytes / 1e5) / 10} MB` : `${Math.ceil(bytes / 1e8) / 10} GB`
}

/** `1 run`, `3 runs` */
export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`

/** `YYYY-MM-DD` in the computer's zone. */
export function dayOf(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 10)
}
