import { createHostTools, type HostTools } from '@core/api/tools'
import { createModels } from '@core/llm'
import type { Models } from '@core/llm/port'
import { createScheduler, type Scheduler } from '@core/runner/scheduler'
import type { Settings } from '@core/schema'
import { listenForOrders } from './bridge-orders'
import { publishLive } from './live'
import { isDesktop, isWebHostUp, type Services } from './services'

export type LocalRunner = 'page' | 'worker'

/** Each tick is announced here, for the page to show who is at work. */
export const TICKS_CHANNEL = 'zod-ticks'
export interface Tick {
  runner: LocalRunner
  at: number
}

const TICK_MS = { page: 1_000, worker: 2_000 }

export interface Runner {
  scheduler: Scheduler
  models: Models
  hostTools: HostTools
  tick(): Promise<void>
}

/** Runs the scheduler on its period and after every commit, while this `zod-bg` owns the profile. */
export function startRunner(
  { store, clock, hostFetch, archive }: Services,
  runner: LocalRunner,
  isPreferred: (settings: Settings) => boolean,
): Runner {
  const models = createModels({ store, hostFetch, clock })
  const hostTools = createHostTools(hostFetch)
  const scheduler = createScheduler({
    store,
    clock,
    models,
    hostTools,
    runner,
    isPreferred,
    isHostUp: isDesktop ? undefined : isWebHostUp,
    onError: console.error,
    onLive: publishLive,
  })
  listenForOrders(scheduler)

  const ticks = new BroadcastChannel(TICKS_CHANNEL)
  async function tick(): Promise<void> {
    await archive.settled
    if (archive.isOwner()) await scheduler.tick()
  }
  async function beat(): Promise<void> {
    await tick()
    ticks.postMessage({ runner, at: clock.now() } satisfies Tick)
  }

  setInterval(beat, TICK_MS[runner])
  store.onChange(() => archive.isOwner() && scheduler.nudge())
  archive.onChange(tick)
  void beat()
  return { scheduler, models, hostTools, tick }
}
