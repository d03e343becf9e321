import { existsSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { createHostTools } from '@core/api/tools'
import { takeNotices } from '@core/delivery/channels/notification'
import { createModels } from '@core/llm'
import { createScheduler } from '@core/runner/scheduler'
import { systemClock as clock } from '@core/util/clock'
import { detailsOf } from '@core/util/errors'
import { webRequestPath } from '@host/base/paths'
import { openHost } from '@host/host'
import { startEvents, type Events } from '@host/listeners'
import { startUpkeep } from '@host/upkeep'
import { hostOptions } from './action'
import { stopSignal } from './lifetime'
import { inline, note, printable } from './output/text'
import type { AddressOptions } from './server/address'
import type { AppServer } from './server/serve'

export interface DaemonOptions extends AddressOptions {
  takeOver?: boolean
  web?: boolean
}

const TICK_MS = 1_000

const stamped = (message: string): string => `${new Date().toISOString()} ${inline(message)}`
const log = {
  info: (message: string) => console.log(stamped(message)),
  warn: (message: string) => note(stamped(message)),
  error: (message: string) => note(stamped(message)),
}
const onError = (error: unknown): void =>
  note(`${new Date().toISOString()} ${printable(detailsOf(error))}`)

/** Runs tasks until a signal arrives or the archive is lost. Unfinished runs return to the queue. */
export async function runDaemon({ takeOver, web, ...address }: DaemonOptions): Promise<void> {
  // V8 would let the heap reach four times what is live before it collects, and keep that memory.
  setFlagsFromString('--heap-growing-percent=50')
  const stopped = stopSignal()
  const options = hostOptions(log)
  let server: AppServer | undefined
  let lastTickAt: number | null = null
  const host = await openHost({
    ...options,
    holder: 'daemon',
    takeOver,
    confirm: (...asked) => (server ?? options).confirm(...asked),
    openExternal: (url) => (server ?? options).openExternal(url),
  })
  const { store, fetch: hostFetch } = host
  const scheduler = createScheduler({
    store,
    clock,
    models: createModels({ store, clock, hostFetch }),
    hostTools: createHostTools(hostFetch),
    runner: 'daemon',
    isPreferred: () => true,
    gather: setImmediate,
    onError,
    onLive: (event) => server?.publishLive(event),
    showsCards: () => server !== undefined,
  })

  async function serve(at: AddressOptions, handleHook?: Events['handleHook']): Promise<void> {
    const { serveApp } = await import('./server/serve')
    const daemon = { host, scheduler, onError, lastTickAt: () => lastTickAt }
    server = await serveApp(daemon, at, handleHook)
  }

  async function logNotices(): Promise<void> {
    const notices = await takeNotices(store)
    if (notices.length > 0) server?.tell({ type: 'notices', notices })
    for (const { kind, title, body, runId } of notices) {
      log.info(`${kind} "${title}"${runId ? ` (run ${runId})` : ''}: ${body}`)
    }
  }
  // Commands and other daemons write to the file without notice, so the daemon polls it.
  async function work(): Promise<void> {
    await scheduler.tick()
    lastTickAt = clock.now()
    await logNotices()
    if (!server && existsSync(webRequestPath(options.home)))
      await (await import('./server/running')).answerRequest(options.home, serve)
  }
  const tick = (): Promise<void> => work().catch(onError)
  const isTicking = (): Promise<boolean> => scheduler.tick().then(scheduler.isWorking)

  if (web) {
    await serve(address, (request) => events.handleHook(request)).catch(async (error: unknown) => {
      await host.close()
      throw error
    })
  }
  const stopUpkeep = startUpkeep(host, { onError, isTicking })
  const hooks = server ? { servedAt: server.url } : { port: address.port, address: address.listen }
  const events: Events = startEvents(host, { wake: scheduler.nudge, hooks })
  await events.started
  // A timer counts elapsed time, so neither a sleep nor a change of the clock disturbs it.
  const ticking = setInterval(tick, TICK_MS)
  log.info(`Zod is ready, and runs the tasks in ${options.home}. Stop it with Ctrl-C.`)
  void tick()

  const loss = await Promise.race([stopped.then(() => undefined), host.lost])
  clearInterval(ticking)
  server?.close()
  await events.close()
  await stopUpkeep()
  await scheduler.close()
  if (!loss) await logNotices().catch(onError)
  await host.close()
  if (loss) throw loss
  log.info('Stopped.')
}
