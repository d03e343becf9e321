import { once } from 'node:events'
import { callHost } from '@core/api/client'
import { DAY_MS, HOUR_MS } from '@core/util/clock'
import { treeOf } from '../../../bench/processes'
import { lacksFaketime, movableClock } from '../../support/faketime'
import { expect, test } from '../support/fixtures'

test('under always-on the app goes on after a year asleep, and after the clock is set back', async ({
  launch,
  profile,
  serve,
}) => {
  test.skip(...lacksFaketime)
  const clock = movableClock(profile.home)
  const daily = await profile.addTask({
    prompt: 'Daily',
    schedule: { kind: 'every', everyMs: DAY_MS },
  })
  const app = await launch({ args: ['--hidden'], env: clock.env })
  await expect.poll(profile.hasRunner).toBe(true)
  const sleep = (ms: number) => clock.sleep(treeOf(app.process().pid!), ms)
  const ran = (given: object) =>
    expect
      .poll(() => profile.rows('runs'))
      .toContainEqual(expect.objectContaining({ status: 'done', runner: 'main', ...given }))

  await sleep(365 * DAY_MS)
  await ran({ taskId: daily.id, count: 365 })

  await sleep(-HOUR_MS)
  Object.assign(profile.env, clock.env)
  const added = await profile.zod('task', 'add', '--prompt', 'Soon', '--every', '1s', '--json')
  await ran({ taskId: JSON.parse(added).id })

  let pings = 0
  const { origin } = await serve((_, response) => response.end(String(++pings)))
  await profile.connected(({ hostFetch }) =>
    callHost(hostFetch, 'POST /api/heartbeat', { url: origin, everyMs: 1_000 }),
  )
  await expect.poll(() => pings).toBeGreaterThan(0)

  const exited = once(app.process(), 'exit')
  app.process().kill('SIGTERM')
  expect(await exited).toEqual([0, null])
})
