import type { HostTools } from '../../api/tools'
import type { Notice, Progress, Run, Task } from '../../schema'
import type { Store } from '../../store/port'
import type { AppContext, Due, Transaction } from '../../store/transact'

/** Something that the user should hear of. */
export interface Alert extends Pick<Notice, 'kind' | 'title' | 'body'> {
  run?: Run
  /** Absent for a chat turn, a reminder and the `notify` tool. */
  task?: Task
  /** Present for an alert of silence, which has no run and ignores the task's `notify`. */
  silent?: Progress
  /** If absent, the run's session and message. */
  link?: Pick<Notice, 'sessionId' | 'messageId'>
}

export interface SenderContext extends AppContext {
  hostTools: HostTools
}

/** A way to reach the user. */
export interface Channel {
  /** Queues the alert if this channel is to carry it. Called in the commit that causes the alert. */
  enqueue(tx: Transaction, alert: Alert, now: number): void
  /** Absent when something other than the scheduler empties the queue. */
  sender?: Sender
}

export interface Sender {
  findDue(store: Store, now: number): Promise<Due>
  /** Makes one attempt, unless another runner is first, and schedules the next if it fails. */
  send(ctx: SenderContext, id: string): Promise<void>
}
