import { needsInput } from '@core/actions/events'
import type { Lease, Run, Settings } from '@core/schema'
import type { Store } from '@core/store/port'
import { queries } from '@core/store/queries'
import { isPaused, readSettings } from '@core/store/settings'
import { list, read } from '@core/store/transact'

/** The part of the store that main keeps in memory, so that the tray needs no page. */
export interface Overview {
  settings: Settings
  paused: boolean
  running: number
  next: { id: string; name: string; dueAt: number }[]
  /** The tasks that only the user starts. */
  manual: { id: string; name: string; needsInput: boolean }[]
  waiting: Run[]
  recent: Run[]
  /** A run has failed, and the user has not looked at it. */
  unseenFailure: boolean
}

const ROWS = 5
const MANUAL_ROWS = 20

export async function liveLeases(store: Store): Promise<Lease[]> {
  const leases = await list(store, queries.all('leases'))
  return leases.filter((lease) => lease.expiresAt > Date.now())
}

export async function readOverview(store: Store): Promise<Overview> {
  const [settings, leases, next, manual, waiting, latest, [failed]] = await Promise.all([
    readSettings(store),
    liveLeases(store),
    nextTasks(store),
    list(store, queries.manualTasks({ limit: MANUAL_ROWS })),
    list(store, queries.runsWithStatus('waiting', { limit: ROWS })),
    list(store, queries.taskRuns({ reverse: true, limit: ROWS * 4 })),
    list(store, queries.failedTaskRuns({ reverse: true, limit: 1 })),
  ])
  return {
    settings,
    paused: isPaused(settings, Date.now()),
    running: leases.length,
    next,
    manual: manual.map((task) => ({ id: task.id, name: task.name, needsInput: needsInput(task) })),
    waiting,
    recent: latest.filter(({ status }) => status === 'done' || status === 'failed').slice(0, ROWS),
    unseenFailure: failed?.unread ?? false,
  }
}

async function nextTasks(store: Store): Promise<Overview['next']> {
  const cursors = await list(store, queries.progressByDueTime({ limit: ROWS }))
  const tasks = await Promise.all(cursors.map(({ id }) => read(store, 'tasks', id)))
  return cursors.flatMap(({ id, nextDueAt }, place) => {
    const task = tasks[place]
    return task && nextDueAt !== null ? [{ id, name: task.name, dueAt: nextDueAt }] : []
  })
}
