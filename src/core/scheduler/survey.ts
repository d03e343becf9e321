import type { Ctx } from '../ctx'
import type { Lease, Run, Settings } from '../records'
import { hasLapsed } from '../runs/lease'
import { isPaused, readSettings } from '../settings'
import type { Scan, Store } from '../store/port'
import type { Table, Tables } from '../store/tables'
import { list } from '../store/transact'

const BATCH = 100
export const QUEUE_HEAD = 4

/** What needs a runner now, by id. A scan guards nothing, so each is checked again in its commit. */
export interface Chores {
  tasks: string[]
  timers: string[]
  lapsed: string[]
  /** Lapsed leases of no running run, as a restore or an import can leave behind. */
  orphans: string[]
  expired: string[]
  webhooks: string[]
  /** When the next of these comes up. */
  nextAt: number
}

export interface Queue {
  leases: Lease[]
  /** The heads of the queue: chat turns, then Run now, then the rest, each oldest first. */
  runs: Run[]
}

/** When nothing is due this reads one row of each index, however large the profile is. */
export async function survey({
  store,
  clock,
}: Ctx): Promise<{ settings: Settings; chores: Chores; queue: Queue }> {
  const now = clock.now()
  const [settings, queue, running, tasks, rewound, timers, expired, webhooks] = await Promise.all([
    readSettings(store),
    readQueue(store),
    list(store, { table: 'runs', index: 'open', prefix: ['running'] }),
    dueIn(store, { table: 'progress', index: 'due' }, (row) => row.nextDueAt, now),
    // A cursor that was set in the future shows that the clock has moved back.
    list(store, { table: 'progress', index: 'cursorSet', from: now + 1_000, limit: BATCH }),
    dueIn(store, { table: 'timers', index: 'due' }, (row) => row.dueAt, now),
    dueIn(store, { table: 'runs', index: 'expiry' }, (row) => row.waiting?.expiresAt, now),
    dueIn(store, { table: 'runs', index: 'webhook' }, (row) => row.webhook?.nextAt, now),
  ])

  const held = queue.leases.filter((lease) => !hasLapsed(lease, clock.now()))
  const paused = isPaused(settings, now)
  const nextDueAt = Math.max(tasks.nextAt, settings.pausedUntil ?? 0)
  const chores = {
    tasks: [...(paused ? [] : tasks.ids), ...rewound.map(({ id }) => id)],
    timers: timers.ids,
    lapsed: running
      .filter((run) => !held.some(({ runId }) => runId === run.id))
      .map(({ id }) => id),
    orphans: queue.leases
      .filter(
        (lease) =>
          !held.includes(lease) &&
          !running.some(({ leaseId, id }) => leaseId === lease.id && id === lease.runId),
      )
      .map(({ id }) => id),
    expired: expired.ids,
    webhooks: webhooks.ids,
    nextAt: Math.min(
      nextDueAt,
      timers.nextAt,
      expired.nextAt,
      webhooks.nextAt,
      ...held.map(({ expiresAt }) => expiresAt),
    ),
  }
  return { settings, chores, queue }
}

export async function readQueue(store: Store): Promise<Queue> {
  const heads = (trigger: Run['trigger']): Promise<Run[]> =>
    list(store, { table: 'runs', index: 'ready', prefix: [trigger], limit: QUEUE_HEAD })
  const [leases, ...runs] = await Promise.all([
    list(store, { table: 'leases', index: 'id' }),
    heads('chat'),
    heads('manual'),
    heads('schedule'),
  ])
  return { leases, runs: runs.flat() }
}

async function dueIn<T extends Table>(
  store: Store,
  scan: Scan<T>,
  timeOf: (row: Tables[T]) => number | null | undefined,
  now: number,
): Promise<{ ids: string[]; nextAt: number }> {
  const [first] = await list(store, { ...scan, limit: 1 })
  const nextAt = (first && timeOf(first)) ?? Infinity
  const due = nextAt <= now ? await list(store, { ...scan, to: now, limit: BATCH }) : []
  return { ids: due.map(({ id }) => id), nextAt }
}
