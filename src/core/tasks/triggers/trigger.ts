import type { Run, Task, Timing } from '../../schema'
import type { Transaction } from '../../store/transact'

/**
 * Something that starts a task's runs. A task's `schedule.kind` picks its trigger. Each hook runs
 * inside a commit, and starts runs with `enqueue`.
 */
export interface Trigger {
  /** A phrase such as "Every day at 09:00". `taskName` names the task that it refers to, if any. */
  describe(timing: Timing, taskName?: string): string
  /** For a trigger that goes by time. */
  clock?: {
    /** The first due time after `now`, or null when there are no more. */
    nextDueAt(task: Task, now: number): number | null
    /** Called once `dueAt` has come, which may be long before `now`. */
    onDue(tx: Transaction, task: Task, dueAt: number, now: number): Promise<void>
  }
  /** Called when a run of any task has ended as `done`. */
  onRunDone?(tx: Transaction, run: Run, now: number): Promise<void>
  /** Throws an `InputError` if a task with this trigger cannot be saved. */
  checkSave?(tx: Transaction, task: Task): Promise<void>
  /** Throws an `InputError` if a task with this trigger depends on the one being deleted. */
  checkDelete?(tx: Transaction, deleted: Task): Promise<void>
}
