import { rmSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { chromium } from '@playwright/test'
import { expect, test } from '../../tests/e2e/support/fixtures'
import type { Profile } from '../../tests/e2e/support/profile'
import { freePort } from '../../tests/e2e/support/web'
import {
  commandOf,
  memoryMiB,
  processesUsing,
  startDaemon,
  startElectron,
  treeOf,
} from '../processes'
import { seeded } from '../seed'
import { setUpWorkload, type Workload } from './workload'

// A profile has one owner, so each runner has a profile of its own, and they go side by side.
test.describe.configure({ mode: 'parallel' })

const SEED = Number(process.env.SOAK_SEED ?? 1)

interface Lane {
  name: string
  jobs: number
  kills: number
  /** Later jobs run with no kill, which would hide a leak by starting memory afresh. */
  killsUntilJob: number
  kill(nth: number): Promise<void>
  memoryMiB(): number
  stop(): Promise<void>
}

async function soak(profile: Profile, workload: Workload, lane: Lane) {
  const random = seeded(SEED + lane.jobs)
  const killAt = Array.from({ length: lane.kills }, () => 1 + random() * lane.killsUntilJob).sort(
    (a, b) => a - b,
  )
  const isOver = async () =>
    workload.begun() === lane.jobs &&
    (await profile.rows('runs', { index: 'open', limit: 1 })).length === 0
  const memory: number[] = []
  const startedAt = Date.now()

  for (let kills = 0; kills < lane.kills || !(await isOver());) {
    if (workload.begun() >= (killAt[kills] ?? Infinity)) {
      // Only a runner that is at work is worth killing.
      const { calls } = workload.tally
      await expect.poll(() => workload.tally.calls, { intervals: [20] }).toBeGreaterThan(calls)
      await sleep(random() * 150)
      await lane.kill(kills++)
      await expect.poll(() => profile.hasRunner().catch(() => false)).toBe(true)
    } else await sleep(300)
    if (kills === lane.kills && workload.begun() < lane.jobs) memory.push(lane.memoryMiB())
    await workload.attend()
  }

  const counts = await workload.audit()
  await lane.stop()
  await sleep(3_000)
  const leftoverProcesses = processesUsing(profile.home).map(commandOf)
  rmSync(workload.folder, { recursive: true })
  const quarters = [1, 2, 3, 4].map((n) =>
    Math.round(Math.max(...memory.slice(((n - 1) * memory.length) / 4, (n * memory.length) / 4))),
  )
  const seconds = Math.round((Date.now() - startedAt) / 1_000)
  console.log(
    lane.name,
    JSON.stringify({
      runs: lane.jobs,
      kills: lane.kills,
      seconds,
      ...workload.tally,
      ...counts,
      leftoverProcesses,
      peakMiBByQuarter: quarters,
    }),
  )
  expect(Object.entries(counts).filter(([, count]) => count !== 0)).toEqual([])
  expect(leftoverProcesses).toEqual([])
  expect(quarters[3]).toBeLessThan(quarters[2]! * 1.1)
}

test('the daemon is killed', async ({ profile, provider }) => {
  const jobs = 800
  const workload = await setUpWorkload(profile, jobs, SEED)
  provider.answer(workload.answer)
  let daemon = await startDaemon(profile.env)
  await soak(profile, workload, {
    ...{ name: 'daemon', jobs, kills: 34, killsUntilJob: 120 },
    async kill() {
      await daemon.stop('SIGKILL')
      daemon = await startDaemon(profile.env)
    },
    memoryMiB: () => memoryMiB([daemon.child.pid!], 'Rss'),
    stop: () => daemon.stop(),
  })
})

test('the app and its bridge page are killed', async ({ profile, provider }) => {
  const jobs = 700
  const workload = await setUpWorkload(profile, jobs, SEED)
  provider.answer(workload.answer)
  const launch = () => startElectron(['.', '--hidden'], profile.env)
  let app = launch()
  await soak(profile, workload, {
    ...{ name: 'app and bridge', jobs, kills: 44, killsUntilJob: 350 },
    async kill(nth) {
      if (nth % 2 === 0) {
        const renderers = treeOf(app.child.pid!).filter((pid) =>
          commandOf(pid).includes('--type=renderer'),
        )
        expect(renderers).not.toEqual([])
        for (const pid of renderers) process.kill(pid, 'SIGKILL')
        return sleep(500)
      }
      await app.stop('SIGKILL')
      app = launch()
    },
    memoryMiB: () => memoryMiB(treeOf(app.child.pid!), 'Pss'),
    stop: () => app.stop(),
  })
})

/** A debugger that stayed attached would keep every response, and so look like a leak. */
async function stopWorkers(port: number) {
  const browser = await chromium.connectOverCDP(`http://127.0.0.1:${port}`)
  const context = browser.contexts()[0]!
  const devtools = await context.newCDPSession(
    context.pages().find((page) => page.url().split('#')[0] === 'app://zod/')!,
  )
  await devtools.send('ServiceWorker.enable')
  await devtools.send('ServiceWorker.stopAllWorkers')
  await browser.close()
}

test('the service worker is killed', async ({ profile, provider }) => {
  const jobs = 500
  const workload = await setUpWorkload(profile, jobs, SEED)
  provider.answer(workload.answer)
  const port = await freePort()
  const app = startElectron([`--remote-debugging-port=${port}`, '.'], profile.env)
  await soak(profile, workload, {
    ...{ name: 'worker', jobs, kills: 22, killsUntilJob: 100 },
    async kill() {
      await expect
        .poll(() => profile.rows('leases'), { intervals: [50] })
        .toContainEqual(expect.objectContaining({ runner: 'worker' }))
      await stopWorkers(port)
    },
    memoryMiB: () => memoryMiB(treeOf(app.child.pid!), 'Pss'),
    stop: () => app.stop(),
  })
})
