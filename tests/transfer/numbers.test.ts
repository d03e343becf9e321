import { expect, test } from 'vitest'
import { decimalText, parseLimit } from '@core/transfer/values'

test.each<['tokens' | 'usd', string, number | undefined]>([
  ['usd', '0,50', 0.5],
  ['usd', '0,005', 0.005],
  ['usd', '$ .5', 0.5],
  ['usd', '2 USD', 2],
  ['usd', '1,000.25', 1_000.25],
  ['usd', decimalText(1e-7), 1e-7],
  ['usd', ' ', undefined],
  ['tokens', '10k', 10_000],
  ['tokens', '1,5 M', 1_500_000],
  ['tokens', '50,000', 50_000],
  ['tokens', '50 000', 50_000],
  ['tokens', 'None', undefined],
])('%s typed as "%s" is %s', (unit, text, limit) => {
  expect(parseLimit(unit, text)).toBe(limit)
})

test.each([
  ...['1-2', '1,500', '10k', '1e3', '-1', '0', '$', '€5', '1.2.3'].map((text) => ['usd', text]),
  ...['1-2', '0,50', '0,500', '10.000', '1.5', '0', 'k', '10kk'].map((text) => ['tokens', text]),
] as ['tokens' | 'usd', string][])('%s typed as "%s" is refused', (unit, text) => {
  expect(() => parseLimit(unit, text)).toThrow(/above zero|US dollars/)
})
