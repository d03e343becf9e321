import { setImmediate } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { createHostTools } from '@core/api/tools'
import { takeNotices } from '@core/delivery/channels/notification'
import { createModels } from '@core/llm'
import { createScheduler } from '@core/runner/scheduler'
import { systemClock as clock } from '@core/util/clock'
import { detailsOf } from '@core/util/errors'
import { openHost } from '@host/host'
import { startEvents } from '@host/listeners'
import { startUpkeep } from '@host/upkeep'
import { hostOptions } from './action'
import { stopSignal } from './lifetime'
import { inline, note, printable } from './output/text'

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
export async function runDaemon({ takeOver }: { takeOver?: boolean }): Promise<void> {
  // V8 would let the heap reach four times what is live before it collects, and keep that memory.
  setFlagsFromString('--heap-growing-percent=50')
  const stopped = stopSignal()
  const options = hostOptions(log)
  const host = await openHost({ ...options, holder: 'daemon', takeOver })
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
  })

  async function logNotices(): Promise<void> {
    for (const { kind, title, body, runId } of await takeNotices(store)) {
      log.info(`${kind} "${title}"${runId ? ` (run ${runId})` : ''}: ${body}`)
    }
  }
  // Commands and other daemons write to the file without notice, so the daemon polls it.
  const tick = (): Promise<void> => scheduler.tick().then(logNotices).catch(onError)
  const isTicking = (): Promise<boolean> => scheduler.tick().then(scheduler.isWorking)

  const stopUpkeep = startUpkeep(host, { onError, isTicking })
  const events = startEvents(host, { wake: scheduler.nudge })
  await events.started
  // A timer counts elapsed time, so neither a sleep nor a change of the clock disturbs it.
  const ticking = setInterval(tick, TICK_MS)
  log.info(`Zod is ready, and runs the tasks in ${options.home}. Stop it with Ctrl-C.`)
  void tick()

  const loss = await Promise.race([stopped.then(() => undefined), host.lost])
  clearInterval(ticking)
  await events.close()
  await stopUpkeep()
  await scheduler.close()
  if (!loss) await logNotices().catch(onError)
  await host.close()
  if (loss) throw loss
  log.info('Stopped.')
}
