// Every pattern here is anchored and has one way to match, which keeps hostile lines linear.
const BULLET = /^(?:[-*]\s|•|\d{1,4}[.)]\s)/
const AMOUNT = /^([-−+]?)[$€£¥]?\s?([-−]?)(\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(\.\d+)?(\D{0,24})$/
/** Around a colon: `9:30`, but not `Q1:120`. */
const CLOCK_TIME = /(?<!\w)\d{1,2}:\d\d(?!\d)/

const COUNTS: Record<string, number> = {
  ...{ k: 1e3, thousand: 1e3, m: 1e6, mn: 1e6, million: 1e6 },
  ...{ b: 1e9, bn: 1e9, billion: 1e9, t: 1e12, tn: 1e12, trillion: 1e12 },
}
/** Units that can share a chart. Which of them `m` is depends on the bars beside it. */
const MEASURES: Record<string, number>[] = [
  { b: 1, byte: 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 },
  {
    ms: 1e-3,
    s: 1,
    sec: 1,
    second: 1,
    m: 60,
    min: 60,
    minute: 60,
    h: 3_600,
    hr: 3_600,
    hour: 3_600,
    d: 86_400,
    day: 86_400,
  },
  { mm: 1e-3, cm: 1e-2, m: 1, km: 1e3 },
  { mg: 1e-3, g: 1, kg: 1e3, t: 1e6 },
]

export const BADGE = /^[#!$@][^\s#]/
export const FINDING = /^(?:\*\*)?(success|info|error)(?::\*\*|\*\*:|:)/i
export const TODO = /^\[([ x]?)\](?!\()/i
export const FEEDBACK = /^([^:.!?][^:!?]{0,39}):(?:\*\*)?\s/

/** A line without its bullet or number. */
export const unlisted = (line: string): string => line.trim().replace(BULLET, '').trim()

export interface Bar {
  label: string
  value: number
  /** The number as it was written, with its unit. */
  shown: string
}

/** In the singular. */
const unitOf = ({ shown }: Bar): string =>
  (/\d ?([a-z]+)/i.exec(shown)?.[1] ?? '').toLowerCase().replace(/(?<=..)s$/, '')

/** Brings the bars of one chart to one scale: `$1.2m` beside `$900k`, or `2 GB` beside `900 MB`. */
export function onOneScale(bars: Bar[]): Bar[] {
  const units = bars.map(unitOf).filter(Boolean)
  const scales =
    [COUNTS, ...MEASURES].find((measure) => units.every((unit) => Object.hasOwn(measure, unit))) ??
    COUNTS
  return bars.map((bar) => {
    const unit = unitOf(bar)
    return Object.hasOwn(scales, unit) ? { ...bar, value: bar.value * (scales[unit] ?? 1) } : bar
  })
}

export function readBar(marked: string): Bar | null {
  const line = marked.replaceAll('**', '')
  const colon = line.lastIndexOf(':')
  if (colon < 1 || CLOCK_TIME.test(line.slice(Math.max(0, colon - 3), colon + 4))) return null
  const shown = line.slice(colon + 1).trim()
  const amount = AMOUNT.exec(shown)
  if (!amount) return null
  const [, sign = '', innerSign, whole = '', fraction = ''] = amount
  const size = Number(whole.replaceAll(',', '') + fraction)
  const value = size * (innerSign || /[-−]/.test(sign) ? -1 : 1)
  return Number.isFinite(value) ? { label: line.slice(0, colon).trim(), value, shown } : null
}
