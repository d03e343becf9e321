import * as z from 'zod/mini'
import { id, instant, jsonObject, listOf, orNull, roundLimit } from './common'
import { ModelRefSchema } from './provider'
import { RunReportSchema } from './run'

export const SessionSchema = z.object({
  id,
  title: z.string(),
  createdAt: instant,
  /** When its last message was added. */
  updatedAt: instant,
  /** When the user last changed its title, pin, model or grants. */
  editedAt: z.optional(instant),
  /** The task that made it. */
  taskId: orNull(z.string()),
  pinned: z._default(z.boolean(), false),
  unread: z._default(z.boolean(), false),
  /** The user wrote in it, so retention leaves it alone. */
  written: z._default(z.boolean(), false),
  model: orNull(ModelRefSchema),
  /** As on a task. */
  rounds: z.optional(roundLimit),
  instructions: z.optional(z.string()),
  skills: z.optional(z.array(z.string())),
  grants: listOf(z.string()),
  /** Sites that the user typed here. */
  typedHosts: listOf(z.string()),
  /** The `position` of the next message. */
  nextPosition: z._default(z.number(), 0),
})
export type Session = z.infer<typeof SessionSchema>

const file = {
  name: z.string(),
  /** For the user: what of the file is missing or was changed. */
  notes: z.optional(z.array(z.string())),
}

export const AttachmentSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('text'),
    ...file,
    text: z.string(),
    /** A document's pictures and scanned pages. The text has a mark for each. */
    images: z.optional(z.array(z.object({ name: z.string(), dataUrl: z.string() }))),
  }),
  z.object({ kind: z.literal('image'), ...file, dataUrl: z.string() }),
])
export type Attachment = z.infer<typeof AttachmentSchema>

const common = {
  id,
  sessionId: z.string(),
  position: z.number(),
  createdAt: instant,
  text: z.string(),
}

export const MessageSchema = z.discriminatedUnion('role', [
  z.object({
    ...common,
    role: z.literal('user'),
    origin: z.enum(['typed', 'suggestion', 'task']),
    attachments: z.array(AttachmentSchema),
  }),
  z.object({
    ...common,
    role: z.literal('assistant'),
    /** A copy, so that the message stays whole when its run is pruned. Null for a reminder. */
    report: z.nullable(RunReportSchema),
    /** Ticks and decisions on its cards, by the card's position in the reply. */
    cardState: z.optional(jsonObject),
  }),
])
export type Message = z.infer<typeof MessageSchema>
export type UserMessage = Extract<Message, { role: 'user' }>
export type AssistantMessage = Extract<Message, { role: 'assistant' }>
