import type { HostFetch } from '@core/api/client'
import type { Attachment, NewEvent, Schedule, Task } from '@core/schema'
import type { Store } from '@core/store/port'
import type { HostContext } from '../base/context'

/** Null deletes a cursor. */
export type CursorChanges = Record<string, string | null>

/**
 * What a listener works with. It runs until `signal` aborts. If it ends before that, the user is
 * told, and it is started again after a backoff.
 */
export interface Listener {
  context: HostContext
  hostFetch: HostFetch
  signal: AbortSignal
  /** Where there is no cursor, whatever is older than this does not count. */
  since: number
  /** Named strings that outlast a restart. They are dropped when the listener's `config` changes. */
  cursors: {
    get(name: string): string | undefined
    all(): Map<string, string>
    set(changes: CursorChanges): void
  }
  /** Shows trouble to the user. Null says that the listener works. */
  report(problem: string | null): void
  /** Call it after committing a run, so that the run starts at once. */
  wake(): void
  /** Throws an `InputError` for a file that cannot be read. */
  readFile(name: string, bytes: Uint8Array): Promise<Attachment>
}

export interface TaskListener<Kind extends Schedule['kind']> extends Listener {
  task: Task
  schedule: Extract<Schedule, { kind: Kind }>
  /**
   * Saves an event and moves the cursors, in one synced transaction. While the task is over a limit,
   * it waits. With `skip`, the event becomes a skipped run that gives this reason.
   */
  accept(
    event: NewEvent,
    options?: { cursors?: CursorChanges; skip?: string },
  ): Promise<'accepted' | 'duplicate'>
}

/** A listener that should be running. */
export interface Wanted {
  id: string
  /** Names it to the user. */
  title: string
  /** What it listens to. A change restarts it with no cursors. */
  config: string
  /** A change restarts it, and keeps its cursors. */
  version?: string | number
  /** When it was switched on. By default, when the host first saw it. */
  since?: number
  /** The tasks that show its trouble. */
  taskIds?: string[]
  /** It also runs in a daemon that shares the profile with the one that listens. */
  inEveryProcess?: boolean
  listen(listener: Listener): Promise<void>
}

/** Asked about once a second while the profile changes. The archive answers with no page open. */
export type Source = (archive: Store) => Promise<Wanted[]>

export const untilAborted = (signal: AbortSignal): Promise<void> =>
  new Promise((resolve) => {
    if (signal.aborted) resolve()
    else signal.addEventListener('abort', () => resolve(), { once: true })
  })
