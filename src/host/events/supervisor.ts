// Keeps the wanted listeners running, and tells the user of those that do not work.
import type { HostFetch } from '@core/api/client'
import { raiseAlert } from '@core/delivery/alerts'
import { transact } from '@core/store/transact'
import { MINUTE_MS, SECOND_MS, sleep, type Clock } from '@core/util/clock'
import { InputError, messageOf } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { inTransaction } from '../sqlite/statements'
import { getRow } from '../sqlite/store'
import type { Listener, Wanted } from './listener'
import {
  keepListeners,
  listenerRows,
  readCursor,
  readCursors,
  setAlerted,
  setProblem,
  writeCursors,
} from './listener-state'

const MAX_BACKOFF_MS = MINUTE_MS
/** Trouble that may pass by itself, such as a lost connection, is an alert only after this long. */
const ALERT_AFTER_MS = 5 * MINUTE_MS
/** A listener that ignores its signal must not keep Zod from quitting. */
const STOP_WITHIN_MS = 3 * SECOND_MS

export interface SupervisorOptions {
  context: HostContext
  hostFetch: HostFetch
  clock: Clock
  wake(): void
  readFile: Listener['readFile']
}

export interface Supervisor {
  /** Only the leader among a profile's processes keeps cursors and shows trouble. */
  update(wanted: Wanted[], isLeader: boolean): Promise<void>
  /** Brings the tasks and Alerts up to date with the listeners' trouble. */
  showTrouble(): Promise<void>
}

interface Running {
  wanted: Wanted
  isLeader: boolean
  stop(): Promise<void>
  /** Undefined until the listener has said how it is. */
  health?: { problem: string | null; alertAt: number; isShown: boolean }
}

export function createSupervisor(options: SupervisorOptions): Supervisor {
  const { context, hostFetch, clock, wake, readFile } = options
  const { db, log } = context
  const running = new Map<string, Running>()
  /** The archive lags behind an app's store, so it may not show these tasks' trouble yet. */
  const marked = new Set<string>()

  function report(entry: Running, problem: string | null, alertInMs = ALERT_AFTER_MS): void {
    const { health, wanted } = entry
    if (problem === health?.problem) return
    if (problem) log.warn(`${wanted.title}: ${problem}`)
    else if (health) log.info(`${wanted.title}: listening again.`)
    const alertAt = Math.min(health?.problem ? health.alertAt : Infinity, clock.now() + alertInMs)
    entry.health = { problem, alertAt, isShown: false }
  }

  function listenerFor(entry: Running, signal: AbortSignal, onWorking: () => void): Listener {
    const { id } = entry.wanted
    return {
      ...{ context, hostFetch, signal, wake, readFile },
      // Read each time: if the archive is lost, an old value with no cursors would replay everything.
      get since() {
        return listenerRows(db()).find((row) => row.id === id)?.since ?? clock.now()
      },
      cursors: {
        get: (name) => readCursor(db(), id, name),
        all: () => readCursors(db(), id),
        set(changes) {
          signal.throwIfAborted()
          inTransaction(db(), () => writeCursors(db(), id, changes))
        },
      },
      report(problem) {
        if (signal.aborted) return
        if (!problem) onWorking()
        report(entry, problem)
      },
    }
  }

  async function keepRunning(entry: Running, stopped: AbortSignal): Promise<void> {
    for (let failures = 0; !stopped.aborted; failures++) {
      // Each attempt has its own signal, so that what a failed one left open is closed.
      const attempt = new AbortController()
      const abort = (): void => attempt.abort()
      stopped.addEventListener('abort', abort)
      try {
        await entry.wanted.listen(listenerFor(entry, attempt.signal, () => (failures = 0)))
        if (!stopped.aborted) report(entry, 'It stopped listening.')
      } catch (error) {
        // Only the user can put an `InputError` right.
        const alertInMs = error instanceof InputError ? 0 : ALERT_AFTER_MS
        if (!stopped.aborted) report(entry, messageOf(error), alertInMs)
      }
      stopped.removeEventListener('abort', abort)
      abort()
      const backoffMs = Math.min(MAX_BACKOFF_MS, SECOND_MS * 2 ** failures)
      await sleep(clock, backoffMs, stopped).catch(() => undefined)
    }
  }

  function start(wanted: Wanted, isLeader: boolean): Running {
    const controller = new AbortController()
    const entry: Running = {
      wanted,
      isLeader,
      stop() {
        controller.abort()
        return new Promise((resolve) => {
          const cancel = clock.after(STOP_WITHIN_MS, resolve)
          void ended.finally(cancel).then(resolve)
        })
      },
    }
    const ended = keepRunning(entry, controller.signal)
    return entry
  }

  async function show({ wanted, health }: Running): Promise<void> {
    if (!health) return
    const { id, title, taskIds = [] } = wanted
    const { problem } = health
    if (!health.isShown) {
      setProblem(db(), id, problem)
      const trouble = problem ?? undefined
      const stale = taskIds.filter((task) => {
        const progress = getRow(db(), 'progress', task)?.value
        return progress && (progress.trouble !== trouble || (!problem && marked.has(task)))
      })
      await transact(context.store, async (tx) => {
        for (const progress of await Promise.all(stale.map((task) => tx.get('progress', task))))
          if (progress && progress.trouble !== trouble) tx.put('progress', { ...progress, trouble })
      })
      for (const task of stale) marked[problem ? 'add' : 'delete'](task)
      health.isShown = true
    }
    if (!problem || clock.now() < health.alertAt) return
    if (!listenerRows(db()).find((row) => row.id === id)?.alerted) {
      await transact(context.store, async (tx) => {
        const task = await tx.get('tasks', id)
        await raiseAlert(tx, { title, body: `Not listening. ${problem}`, task }, clock.now())
      })
      setAlerted(db(), id)
    }
    health.alertAt = Infinity
  }

  return {
    async update(all, isLeader) {
      const wanted = new Map(
        all.filter((each) => isLeader || each.inEveryProcess).map((each) => [each.id, each]),
      )
      const outdated = [...running.values()].filter((entry) => {
        const { id, config, version } = entry.wanted
        const next = wanted.get(id)
        return next?.config !== config || next.version !== version || entry.isLeader !== isLeader
      })
      for (const entry of outdated) running.delete(entry.wanted.id)
      await Promise.all(outdated.map((entry) => entry.stop()))
      if (isLeader) keepListeners(db(), all, clock.now())
      for (const [id, each] of wanted) {
        const entry = running.get(id) ?? start(each, isLeader)
        // A task that was saved or switched on again has lost its mark.
        if (entry.health?.problem) entry.health.isShown = false
        running.set(id, Object.assign(entry, { wanted: each }))
      }
    },
    async showTrouble() {
      const shown = [...running.values()].filter(({ isLeader }) => isLeader).map(show)
      const failed = (await Promise.allSettled(shown)).find(({ status }) => status === 'rejected')
      if (failed?.status === 'rejected') throw failed.reason
    },
  }
}
