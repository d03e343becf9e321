import { findDueQueues } from '../delivery/channels/send'
import { fireTimer } from '../delivery/reminders'
import { requeueIfExpired } from '../runs/claim'
import { hasExpired } from '../runs/lease'
import { silenceDueAt, type Lease, type Run, type Settings } from '../schema'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { isPaused, readSettings } from '../store/settings'
import {
  DUE_BATCH,
  findDue,
  list,
  transact,
  type AppContext,
  type Transaction,
} from '../store/transact'
import { alertIfSilent } from '../tasks/silence'
import { enqueueDueRuns } from '../tasks/triggers'
import { failOfflineRun } from '../tasks/triggers/schedule'
import type { Clock } from '../util/clock'
import { expireQuestions } from './approvals'

export const QUEUE_HEAD = 4
/** Enough scheduled runs to keep the slots busy between two ticks. */
const BACKLOG_ROWS = 24

/** The ids of what is due. A scan is not part of a commit, so each is checked again in its own. */
export interface DueWork {
  tasks: string[]
  timers: string[]
  /** Running runs whose lease has expired. */
  abandoned: string[]
  /** Expired leases that belong to no running run, as a restore or an import can leave behind. */
  orphanLeases: string[]
  /** Waiting runs whose questions have expired. */
  unanswered: string[]
  /** Tasks that have gone without a success for longer than they may. */
  silent: string[]
  /** Channels that are due to send. */
  outgoing: string[]
  /** When the next of these comes up. */
  nextAt: number
}

export interface Queue {
  leases: Lease[]
  /** The heads of the queue: chat turns, then Run now, then the rest, each oldest first. */
  runs: Run[]
}

const NOTHING_DUE = { ids: [], nextAt: Infinity }

/** When nothing is due this reads one row of each index, however large the profile is. */
export async function findDueWork({
  store,
  clock,
}: AppContext): Promise<{ settings: Settings; work: DueWork; queue: Queue }> {
  const now = clock.now()
  const [settings, queue, running, tasks, silent, timers, unanswered, outgoing] = await Promise.all(
    [
      readSettings(store),
      readQueue(store),
      list(store, queries.runsWithStatus('running')),
      findDue(store, queries.progressByDueTime(), (row) => row.nextDueAt, now),
      findDue(store, queries.progressBySilenceAlertTime(), silenceDueAt, now),
      findDue(store, queries.timersByDueTime(), (row) => row.dueAt, now),
      findDue(store, queries.waitingRunsByExpiry(), (row) => row.waiting?.expiresAt, now),
      findDueQueues(store, now),
    ],
  )

  const held = queue.leases.filter((lease) => !hasExpired(lease, clock.now()))
  const paused = isPaused(settings, now)
  const nextDueAt = Math.max(tasks.nextAt, settings.pausedUntil ?? 0)
  const dueTasks = paused ? [] : tasks.ids
  // The computer that the profile moved to rings its timers, and notices a silent task.
  const [reminders, alerts] = settings.moved ? [NOTHING_DUE, NOTHING_DUE] : [timers, silent]
  const work = {
    tasks: dueTasks,
    // A task that is due in a later batch is about to catch up.
    silent: dueTasks.length < DUE_BATCH ? alerts.ids : [],
    timers: reminders.ids,
    abandoned: running
      .filter((run) => !held.some(({ runId }) => runId === run.id))
      .map(({ id }) => id),
    orphanLeases: queue.leases
      .filter(
        (lease) =>
          !held.includes(lease) &&
          !running.some(({ leaseId, id }) => leaseId === lease.id && id === lease.runId),
      )
      .map(({ id }) => id),
    unanswered: unanswered.ids,
    outgoing: outgoing.ids,
    nextAt: Math.min(
      nextDueAt,
      alerts.nextAt,
      reminders.nextAt,
      unanswered.nextAt,
      outgoing.nextAt,
      ...held.map(({ expiresAt }) => expiresAt),
    ),
  }
  return { settings, work, queue: paused ? await withResumable(store, queue) : queue }
}

export async function readQueue(store: Store): Promise<Queue> {
  const heads = (trigger: 'chat' | 'manual' | 'schedule', limit = QUEUE_HEAD): Promise<Run[]> =>
    list(store, queries.readyRuns(trigger, { limit }))
  const [leases, ...runs] = await Promise.all([
    list(store, queries.all('leases')),
    heads('chat'),
    heads('manual'),
    heads('schedule', BACKLOG_ROWS),
  ])
  return { leases, runs: runs.flat() }
}

/** During Pause all, a run that the user approved can be behind any number of paused ones. */
export async function withResumable(store: Store, { leases, runs }: Queue): Promise<Queue> {
  const resumable = await list(store, queries.resumableRuns({ limit: QUEUE_HEAD }))
  return {
    leases,
    runs: [...runs, ...resumable.filter(({ id }) => !runs.some((run) => run.id === id))],
  }
}

type Handler = (tx: Transaction, ids: string[]) => Promise<void>

export const oneByOne =
  (each: (tx: Transaction, id: string) => Promise<void>): Handler =>
  async (tx, ids) => {
    for (const id of ids) await each(tx, id)
  }

export interface Outcome {
  changed: boolean
  errors: unknown[]
}

/** Each call of `commit` is one commit, so a hundred tasks that are due together cost one sync of the disk. */
export function createCommitter(store: Store): {
  outcome: Outcome
  commit(ids: string[], handle: Handler): Promise<void>
} {
  const outcome: Outcome = { changed: false, errors: [] }

  async function commit(ids: string[], handle: Handler): Promise<void> {
    if (ids.length === 0) return
    try {
      await transact(store, (tx) => handle(tx, ids))
      outcome.changed = true
    } catch (error) {
      // One row that cannot be dealt with must not hold up the others.
      if (ids.length > 1) for (const id of ids) await commit([id], handle)
      else outcome.errors.push(error)
    }
  }
  return { outcome, commit }
}

export async function processDueWork(
  { store, clock }: AppContext,
  { abandoned, orphanLeases, unanswered, tasks, silent, timers }: DueWork,
  slept: boolean,
): Promise<Outcome> {
  const { outcome, commit } = createCommitter(store)
  const release = oneByOne((tx, id) => requeueIfExpired(tx, id, slept, () => clock.now()))
  const expireAll = oneByOne((tx, id) => expireQuestions(tx, id, clock.now()))
  const ring = oneByOne((tx, id) => fireTimer(tx, id, clock.now()))
  await commit(abandoned, release)
  await commit(orphanLeases, oneByOne(dropOrphan))
  await commit(unanswered, expireAll)
  await commit(tasks, (tx, ids) => enqueueAllDue(tx, ids, clock))
  await commit(
    silent,
    oneByOne((tx, id) => alertIfSilent(tx, id, clock.now())),
  )
  await commit(timers, ring)
  return outcome
}

/** Reads all the tasks in parallel, which matters over a remote store. */
async function enqueueAllDue(tx: Transaction, ids: string[], clock: Clock): Promise<void> {
  await Promise.all(ids.flatMap((id) => [tx.get('tasks', id), tx.get('progress', id)]))
  const now = clock.now()
  // One at a time, because two runs that end can deliver to the same session.
  for (const id of ids) await failOfflineRun(tx, id, now)
  await Promise.all(ids.map((id) => enqueueDueRuns(tx, id, now)))
}

async function dropOrphan(tx: Transaction, leaseId: string): Promise<void> {
  const lease = await tx.get('leases', leaseId)
  if (lease && (await tx.get('runs', lease.runId))?.leaseId !== leaseId)
    tx.delete('leases', leaseId)
}
