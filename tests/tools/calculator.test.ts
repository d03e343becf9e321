import { expect, test } from 'vitest'
import { startHost } from './support'

test('the calculator gives exact answers, with units', async () => {
  const { say } = await startHost()
  const answers = {
    '37 * $23.85': '882.45',
    '17 * 23': '391',
    '0.1 + 0.2': '0.3',
    '1 / 3': '0.333333333333333',
    '123456789 * 987654321': '121932631112635269',
    '2 ** 10 ÷ 4': '256',
    '15% * 80': '12',
    'sqrt(16) + ln(e)': '5',
    'round(pi, 2)': '3.14',
    'sin(30 deg)': '0.5',
    'mean([1, 2, 6])': '3',
    '5 km to m': '5000 m',
    '212 degF to degC': '100 degC',
    '90 minutes to hours': '1.5 hours',
    '90 min to hours': '1.5 hours',
    '9^9^9': '4.28124773175747e+369693099',
  }
  for (const [expression, answer] of Object.entries(answers)) {
    expect.soft(await say('calculator', { expression }), expression).toBe(answer)
  }
})

test('the calculator refuses what could run code, fill memory or last, and works on', async () => {
  const { say } = await startHost()
  const refusals = {
    'import({ pi: 3 }, { override: true })': 'not available',
    'evaluate("1")': 'not available',
    'zeros(1e6, 1e6)': 'not available',
    'sqrt.constructor': 'one expression',
    '1:1e12': 'one expression',
    'f(x) = f(x)': 'one expression',
    '(1e9)!': 'longer than 2 seconds',
    ['1+'.repeat(2_000)]: '2000 characters',
    '2 +': 'Unexpected end',
    ' ': 'empty',
  }
  for (const [expression, why] of Object.entries(refusals)) {
    expect.soft(await say('calculator', { expression })).toMatch(new RegExp(`^Error: .*${why}`))
  }
  expect(await say('calculator', {})).toMatch(/^Error: Bad arguments. expression/)
  expect(await say('calculator', { expression: '6 * 7' })).toBe('42')
})
