import * as z from 'zod/mini'
import type { JsonObject } from '../util/json'
import { MIN_INTERVAL_MS } from '../util/limits'
import { id, instant, jsonObject, orNull, strings } from './common'
import { FileChangeSchema } from './file-change'

/** A tool as a model is told of it. */
export interface ToolSchema {
  name: string
  description: string
  parameters: JsonObject
}

export const ToolCallSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** A number that JavaScript would round is here as a string of its digits. */
  arguments: jsonObject,
  /** The arguments as the model wrote them, kept only when they contain such a number. */
  exactJson: z.optional(z.string()),
  /** What the model sent, when that was not a JSON object. */
  brokenArguments: z.optional(z.string()),
  /** Provider data that must go back with the call, such as Gemini's `extra_content`. */
  echo: z.optional(jsonObject),
})
export type ToolCall = z.infer<typeof ToolCallSchema>

export const ToolResultSchema = z.object({
  status: z.enum(['ok', 'error', 'rejected', 'simulated']),
  text: z.string(),
  /** Marks a transient error: there was no network, or the site was down, slow or overloaded. */
  fault: z.optional(z.enum(['offline', 'busy'])),
  /** For a model that takes images. */
  images: z.optional(z.array(z.object({ name: z.string(), dataUrl: z.string() }))),
  /** For the user, on the run: what the tool left out or worked around. */
  notes: z.optional(strings),
  changed: z.optional(FileChangeSchema),
  /** In a replay: the original run gave this result, or it had none and the read was made now. */
  source: z.optional(z.enum(['recorded', 'live'])),
})
export type ToolResult = z.infer<typeof ToolResultSchema>

export const MemorySchema = z.object({
  id,
  text: z.string(),
  createdAt: instant,
  /** Every chat and run is given it. */
  pinned: z.optional(z.boolean()),
  /** The run that wrote it; null when the user did. */
  runId: orNull(z.string()),
})
export type Memory = z.infer<typeof MemorySchema>

export const TimerSchema = z.object({
  id,
  message: z.string(),
  dueAt: instant,
  /** When `dueAt` was set. If this lies in the future, the clock has moved back. */
  setAt: z.optional(instant),
  /** The task whose run set it. It is deleted with that task. */
  taskId: z.optional(z.string()),
  /** The channel in which the user asked for it. */
  replyTo: z.optional(z.string()),
  everyMs: z.nullable(z.number().check(z.gte(MIN_INTERVAL_MS))),
  sessionId: orNull(z.string()),
})
export type Timer = z.infer<typeof TimerSchema>
