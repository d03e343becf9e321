import type { Table } from '../schema'
import type { Scan } from './port'
import type { IndexOf } from './tables'

/** Inclusive bounds on the sort key, the direction, and the most rows to return. */
export type ScanRange = Pick<Scan, 'from' | 'to' | 'reverse' | 'limit'>

const sorted =
  <T extends Table>(table: T, index: IndexOf<T>) =>
  (range: ScanRange = {}): Scan<T> => ({ table, index, ...range })

const grouped =
  <T extends Table, Key extends string = string>(table: T, index: IndexOf<T>) =>
  (key: Key, range: ScanRange = {}): Scan<T> => ({ table, index, prefix: [key], ...range })

/**
 * Every scan that Zod makes, for `list`, `tx.scan` and `useLiveScan`. Each is in ascending order of
 * the key in its comment or its name.
 */
export const queries = {
  /** By id. */
  all: <T extends Table>(table: T, range?: ScanRange): Scan<T> => sorted(table, 'id')(range),
  /** At most one row. Unlike `tx.get`, it does not make the commit depend on that row. */
  row: <T extends Table>(table: T, id: string): Scan<T> => grouped(table, 'id')(id),

  tasksByName: sorted('tasks', 'name'),
  tasksNamed: (name: string, range?: ScanRange): Scan<'tasks'> =>
    grouped('tasks', 'name')(name.toLowerCase(), range),
  tasksAfter: grouped('tasks', 'after'),
  /** By the kind of event. */
  tasksWithEvents: sorted('tasks', 'events'),
  /** By name. Only those that are on. */
  manualTasks: sorted('tasks', 'manual'),
  tasksWithHarness: grouped('tasks', 'harness'),
  /** Of a task or a harness, by number. */
  versionsOf: grouped('versions', 'subject'),
  progressByDueTime: sorted('progress', 'due'),
  progressByCursorSetTime: sorted('progress', 'cursorSet'),
  progressByUsedUpTime: sorted('progress', 'usedUp'),
  progressBySilenceStart: sorted('progress', 'silentSince'),
  progressBySilenceAlertTime: sorted('progress', 'silenceDue'),
  /** By the time of the next attempt. */
  progressWithPendingAlertPost: sorted('progress', 'alertPost'),

  // By the time of the last message.
  sessions: sorted('sessions', 'updated'),
  chatSessions: sorted('sessions', 'chats'),
  pinnedSessions: sorted('sessions', 'pinned'),
  sessionsOfTask: grouped('sessions', 'task'),
  /** Made by a task, and neither pinned nor written in. */
  disposableSessions: sorted('sessions', 'disposable'),
  /** By position. */
  messagesOf: grouped('messages', 'session'),

  // By the time of creation.
  runs: sorted('runs', 'created'),
  taskRuns: sorted('runs', 'activity'),
  failedTaskRuns: sorted('runs', 'failed'),
  unreadRuns: sorted('runs', 'unread'),
  runsOfTask: grouped('runs', 'task'),
  examplesOf: grouped('runs', 'example'),
  runsOfSession: grouped('runs', 'session'),
  runsWithStatus: grouped<'runs', 'queued' | 'running' | 'waiting'>('runs', 'open'),
  /** By status. */
  openRuns: sorted('runs', 'open'),
  /** By `readyAt`. `schedule` covers every run that no person started. */
  readyRuns: grouped<'runs', 'chat' | 'manual' | 'schedule'>('runs', 'ready'),
  /** By `readyAt`. Queued runs that have started before and are not backing off. */
  resumableRuns: sorted('runs', 'resumable'),
  waitingRunsByExpiry: sorted('runs', 'expiry'),
  /** By the time of the next attempt. */
  runsWithPendingWebhook: sorted('runs', 'webhook'),
  stepsOf: grouped('steps', 'run'),

  // By the time of creation, the due time or the day.
  memories: sorted('memory', 'created'),
  timersByDueTime: sorted('timers', 'due'),
  timersBySetTime: sorted('timers', 'set'),
  spendByDay: sorted('spend', 'day'),
  notices: sorted('notices', 'created'),

  defaultChannels: sorted('channels', 'default'),
  queuesByDueTime: sorted('queues', 'due'),
  // A channel's, in the order of its queue.
  pendingOutgoing: grouped('outgoing', 'pending'),
  urgentOutgoing: grouped('outgoing', 'urgent'),
  // By the time of creation.
  outgoingOfRun: grouped('outgoing', 'run'),
  endedOutgoing: sorted('outgoing', 'ended'),
  receipts: sorted('receipts', 'created'),
  receiptsOf: grouped('receipts', 'channel'),
}
