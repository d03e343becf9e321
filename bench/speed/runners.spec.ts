import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from '../../tests/e2e/support/fixtures'
import type { Profile } from '../../tests/e2e/support/profile'
import { deliver, openHooks } from '../../tests/events/support'
import type { TestProvider } from '../../tests/support/provider'
import { median, report, tickMs } from '../figures'
import { filesWrittenSince, memoryMiB, startDaemon, startElectron, startNode } from '../processes'
import { addTasks } from '../seed'

const BURST = 300
const BURSTS = 5
const LEAD_MS = 10_000

const spaced = () => Array.from({ length: 31 }, (_, n) => Date.now() + LEAD_MS + n * 410)
const together = () => Array<number>(BURST).fill(Date.now() + LEAD_MS)

/** Runs the due times, and gives the time at which the last run ended. */
type Runner = (dueTimes: number[]) => Promise<number>

async function lateness(provider: TestProvider, run: Runner) {
  provider.requests.length = 0
  await run(spaced())
  return median(
    provider.requests.map(({ prompt, receivedAt }) => receivedAt - Number(/\d+/.exec(prompt))),
  )
}

/** A median, since one slow burst of the floor would flatter the rest. */
async function burstMs(provider: TestProvider, run: Runner) {
  const took = []
  for (let n = 0; n < BURSTS; n++) {
    provider.requests.length = 0
    const dueTimes = together()
    took.push((await run(dueTimes)) - dueTimes[0]!)
  }
  return median(took)
}

function zod(profile: Profile, provider: TestProvider, runner: string): Runner {
  return async (dueTimes) => {
    await addTasks(
      profile,
      dueTimes.map((at) => ({ prompt: `Due at ${at}.`, schedule: { kind: 'once', at } })),
    )
    // Asking the store earlier would disturb what is measured.
    await expect.poll(() => provider.requests.length).toBe(dueTimes.length)
    await sleep(1_000)
    const runs = (await profile.rows('runs')).filter(({ dueAt }) => dueTimes.includes(dueAt))
    expect(runs.map((run) => [run.status, run.runner])).toEqual(
      dueTimes.map(() => ['done', runner]),
    )
    return Math.max(...runs.map(({ finishedAt }) => finishedAt!))
  }
}

async function measureFloor(profile: Profile, provider: TestProvider) {
  const floor = await startNode(['bench/programs/floor.js'], profile.env)
  const run: Runner = async (dueTimes) => {
    floor.child.stdin.write(`${JSON.stringify(dueTimes)}\n`)
    return Number((await floor.line(/^ended/)).split(' ')[1])
  }
  const lateMs = await lateness(provider, run)
  await sleep(40_000)
  const idleMiB = memoryMiB([floor.child.pid!], 'Rss')
  const figures = { lateMs, idleMiB, burstMs: await burstMs(provider, run) }
  await floor.stop()
  return figures
}

let floor: Awaited<ReturnType<typeof measureFloor>>
test.beforeEach(
  async ({ profile, provider }) => void (floor ??= await measureFloor(profile, provider)),
)

test('the daemon', async ({ profile, provider }) => {
  const daemon = await startDaemon(profile.env)
  const run = zod(profile, provider, 'daemon')
  report(
    'daemon, due time to request',
    await lateness(provider, run),
    floor.lateMs + 20,
    'ms',
    floor.lateMs,
  )
  report('request for a one-line prompt', provider.requests[0]!.bytes, 8_000, 'bytes')

  await addTasks(profile, [{ prompt: 'Later.', schedule: { kind: 'every', everyMs: 86_400_000 } }])
  await sleep(20_000)
  const idleSince = Date.now()
  await sleep(20_000)
  report(
    'idle daemon, memory',
    memoryMiB([daemon.child.pid!], 'Rss'),
    floor.idleMiB * 1.75,
    'MiB',
    floor.idleMiB,
  )
  report(
    'idle daemon, files written in 20 s',
    filesWrittenSince(profile.home, idleSince).length,
    0,
    '',
  )

  report(
    `daemon, ${BURST} tasks at once`,
    await burstMs(provider, run),
    floor.burstMs * 2,
    'ms',
    floor.burstMs,
  )
  await daemon.stop()
})

test('a webhook', async ({ profile, provider }) => {
  const hookOf = await openHooks(profile)
  await addTasks(profile, [{ id: 'hooked', prompt: 'Look.', schedule: { kind: 'webhook' } }])
  const hook = await hookOf('hooked')
  const daemon = await startDaemon(profile.env)
  provider.requests.length = 0
  const late = []
  for (let n = 0; n < 31; n++) {
    const sentAt = Date.now()
    await deliver(hook, n, `{"n":${n}}`)
    await sleep(410)
    await expect.poll(() => provider.requests.length).toBe(n + 1)
    late.push(provider.requests[n]!.receivedAt - sentAt)
  }
  report('daemon, webhook sent to request', median(late), floor.lateMs + 25, 'ms', floor.lateMs)
  await daemon.stop()
})

test('main, through the bridge', async ({ profile, provider }) => {
  const app = startElectron(['.', '--hidden'], profile.env)
  await expect.poll(profile.hasRunner).toBe(true)
  const run = zod(profile, provider, 'main')
  report(
    'main, due time to request',
    await lateness(provider, run),
    floor.lateMs + 50,
    'ms',
    floor.lateMs,
  )
  const tick = () => profile.connected(({ store }) => tickMs(store))
  const tickBefore = await tick()
  report(
    `main, ${BURST} tasks at once`,
    await burstMs(provider, run),
    floor.burstMs * 6,
    'ms',
    floor.burstMs,
  )
  report(`tick after ${BURST * BURSTS} more runs`, await tick(), tickBefore * 1.5, 'ms', tickBefore)
  await app.stop()
})

test('the worker', async ({ profile, provider }) => {
  const app = startElectron(['.'], profile.env)
  await expect.poll(profile.hasRunner).toBe(true)
  const lateMs = await lateness(provider, zod(profile, provider, 'worker'))
  report('worker, due time to request', lateMs, floor.lateMs + 50, 'ms', floor.lateMs)
  await app.stop()
})
