import type { ModelRef } from './provider'
import type { RunReport } from './run'
import type { Grant } from './tool'

export interface Session {
  id: string
  title: string
  createdAt: number
  updatedAt: number
  /** The task that made it. */
  taskId: string | null
  pinned: boolean
  unread: boolean
  /** The user wrote in it, so retention leaves it alone. */
  written: boolean
  model: ModelRef | null
  grants: Grant[]
  /** Sites that the user typed here. */
  typedHosts: string[]
  /** The `position` of the next message. */
  nextPosition: number
}

export type Attachment =
  { kind: 'text'; name: string; text: string } | { kind: 'image'; name: string; dataUrl: string }

interface MessageBase {
  id: string
  sessionId: string
  position: number
  createdAt: number
  text: string
}

export interface UserMessage extends MessageBase {
  role: 'user'
  origin: 'typed' | 'suggestion' | 'task'
  attachments: Attachment[]
}

export interface AssistantMessage extends MessageBase {
  role: 'assistant'
  /** A copy, so that the message stays whole when its run is pruned. Null for a reminder. */
  report: RunReport | null
  /** Ticks and decisions on its cards, by the card's place in the reply. */
  cardState?: Record<string, unknown>
}

export type Message = UserMessage | AssistantMessage
