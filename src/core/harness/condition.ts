import type { Condition } from '../schema'
import { InputError } from '../util/errors'
import { asText, quoteValue } from './data'

/** No separators or units: "1,500" and "1.500 €" mean different amounts in different places. */
const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i

export const numberOf = (text: string): number => (NUMBER.test(text.trim()) ? Number(text) : NaN)

export const comparesNumbers = ({ test }: Pick<Condition, 'test'>): boolean =>
  test === 'above' || test === 'below'

/** `list.total`, or `list` for a whole output. */
export const subjectOf = ({ step, field }: Condition): string => (field ? `${step}.${field}` : step)

export const describeCondition = (when: Condition): string =>
  `${subjectOf(when)} ${comparesNumbers(when) ? `is ${when.test} ${when.text}` : `${when.test} "${when.text}"`}`

export function holds(when: Condition, value: unknown): boolean {
  const [found, wanted] = [asText(value).trim().toLowerCase(), when.text.trim().toLowerCase()]
  if (when.test === 'equals') return found === wanted || value === numberOf(wanted)
  if (!comparesNumbers(when)) return found.includes(wanted) === (when.test === 'contains')
  const number = numberOf(found)
  if (Number.isNaN(number))
    throw new InputError(
      `The condition needs a plain number, such as 1234.5, but ${subjectOf(when)} is ${found ? quoteValue(value) : 'empty'}.`,
    )
  return when.test === 'above' ? number > numberOf(wanted) : number < numberOf(wanted)
}
