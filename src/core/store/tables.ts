import {
  isEventSchedule,
  isOpen,
  silenceDueAt,
  silenceOf,
  type Table,
  type Tables,
} from '../schema'

type KeyPart = string | number
/** A row is in an index only if that index's function returns key parts for it. */
type Indexes = { [T in Table]: Record<string, (value: Tables[T]) => KeyPart[] | false> }

const keyIf = (part: KeyPart | undefined): KeyPart[] | false => part !== undefined && [part]

/** Keys are stored with the rows, so changing an index takes a migration in each adapter. */
const INDEXES = {
  settings: {},
  providers: {},
  tasks: {
    name: (task) => [task.name.toLowerCase()],
    after: ({ schedule }) => schedule.kind === 'after' && [schedule.taskId],
    events: ({ schedule }) => isEventSchedule(schedule) && [schedule.kind],
    manual: ({ schedule, enabled, name }) =>
      schedule.kind === 'manual' && enabled && [name.toLowerCase()],
    harness: ({ harnessId }) => harnessId !== null && [harnessId],
  },
  progress: {
    due: ({ nextDueAt }) => nextDueAt !== null && [nextDueAt],
    cursorSet: ({ nextDueAt, cursorSetAt }) => nextDueAt !== null && [cursorSetAt],
    usedUp: ({ usedUpAt }) => keyIf(usedUpAt),
    silentSince: (progress) => keyIf(silenceOf(progress)?.since),
    silenceDue: (progress) => keyIf(silenceDueAt(progress)),
    alertPost: ({ alertPost }) =>
      alertPost?.webhook?.state === 'pending' && [alertPost.webhook.nextAt],
  },
  carryover: {},
  harnesses: {},
  versions: { subject: ({ content, number, at }) => [content.id, number, at] },
  sessions: {
    updated: (session) => [session.updatedAt],
    chats: (session) => session.taskId === null && [session.updatedAt],
    pinned: (session) => session.pinned && [session.updatedAt],
    task: ({ taskId, updatedAt }) => taskId !== null && [taskId, updatedAt],
    disposable: (s) => s.taskId !== null && !s.written && !s.pinned && [s.updatedAt],
  },
  messages: { session: (message) => [message.sessionId, message.position] },
  memory: { created: (memory) => [memory.createdAt] },
  timers: { due: (timer) => [timer.dueAt], set: ({ setAt }) => keyIf(setAt) },
  runs: {
    created: (run) => [run.createdAt, run.dueAt],
    activity: (run) => run.trigger !== 'chat' && [run.createdAt, run.dueAt],
    task: (run) => run.taskId !== null && [run.taskId, run.createdAt, run.dueAt],
    // The replay of a chat's turn is deleted with that chat.
    session({ sessionId, trigger, replay, createdAt }) {
      const id = trigger === 'chat' && replay ? replay.sessionId : sessionId
      return id !== null && [id, createdAt]
    },
    example: (run) => !!run.example && [run.taskId ?? '', run.createdAt],
    unread: (run) => run.unread && [run.createdAt],
    failed: (run) => run.status === 'failed' && run.trigger !== 'chat' && [run.createdAt],
    open: (run) => isOpen(run.status) && [run.status, run.createdAt],
    ready: ({ status, readyAt, trigger }) =>
      status === 'queued' &&
      readyAt !== null && [
        trigger === 'chat' || trigger === 'manual' ? trigger : 'schedule',
        readyAt,
      ],
    resumable: ({ status, readyAt, startedAt, backoffMs }) =>
      status === 'queued' && readyAt !== null && startedAt !== null && backoffMs === 0 && [readyAt],
    expiry: ({ waiting }) => waiting !== null && [waiting.expiresAt],
    webhook: ({ webhook }) => webhook?.state === 'pending' && [webhook.nextAt],
  },
  events: {},
  steps: { run: (step) => [step.runId] },
  spend: { day: (spend) => [spend.day] },
  notices: { created: (notice) => [notice.createdAt] },
  channels: { default: ({ isDefault }) => isDefault && [] },
  queues: { due: ({ nextAt }) => nextAt !== null && [nextAt] },
  outgoing: {
    pending: ({ state, channelId, position }) => state === 'pending' && [channelId, position],
    urgent: ({ state, urgent, channelId, position }) =>
      state === 'pending' && urgent && [channelId, position],
    run: ({ message }) => message.runId !== undefined && [message.runId, message.createdAt],
    ended: ({ state, message }) => state !== 'pending' && [message.createdAt],
  },
  receipts: {
    channel: (receipt) => [receipt.channelId],
    created: (receipt) => [receipt.createdAt],
  },
  counters: {},
  leases: {},
} satisfies Indexes

export const TABLES = Object.keys(INDEXES) as Table[]

/** Every table also has the index `id`. */
export type IndexOf<T extends Table> = (keyof (typeof INDEXES)[T] & string) | 'id'

/** Leases mean nothing outside the store they were taken in: no outbox, archive or export. */
export const isTransient = (table: Table): boolean => table === 'leases'

/** Printable ASCII, so that JavaScript, IndexedDB and SQLite all sort keys alike. */
export function encodeKey(parts: readonly KeyPart[]): string {
  const encode = (part: KeyPart): string =>
    typeof part === 'number'
      ? String(Math.max(0, Math.floor(part))).padStart(16, '0')
      : part.replace(/[^!-}]|%/g, (unit) => `%${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  return parts.map((part) => `${encode(part)} `).join('')
}

/** A row's entries in all its indexes. Each ends with the id, so no two rows share one. */
export function indexKeys<T extends Table>(table: T, value: Tables[T]): string[] {
  const indexes: Indexes[T] = (INDEXES as Indexes)[table]
  const keys = [encodeKey([table, 'id', value.id])]
  for (const [name, partsOf] of Object.entries(indexes)) {
    const parts = partsOf(value)
    if (parts) keys.push(encodeKey([table, name, ...parts, value.id]))
  }
  return keys
}
