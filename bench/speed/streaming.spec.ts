import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test, windowOf } from '../../tests/e2e/support/fixtures'
import { report } from '../figures'

const section = (n: number) =>
  [
    `## Part ${n}\n\n${'Some **plain** words, and a `name`. '.repeat(12)}\n`,
    `[findings]\nsuccess: Check ${n} passed\nerror: Another did not\n`,
    `[todos]\n[x] Read it\n[ ] Mend it\n`,
    `[code:ts]\n${`const value${n} = compute(${n}, 'text')\n`.repeat(6)}[/code]\n`,
    `[viz] Totals\nNorth: ${n}\nSouth: 12\n[/viz]\n\n`,
  ].join('')

async function* stream(bytes: number) {
  let reply = ''
  for (let n = 0; reply.length < bytes; n++) reply += section(n)
  for (let at = 0; at < reply.length; at += 100) {
    yield reply.slice(at, at + 100)
    await sleep(10)
  }
}

test('a long reply with cards, streaming', async ({ launch, profile, provider }) => {
  const page = await windowOf(await launch())
  const devtools = await page.context().newCDPSession(page)
  await devtools.send('Performance.enable')
  const busyMs = async () =>
    (await devtools.send('Performance.getMetrics')).metrics.find(
      ({ name }) => name === 'TaskDuration',
    )!.value * 1_000
  const longTasks = await page.evaluateHandle(() => {
    const durations: number[] = []
    new PerformanceObserver((list) =>
      durations.push(...list.getEntries().map(({ duration }) => duration)),
    ).observe({ type: 'longtask' })
    return durations
  })

  async function reply(bytes: number) {
    provider.answer(() => ({ text: stream(bytes) }))
    await page.getByRole('button', { name: 'New chat' }).first().click()
    await page.getByLabel('Message', { exact: true }).fill(`Write ${bytes}.`)
    await sleep(1_000)
    const replies = (await profile.rows('messages')).length + 2
    await longTasks.evaluate((durations) => void durations.splice(0))
    const before = await busyMs()
    await page.keyboard.press('Enter')
    await sleep(bytes / 10)
    await expect.poll(() => profile.rows('messages'), { intervals: [500] }).toHaveLength(replies)
    await sleep(1_000)
    return { busyMs: (await busyMs()) - before, longTasks: await longTasks.jsonValue() }
  }

  await reply(5_000)
  const [quarter, whole] = [await reply(25_000), await reply(100_000)]
  const longest = whole.longTasks.length > 0 ? ` (longest ${Math.max(...whole.longTasks)} ms)` : ''
  report(`100 kB reply, main-thread tasks over 50 ms${longest}`, whole.longTasks.length, 0, '')
  report(
    '100 kB reply, main-thread time against four times that of 25 kB',
    whole.busyMs,
    quarter.busyMs * 4 * 1.25,
    'ms',
    quarter.busyMs * 4,
  )
})
