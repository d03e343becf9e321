import { net, powerMonitor } from 'electron'
import type { HostFetch } from '@core/api/client'
import { createHostTools } from '@core/api/tools'
import { createModels } from '@core/llm'
import { createScheduler } from '@core/runner/scheduler'
import { UNTIL_RESUMED } from '@core/schema'
import { systemClock as clock } from '@core/util/clock'
import { afterCommits, type Bridge } from './bridge'
import { log } from './log'
import { cacheReads } from './read-cache'

/** The scheduler as main runs it: switched on and off, and suspended while the machine sleeps. */
export interface Runner {
  setOn(on: boolean): void
  /** After a commit that is not the scheduler's own. */
  nudge(): void
  /** The safety net. It reads the store only when the clock says that something needs it. */
  tick(): void
  start(runId: string): void
  /** Stops the page and the worker from starting runs for a moment. */
  suspendOthers(forMs: number): void
  /** Ticks, and tells whether that worked. */
  isWorking(): Promise<boolean>
  activeCount(): number
  lastTickAt(): number | null
  nextWakeAt(): number | null
  /** When the app started or the machine last woke. */
  wokeAt(): number
  close(): Promise<void>
}

const FOR_EVER = UNTIL_RESUMED
/** A shut laptop wakes for a few seconds at a time, and its network comes back late. */
const SETTLE_MS = 20_000
/** If no `resume` event arrives within this time, assume that it was missed. */
const SURELY_AWAKE_TICKS = 120

interface Options {
  bridge: Bridge
  hostFetch: HostFetch
  onCommit(): void
}

export function createRunner({ bridge, hostFetch, onCommit }: Options): Runner {
  // A run can set a timer or make a task. The next tick is soon enough to learn of that.
  let committed = false
  const store = cacheReads(
    afterCommits(bridge.store, () => {
      committed = true
      onCommit()
    }),
  )
  const scheduler = createScheduler({
    store,
    clock,
    models: createModels({ store, hostFetch, clock }),
    hostTools: createHostTools(hostFetch),
    runner: 'main',
    isPreferred: () => true,
    onError: log.error,
    onLive: bridge.live,
  })
  let on = false
  let suspendedUntil = 0
  let wokeAt = clock.now()
  let tickedAt = wokeAt
  let ticksAsleep = 0
  let wasOnline = net.isOnline()

  function nudge(): void {
    committed = false
    store.clear()
    if (on) void scheduler.tick()
  }

  function suspendUntil(untilMs: number): void {
    suspendedUntil = untilMs
    scheduler.suspendUntil(on ? untilMs : FOR_EVER)
    bridge.order({ type: 'suspend', untilMs })
  }

  function wake(): void {
    wokeAt = clock.now()
    suspendUntil(wokeAt + SETTLE_MS)
    nudge()
  }

  scheduler.suspendUntil(FOR_EVER)
  powerMonitor.on('suspend', () => suspendUntil(FOR_EVER))
  powerMonitor.on('resume', wake)

  return {
    nudge,
    setOn(value) {
      if (on === value) return
      log.info(`Always-on is ${value ? 'on' : 'off'}.`)
      on = value
      suspendUntil(suspendedUntil)
      nudge()
    },
    tick() {
      const now = clock.now()
      const online = net.isOnline()
      const stillAsleep = suspendedUntil === FOR_EVER && Math.abs(now - tickedAt) < SETTLE_MS
      ticksAsleep = stillAsleep ? ticksAsleep + 1 : 0
      if (ticksAsleep > SURELY_AWAKE_TICKS) wake()
      // A wait that began before the clock was set back would last as much longer.
      if (now < wokeAt) wokeAt = now
      if (suspendedUntil !== FOR_EVER && suspendedUntil > now + SETTLE_MS)
        suspendUntil(tickedAt < suspendedUntil ? now + SETTLE_MS : 0)
      const due = now >= Math.max(suspendedUntil, scheduler.nextWakeAt() ?? FOR_EVER)
      if (due || committed || now < tickedAt || (online && !wasOnline)) nudge()
      tickedAt = now
      wasOnline = online
    },
    start: (runId) => void scheduler.start(runId).catch(log.error),
    suspendOthers: (forMs) =>
      bridge.order({ type: 'suspend', untilMs: Math.max(suspendedUntil, clock.now() + forMs) }),
    isWorking: async () => on && scheduler.tick().then(scheduler.isWorking),
    activeCount: () => scheduler.activeCount(),
    lastTickAt: () => (on ? tickedAt : null),
    nextWakeAt: () => (on && suspendedUntil !== FOR_EVER ? scheduler.nextWakeAt() : null),
    wokeAt: () => wokeAt,
    async close() {
      on = false
      bridge.order({ type: 'requeue' })
      await scheduler.close()
    },
  }
}
