import { setTimeout as delay } from 'node:timers/promises'
import { readSettings } from '@core/store/settings'
import { systemClock as clock } from '@core/util/clock'
import type { Host } from '@host/host'
import { startEvents } from '@host/listeners'
import { startUpkeep } from '@host/upkeep'
import type { Requests } from '../preload/api'
import { afterCommits, createBridge } from './bridge'
import { createControls } from './controls'
import { log } from './log'
import { liveLeases } from './overview'
import type { QuickAsk } from './quick-ask'
import { createRunner } from './runner'
import { createStatusSync } from './status-sync'
import type { MainWindow } from './window'

/** All of main that works on the store. */
export interface Background {
  requests: Requests
  isAlwaysOn(): Promise<boolean>
  /** Waits for the runs that closing the window would cut off, or until it is opened again. */
  finishRuns(): Promise<void>
  /** Returns every run to the queue, and brings the archive up to date. */
  close(): Promise<void>
}

/** The bridge is open for this long before work is due. */
const LEAD_MS = 6_000
const IDLE_MS = 2_000
const POLL_MS = 150
const REQUEUE_MS = 3_000
const TICK_MS = 1_000

export function startBackground(host: Host, window: MainWindow, quickAsk: QuickAsk): Background {
  const bridge = createBridge(changed)
  const store = afterCommits(bridge.store, changed)
  const ctx = { store, clock }
  const runner = createRunner({
    bridge,
    hostFetch: host.fetch,
    onCommit: () => statusSync.refreshSoon(),
  })
  const controls = createControls({ ctx, runner, window, quickAsk, onChange: changed })
  const statusSync = createStatusSync({ store, runner, ...controls })
  const detach = host.attach(store)

  function changed(): void {
    runner.nudge()
    statusSync.refreshSoon()
  }

  async function tick(): Promise<void> {
    runner.tick()
    statusSync.tick()
    const dueSoon = (runner.nextWakeAt() ?? Infinity) - clock.now() < LEAD_MS
    if (dueSoon || runner.activeCount() > 0 || window.page()) await bridge.open()
    else await bridge.closeIfIdleFor(IDLE_MS)
  }

  /** Without always-on, the runners are in the window. */
  const isTicking = async (): Promise<boolean> =>
    (await isAlwaysOn()) ? runner.isWorking() : window.isOpen()

  const stopUpkeep = startUpkeep(host, { onError: log.error, isTicking })
  const events = startEvents(host)
  // A timer counts elapsed time, so neither a sleep nor a change of the clock disturbs it.
  const ticking = setInterval(() => void tick().catch(log.error), TICK_MS)
  changed()

  const isAlwaysOn = async (): Promise<boolean> => controls.isAlwaysOn(await readSettings(store))

  return {
    requests: controls.requests,
    isAlwaysOn,
    async finishRuns() {
      let leases
      do {
        runner.suspendOthers(POLL_MS * 10)
        // This first pause also lets a save that the page has begun reach the store.
        await delay(POLL_MS)
        leases = await liveLeases(store)
        if (await isAlwaysOn()) leases = leases.filter(({ runner }) => runner === 'page')
      } while (leases.length > 0 && !window.isOpen())
    },
    async close() {
      statusSync.stop()
      clearInterval(ticking)
      await events.close()
      await stopUpkeep()
      await runner.close()
      const giveUpAt = performance.now() + REQUEUE_MS
      while ((await liveLeases(store)).length > 0 && performance.now() < giveUpAt)
        await delay(POLL_MS)
      detach()
      await bridge.end()
    },
  }
}
