import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Schedule } from '@core/schema'
import { DAY_MS, HOUR_MS, MINUTE_MS } from '@core/util/clock'
import { expect, test } from '../../tests/e2e/support/fixtures'
import { lacksFaketime, movableClock } from '../../tests/support/faketime'
import { report } from '../figures'
import { startDaemon, startElectron, treeOf } from '../processes'
import { addTasks } from '../seed'

const SCHEDULES: Schedule[] = [
  ...[15 * MINUTE_MS, 30 * MINUTE_MS, HOUR_MS, 6 * HOUR_MS].map(
    (everyMs) => ({ kind: 'every', everyMs }) as const,
  ),
  ...['07:00', '09:00', '21:30'].map((time) => ({ kind: 'daily', time }) as const),
  { kind: 'weekly', days: [1, 2, 3, 4, 5], time: '08:30' },
  { kind: 'weekly', days: [0, 2, 4], time: '18:00' },
  ...['*/20 9-17 * * 1-5', '0 */2 * * *', '0 9 1,15 * 1,3,5'].map(
    (expression) => ({ kind: 'cron', expression }) as const,
  ),
]
const WATCHED_MS = 5_000
/** Housekeeping comes after 30 s, and then after 90 s. Its backup is not what is measured. */
const HOUSEKEPT_MS = 33_000
const TICKS_PER_SECOND = 100

/** User and system time of a process and of the children that it has reaped. */
function cpuSeconds(pids: number[]) {
  const ticks = pids.flatMap((pid) =>
    readFileSync(`/proc/${pid}/stat`, 'utf8')
      .split(') ')
      .at(-1)!
      .split(' ')
      .slice(11, 15)
      .map(Number),
  )
  return ticks.reduce((sum, each) => sum + each, 0) / TICKS_PER_SECOND
}

for (const runner of ['daemon', 'app'] as const) {
  test(`waking, ${runner}`, async ({ profile, provider }) => {
    test.skip(...lacksFaketime)
    const clock = movableClock(profile.home)
    const env = { ...profile.env, ...clock.env }
    const tasks = SCHEDULES.map((schedule, n) => ({
      prompt: `Task ${n}.`,
      schedule,
      timeZone: 'Europe/Paris',
    }))
    await addTasks(profile, tasks)
    const started =
      runner === 'daemon' ? await startDaemon(env) : startElectron(['.', '--hidden'], env)
    const pid = started.child.pid!

    async function wake(ms: number) {
      const tree = treeOf(pid)
      const [own, all, calls] = [cpuSeconds([pid]), cpuSeconds(tree), provider.requests.length]
      await clock.sleep(tree, ms)
      await expect.poll(() => provider.requests.length - calls).toBeGreaterThanOrEqual(tasks.length)
      await sleep(WATCHED_MS)
      return { own: cpuSeconds([pid]) - own, all: cpuSeconds(treeOf(pid)) - all }
    }

    // A process that sleeps has run tasks before, so its first runs are not what is measured.
    await sleep(WATCHED_MS)
    await wake(7 * DAY_MS)
    await sleep(Math.max(0, started.startedAt + HOUSEKEPT_MS - Date.now()))
    for (const [gap, ms] of [
      ['72 hours', 72 * HOUR_MS],
      ['a year', 365 * DAY_MS],
    ] as const) {
      const { own, all } = await wake(ms)
      const what = `waking after ${gap} and catching up ${tasks.length} tasks`
      report(`${what}, ${runner === 'app' ? 'main' : runner}`, own, 0.5, 'CPU s')
      if (runner === 'app') report(`${what}, all the app's processes`, all, 0.5, 'CPU s')
    }
    await started.stop()
  })
}
