// Runs a long-lived host's listeners and empties its inbox. It polls the archive, because other
// processes change tasks without notice, and loads the supervisor only when something listens.
import { readAttachment } from '@core/api/calls'
import type { HookAddress } from '@core/api/events'
import { raiseAlert } from '@core/delivery/alerts'
import type { Store } from '@core/store/port'
import { readSettings } from '@core/store/settings'
import { queries } from '@core/store/queries'
import { list, read, transact } from '@core/store/transact'
import type { Schedule, Task } from '@core/schema'
import { whyNoEvents } from '@core/tasks/triggers/events'
import { SECOND_MS, sleep, systemClock, type Clock } from '@core/util/clock'
import { messageOf } from '@core/util/errors'
import { channelListeners } from './channels/two-way'
import { createDispatcher } from './events/dispatch'
import type { Listener, Source, TaskListener, Wanted } from './events/listener'
import { configOf, isInboxLost, listenerRows, setInboxLost } from './events/listener-state'
import type { Supervisor } from './events/supervisor'
import { readHookAddress, WEBHOOKS } from './events/webhook-settings'
import type { Host } from './host'
import { lockListeners } from './profile/lock'
import { readOwnership } from './profile/owner'
import { createSqliteStore } from './sqlite/store'

/** Each is imported when a task first needs it. */
const TASK_LISTENERS: {
  [Kind in Schedule['kind']]?: () => Promise<{
    listen(listener: TaskListener<Kind>): Promise<void>
  }>
} = {
  file: () => import('./events/files/listen'),
  mail: () => import('./mail/listener'),
}

/** The listeners that belong to no task. */
const SOURCES: Source[] = [channelListeners]

const POLL_MS = SECOND_MS
/** While events wait, a run that ends makes room for the next this soon. */
const BUSY_POLL_MS = 50

export interface EventOptions {
  /** Ticks the scheduler. An app's store does that by itself. */
  wake?(): void
  /** A port of their own for webhooks, or the address of a server that calls `handleHook`. */
  hooks?: Partial<HookAddress> | { servedAt: string }
  clock?: Clock
}

export interface Events {
  /** Resolves once the listeners that are wanted now have been started. */
  started: Promise<void>
  /** Answers a request to `/hooks/…`. */
  handleHook(request: Request): Promise<Response>
  close(): Promise<void>
}

