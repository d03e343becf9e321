import type { JsonObject } from '../util/json'

/**
 * What may be used unasked: a tool (`write_file`, `SERVER/TOOL`), one site
 * (`fetch_url:example.com`) or any public site (`fetch_url`).
 */
export type Grant = string

export interface ToolCall {
  id: string
  name: string
  /** A number that JavaScript would round is here as a string of its digits. */
  arguments: JsonObject
  /** The arguments as the model wrote them, kept only when they hold such a number. */
  exactJson?: string
  /** What the model sent, when that was not a JSON object. */
  brokenArguments?: string
  /** Provider data that must go back with the call, such as Gemini's `extra_content`. */
  echo?: JsonObject
}

export interface ToolResult {
  status: 'ok' | 'error' | 'rejected' | 'simulated'
  text: string
  /** On an error that may pass: there was no network, or the site was down, slow or overloaded. */
  fault?: 'offline' | 'busy'
}

export interface Memory {
  id: string
  text: string
  createdAt: number
  /** The run that wrote it; null when the user did. */
  runId: string | null
}

export interface Timer {
  id: string
  message: string
  dueAt: number
  everyMs: number | null
  sessionId: string | null
}

export interface ToolSchema {
  name: string
  description: string
  parameters: JsonObject
}
