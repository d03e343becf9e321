// Every pattern here is anchored and has one way to match, which keeps hostile lines linear.
const BULLET = /^(?:[-*]\s|•|\d{1,4}[.)]\s)/
const AMOUNT = /^([-−+]?)[$€£¥]?\s?([-−]?)(\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(\.\d+)?(\D{0,24})$/
const SCALES: Record<string, number> = { k: 1e3, K: 1e3, M: 1e6, B: 1e9, bn: 1e9 }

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

export function readBar(line: string): Bar | null {
  const colon = line.lastIndexOf(':')
  if (colon < 1 || /^\d:\d$/.test(line.slice(colon - 1, colon + 2))) return null
  const shown = line.slice(colon + 1).trim()
  const amount = AMOUNT.exec(shown)
  if (!amount) return null
  const [, sign = '', innerSign, whole = '', fraction = '', unit = ''] = amount
  const size = Number(whole.replaceAll(',', '') + fraction)
  const scale = SCALES[/^(?:[kKMB]|bn)\b/.exec(unit)?.[0] ?? ''] ?? 1
  const value = size * scale * (innerSign || /[-−]/.test(sign) ? -1 : 1)
  return Number.isFinite(value) ? { label: line.slice(0, colon).trim(), value, shown } : null
}
