import type { Memory, Message, Session, Table, Tables } from '@core/schema'
import type { Store } from '@core/store/port'
import { transact } from '@core/store/transact'

export const put = <T extends Table>(store: Store, table: T, ...values: Tables[T][]) =>
  transact(store, (tx) => values.forEach((value) => tx.put(table, value)))

export const memory = (id: string, text = id, createdAt = 1): Memory => ({
  id,
  text,
  createdAt,
  runId: null,
})

export const message = (sessionId: string, position: number, text = ''): Message => ({
  id: `${sessionId}/${position}`,
  sessionId,
  position,
  createdAt: position,
  text,
  role: 'user',
  origin: 'typed',
  attachments: [],
})

export const session = (id: string, title = id): Session => ({
  id,
  title,
  createdAt: 0,
  updatedAt: 0,
  taskId: null,
  pinned: false,
  unread: false,
  written: true,
  model: null,
  grants: [],
  typedHosts: [],
  nextPosition: 0,
})
