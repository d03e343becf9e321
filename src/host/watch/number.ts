import { InputError } from '@core/util/errors'
import { oneLine } from '@core/util/text'
import type { Values } from './snapshot'

const MAX_LENGTH = 200
/** Digits with their separators. A space or an apostrophe belongs to it only before three digits. */
const NUMBER =
  /(?:(?<![\p{L}\d])[-−–]\p{Sc}?)?(?:\d+|(?<![\p{L}.])(?=\.\d))(?:[.,]\d+|[ '’\u00a0\u202f]\d{3}(?!\d))*(?:e[-+]?\d+)?/gu
/** With these currencies, or a price written as 24,- a full stop before three digits marks thousands. */
const COMMA_CURRENCY = /€|₺|\d,[-–—]|R\$|(?<!\p{L})(EUR|kr|zł|Kč|Ft|TL)(?!\p{L})/iu

/** The one number in what is watched, or why there is not exactly one. */
export function numberIn({ kind, entries }: Values): number | InputError {
  if (kind === 'feed' || kind === 'folder')
    return new InputError(`A limit needs one number, and this is a ${kind}.`)
  const advice = 'Narrow it with a CSS selector, a JSON path or lines to ignore.'
  if (entries.length > (kind === 'json' ? 1 : MAX_LENGTH))
    return new InputError(
      `A limit needs one number, and this has ${entries.length} values. ${advice}`,
    )
  const text = entries.map(({ value }) => value).join('\n')
  if (kind === 'json' && /^-?\d/.test(text)) return Number(text)

  const current = text
    // An old price is struck out, and cents are often raised.
    .replace(/\[struck out: .*?\]/gs, '')
    .replace(/(\p{Sc} ?[\d,]+)\.?\^(\d\d)(?!\d)/u, '$1.$2')
    .replace(/(\d)[.,]?\^(\d\d) ?(?=\p{Sc})/u, '$1,$2')
  const found = text.length > MAX_LENGTH ? undefined : [...current.matchAll(NUMBER)]
  const [match] = found ?? []
  const quoted = `"${oneLine(text.replace(/^"|"$/g, ''), 80)}"`
  if (found?.length === 0) return new InputError(`There is no number in ${quoted}.`)
  if (!match || found?.length !== 1)
    return new InputError(`A limit needs one number, and there is more in ${quoted}. ${advice}`)
  const scale = /^(k|K|M|bn)\b/.exec(current.slice(match.index + match[0].length))?.[1]
  // "1,799 €" can be a laptop in Dublin or a litre of petrol in Berlin. "€1,799" is the laptop.
  if (/(?<![\d.,])[1-9]\d{0,2},\d{3}\s?(€|EUR)/.test(current))
    return new InputError(`In ${quoted}, the comma could mark thousands or decimals.`)
  // Accounts write a negative amount in brackets.
  if (/^\s*"?(\(\p{Sc}|\p{Sc} ?\()[\d.,]+\)"?\s*$/u.test(current))
    return new InputError(`In ${quoted}, the brackets could mark a negative amount.`)
  const number = parseNumber(match[0], COMMA_CURRENCY.test(current))
  if (!Number.isFinite(number)) return new InputError(`${quoted} cannot be read as a number.`)
  return scale ? Number(`${number}e${{ M: 6, bn: 9 }[scale] ?? 3}`) : number
}

function parseNumber(written: string, commaIsDecimal: boolean): number {
  const sign = /^[-−–]/.test(written) ? -1 : 1
  const digits = written.replace(/^[-−–]\p{Sc}?|[ '’\u00a0\u202f]/gu, '')
  if (/^[1-9]\d{0,2}(\.\d{3})+(,\d+)?$/.test(digits) && (commaIsDecimal || /\..*[.,]/.test(digits)))
    return sign * Number(digits.replaceAll('.', '').replace(',', '.'))
  if (/^[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?$/.test(digits))
    return sign * Number(digits.replaceAll(',', ''))
  return sign * Number(digits.replace(',', '.'))
}
