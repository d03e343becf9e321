import * as z from 'zod/mini'
import { id, instant, orNull } from './common'
import { AskSchema, RunSchema } from './run'

export const CHANNEL_KINDS = ['telegram', 'ntfy', 'mail', 'slack', 'discord', 'json'] as const
export type ChannelKindId = (typeof CHANNEL_KINDS)[number]

/** A way to reach the user. The host keeps its address and its token, as the secret `channel:ID`. */
export const ChannelSchema = z.object({
  /** Its name in lower case, so that a task file or an export can name it. */
  id,
  name: z.string(),
  kind: z.enum(CHANNEL_KINDS),
  isDefault: z.boolean(),
  /** The part of its address that may be shown. */
  address: z.string(),
  /** What the user still has to do, such as pairing. Its messages wait until that is done. */
  setup: z.optional(z.string()),
  /** The chat that the user's messages in this channel go on with. */
  sessionId: z.optional(z.string()),
  createdAt: instant,
})
export type Channel = z.infer<typeof ChannelSchema>

export const channelIdOf = (name: string): string => name.trim().normalize().toLowerCase()

/** These have buttons for approvals, and a listener that hears the user. */
export const isTwoWay = (kind: ChannelKindId): kind is 'telegram' | 'ntfy' =>
  kind === 'telegram' || kind === 'ntfy'

export const channelListenerOf = (channelId: string): string => `channel:${channelId}`

/** In a task's `send`, this stands for the default channels. */
export const DEFAULT_CHANNELS = 'default'

const WEBHOOK_PREFIX = 'webhook:'

/** A task's webhook is a channel without a record. This is its id, and the name of its secret. */
export const webhookIdOf = (taskId: string): string => WEBHOOK_PREFIX + taskId

export const taskOfWebhook = (channelId: string): string | undefined =>
  channelId.startsWith(WEBHOOK_PREFIX) ? channelId.slice(WEBHOOK_PREFIX.length) : undefined

/** What a channel is given to send. */
export const ChannelMessageSchema = z.object({
  /** The same for every attempt, so that a receiver can drop a repeat. */
  key: z.string(),
  kind: z.enum([
    'done',
    'failed',
    'paused',
    'budget',
    'waiting',
    'reminder',
    /** From the `notify` tool. */
    'message',
    'silent',
    /** Trouble that belongs to no run. */
    'alert',
    /** An answer to what the user wrote in the channel. */
    'reply',
    'test',
  ]),
  /** The task's name, where there is a task. Empty for a reply. */
  title: z.string(),
  /** Zod's own remarks, as plain text. They come before `text`. */
  notes: z.optional(z.array(z.string())),
  text: z.string(),
  /** `reply` is Markdown with cards, and `output` is what a command wrote. */
  format: z.enum(['reply', 'plain', 'output']),
  createdAt: instant,
  taskId: z.optional(z.string()),
  runId: z.optional(z.string()),
  sessionId: z.optional(z.string()),
  flags: z.optional(RunSchema.shape.flags),
  /** For `waiting`. */
  asks: z.optional(z.array(AskSchema)),
  waitId: z.optional(z.string()),
  /** For a task's JSON webhook that has not opted in to every message: its body gets no new field. */
  basic: z.optional(z.boolean()),
  /** For a JSON webhook, in place of the status that `kind` gives. */
  status: z.optional(z.string()),
})
export type ChannelMessage = z.infer<typeof ChannelMessageSchema>

/** One message for one channel. Once it has left the queue, it keeps its outcome but not its text. */
export const OutgoingSchema = z.object({
  id,
  channelId: z.string(),
  /** Its place in the channel's queue. */
  position: z.number(),
  message: ChannelMessageSchema,
  /** Quiet hours do not hold it. */
  urgent: z.boolean(),
  /** `skipped`: an approval that was no longer open when its turn came. */
  state: z.enum(['pending', 'sent', 'failed', 'skipped']),
  partsSent: z.number(),
  /** Attempts at the part that is next. */
  attempts: z.number(),
  error: z.optional(z.string()),
})
export type Outgoing = z.infer<typeof OutgoingSchema>

/** The runners' state for a channel, under its id. Every change to its queue also writes this row. */
export const SendQueueSchema = z.object({
  id,
  /** The number of pending messages. */
  length: z.number(),
  nextPosition: z.number(),
  /** When a runner should look at the queue. Null when there is nothing to do. */
  nextAt: orNull(instant),
  /** When `nextAt` was set. If this lies in the future, the clock has moved back. */
  setAt: instant,
  /** Why it waits until `nextAt`. */
  waitsFor: z.optional(z.enum(['attempt', 'retry', 'quiet-hours'])),
  /** Names the attempt that is under way. */
  attemptId: z.optional(z.string()),
  lastSentAt: z.optional(instant),
  /** Set from a failed attempt until the next that succeeds. */
  failure: z.optional(
    z.object({ error: z.string(), since: instant, reported: z.optional(z.boolean()) }),
  ),
  /** Set from when a full queue drops a message until it is empty again. */
  overflow: z.optional(z.enum(['new', 'reported'])),
})
export type SendQueue = z.infer<typeof SendQueueSchema>

/** What a service calls a part that it has taken, so that a reply to that part finds its run. */
export const ReceiptSchema = z.object({
  /** `CHANNEL:RECEIPT`. */
  id,
  channelId: z.string(),
  ...z.pick(ChannelMessageSchema, {
    kind: true,
    taskId: true,
    runId: true,
    sessionId: true,
    createdAt: true,
  }).shape,
})
export type Receipt = z.infer<typeof ReceiptSchema>
