import { expect, test } from 'vitest'
import { takeNotices } from '@core/delivery/channels/notification'
import { watchedNumbers } from '@core/runs/carryover'
import { saveTask } from '@core/tasks/save'
import { compare } from '@host/watch/compare'
import { serve } from '../core/serve'
import { MINUTE, testWorld } from '../core/world'
import { watching, watchingSite } from './support'

test('a price costs no model call for 50 checks, one as it crosses, and none while it stays', async () => {
  const world = await testWorld(() => 'It is cheap now.')
  let [price, checks] = [120, 0]
  const url = await serve((_, response) =>
    response.end(JSON.stringify({ servedAt: checks++, offers: [{ price }] })),
  )
  const source = { kind: 'url', url, json: 'offers.0.price', below: 100 } as const
  await watching(world, source)
  await world.startRunner()
  async function stay(at: number, minutes: number) {
    price = at
    await world.advance(minutes * MINUTE)
    return world.provider.requests.length
  }

  expect([await stay(120, 25), await stay(100, 25), checks]).toEqual([0, 0, 50])
  expect(await world.runs()).toMatchObject([{ status: 'quiet', count: 50 }])
  expect([await stay(95, 5), await stay(90, 5)]).toEqual([1, 1])
  expect(world.provider.requests[0]!.prompt).toContain(
    'now below 100.\n-offers.0.price: 100\n+offers.0.price: 95',
  )
  expect(await takeNotices(world.store)).toHaveLength(1)
  expect([await stay(110, 2), await stay(99.99, 2)]).toEqual([1, 2])

  const [carryover] = await world.rows('carryover')
  const history = watchedNumbers(carryover, { ...source, below: 80 })
  expect(history.map(([, value]) => value)).toEqual([120, 100, 95, 90, 110, 99.99])
})

test('a number that is past its limit at the first check, or past a new limit, is reported', async () => {
  const { world, task, url, page, check } = await watchingSite('-2 °C', { below: 0, above: 30 })
  expect(await check()).toContain('now below 0')
  page.body = '31 °C'
  expect(await check()).toContain('now above 30')
  const watch = { source: { kind: 'url', url, below: 35 }, stopAfterReport: true } as const
  await saveTask(world, { ...task, watch })
  expect(await check()).toContain('now below 35')
  expect((await world.progress(task.id)).finished).toBe(true)
})

test('a rehearsal shows the model the number, and does not use up a crossing', async () => {
  const { world, task, page, check } = await watchingSite('12', { below: 10 })
  await world.runNow(task.id, { rehearse: true })
  expect(world.provider.requests[0]!.prompt).toContain('The number is 12, which is not below 10.')
  page.body = '9'
  await world.runNow(task.id, { rehearse: true })
  expect(await check()).toContain('now below 10')
})

test('a crossing whose run failed is offered again', async () => {
  const { world, page, check } = await watchingSite('12', { below: 10 })
  await check()
  page.body = '9'
  world.state.script = () => ({ status: 401 })
  await expect(check()).rejects.toThrow()
  world.state.script = () => 'Low.'
  expect([await check(), await check()]).toEqual([expect.stringContaining('+9'), null])
})

test('a selected price is read without its old price, and with its raised cents', async () => {
  const html = '<h1>Kettle 3000</h1><p id="price"><s>$30</s> $24<sup>99</sup></p>'
  const { check } = await watchingSite(html, { selector: '#price', below: 25 }, 'text/html')
  expect(await check()).toContain('\n+24.99\n')
})

const numberIn = (text: string) =>
  compare({ kind: 'text', text }, { kind: 'path', path: 'a', below: 0 }, {}).number

test.each([
  ['$1,299.50', 1299.5],
  ['$1,299', 1299],
  ['€1,299', 1299],
  ['1.299,50 €', 1299.5],
  ['1.299 €', 1299],
  ['1\u202f299,50 kr', 1299.5],
  ["CHF 1'299.50", 1299.5],
  ['₹1,29,999', 129999],
  ['Rs.450', 450],
  ['24,99', 24.99],
  ['24,- €', 24],
  ['1.299,-', 1299],
  ['–5 °C', -5],
  ['0,125', 0.125],
  ['1.085', 1.085],
  ['$.99', 0.99],
  ['−3.5 °C', -3.5],
  ['-$20', -20],
  ['Use: 87%\n', 87],
  ['1.2k stars', 1200],
  ['2.5e-3', 0.0025],
])('%j is read as %d', (text, number) => expect(numberIn(text)).toBe(number))

test.each([
  ['Sold out', 'There is no number in "Sold out"'],
  ['Was $120, now $99', 'there is more in'],
  ['1,799 €', 'thousands or decimals'],
  ['($5.00)', 'negative amount'],
  ['04.03.2027', 'cannot be read as a number'],
])('%j is not guessed at', (text, message) => expect(() => numberIn(text)).toThrow(message))