export function startEvents(host: Host, options: EventOptions = {}): Events {
  const { context, fetch: hostFetch } = host
  const { wake = () => undefined, clock = systemClock, hooks = {} } = options
  const { db, log } = context
  const archive = createSqliteStore(db)
  const closing = new AbortController()
  let supervisor: Supervisor | undefined
  let unlock: (() => void) | undefined
  /** What the archive held at `rev`. It also changes at `until`, when a task's end date passes. */
  let seen = { rev: -1, until: 0, tasks: [] as Task[], others: [] as Wanted[] }
  /** What the supervisor was last updated with. */
  let applied = ''
  /** Resolves once the port is open or has failed, so that a daemon that is ready takes webhooks. */
  let hooksTried: Promise<void> | undefined
  let lastError = ''

  const readFile: Listener['readFile'] = (name, bytes) =>
    readAttachment(hostFetch, new File([new Uint8Array(bytes)], name))

  /** A tab can stay away for days, so the same failure is logged once. */
  function failed(error: unknown): void {
    if (closing.signal.aborted || messageOf(error) === lastError) return
    lastError = messageOf(error)
    log.warn(`Events are waiting: ${lastError}`)
  }

  const { offer, dispatchAll, settled } = createDispatcher({ ...context, clock, wake }, failed)

  async function listenFor(task: Task, listener: Listener): Promise<void> {
    const { listen } = (await TASK_LISTENERS[task.schedule.kind]?.()) ?? {}
    const { signal } = listener
    const accept: TaskListener<never>['accept'] = async (event, more) => {
      for (;;) {
        signal.throwIfAborted()
        const admission = offer({ task, event, ...more })
        if (admission.status !== 'over-limit') return admission.status
        await sleep(clock, Math.min(admission.retryMs, POLL_MS), signal)
      }
    }
    // Not a spread, which would read `since` only once.
    await listen?.(Object.assign(listener, { task, schedule: task.schedule as never, accept }))
  }

  function listenersOf(tasks: Task[]): Wanted[] {
    return tasks
      .filter(({ schedule }) => schedule.kind in TASK_LISTENERS)
      .map((task) => ({
        id: task.id,
        title: task.name,
        config: configOf(task),
        version: task.updatedAt,
        since: task.anchorAt,
        taskIds: [task.id],
        listen: (listener) => listenFor(task, listener),
      }))
  }

  async function handleHook(request: Request): Promise<Response> {
    const webhook = await import('./events/webhook')
    return webhook.handleHook({ context, clock, offer, readFile }, request)
  }

  function hookListener(tasks: Task[]): Wanted | undefined {
    const taskIds = tasks.filter(({ schedule }) => schedule.kind === 'webhook').map(({ id }) => id)
    if (taskIds.length === 0) return undefined
    const saved = (): HookAddress => readHookAddress(context.home)
    const at =
      'servedAt' in hooks
        ? hooks.servedAt
        : { address: hooks.address ?? saved().address, port: hooks.port ?? saved().port }
    return {
      ...{ id: WEBHOOKS, title: 'Webhooks', config: '', version: JSON.stringify(at), taskIds },
      inEveryProcess: 'port' in hooks && hooks.port !== undefined,
      async listen(listener) {
        let tried = (): void => undefined
        hooksTried = new Promise((resolve) => (tried = resolve))
        const report: Listener['report'] = (problem) => (listener.report(problem), tried())
        try {
          const { announce, listenForHooks } = await import('./events/webhook')
          if (typeof at === 'string') await announce({ ...listener, report }, at)
          else await listenForHooks({ ...listener, report }, at, handleHook)
        } finally {
          tried()
        }
      },
    }
  }

  async function afterLostInbox(): Promise<void> {
    const names = (await tasksTakingEvents(archive, clock.now())).map(({ name }) => `"${name}"`)
    const title = 'Events may have been lost'
    const body = `The archive was lost, and has been filled again. Events that still waited in its inbox are gone, and folders and mailboxes start again from now. Check for work that was not done by ${names.join(', ')}.`
    if (names.length > 0)
      await transact(context.store, (tx) => raiseAlert(tx, { title, body }, clock.now()))
    setInboxLost(db(), false)
    // The listeners start again, as their records are gone too.
    await supervisor?.update([], false)
    applied = ''
  }

  async function supervise(): Promise<void> {
    // An archive that is being filled again lacks tasks, whose cursors must not be dropped for that.
    const { rev, state } = readOwnership(db())
    if (state === 'lost') return
    if (isInboxLost(db())) await afterLostInbox().catch(failed)
    if (rev !== seen.rev || clock.now() > seen.until) {
      const tasks = await tasksTakingEvents(archive, clock.now())
      const others = (await Promise.all(SOURCES.map((source) => source(archive)))).flat()
      const until = Math.min(...tasks.map(({ endsAt = Infinity }) => endsAt))
      seen = { rev, until, tasks, others }
    }
    const hook = hookListener(seen.tasks)
    const wanted = [...listenersOf(seen.tasks), ...(hook ? [hook] : []), ...seen.others]
    if (!supervisor && wanted.length + listenerRows(db()).length === 0) return
    supervisor ??= (await import('./events/supervisor')).createSupervisor({
      ...{ context, hostFetch, clock, wake, readFile },
    })
    unlock ??= lockListeners(context.home)
    const current = [seen.rev, seen.until, !!unlock, hook?.version].join()
    if (current !== applied) {
      // After a move the other computer listens, and a Telegram bot allows only one poller.
      const { moved } = await readSettings(archive)
      await supervisor.update(moved ? [] : wanted, !!unlock && !moved)
      applied = current
    }
    await hooksTried
    await supervisor.showTrouble()
  }

  async function repeat(work: () => Promise<number> | number): Promise<void> {
    while (!closing.signal.aborted) {
      const restMs = await (async () => work())().catch((error) => (failed(error), POLL_MS))
      await sleep(clock, restMs, closing.signal).catch(() => undefined)
    }
  }

  const started = supervise().catch(failed)
  const loops = [
    started.then(() => repeat(() => supervise().then(() => POLL_MS))),
    repeat(() => (dispatchAll() ? BUSY_POLL_MS : POLL_MS)),
  ]

  return {
    started,
    handleHook,
    async close() {
      closing.abort()
      await Promise.all(loops)
      await supervisor?.update([], false)
      await settled()
      unlock?.()
    },
  }
}

async function tasksTakingEvents(archive: Store, now: number): Promise<Task[]> {
  const tasks = await list(archive, queries.tasksWithEvents())
  const progress = await Promise.all(tasks.map(({ id }) => read(archive, 'progress', id)))
  return tasks.filter((task, index) => !whyNoEvents(task, progress[index], now))
}
