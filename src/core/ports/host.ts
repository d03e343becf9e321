import type { Grant, JsonObject, ToolResult, WatchSource, WebhookFormat } from '../records'
import type { ToolSchema } from './models'

/** Reaches the host's router, over whatever lies between. `path` starts with `/api/`. */
export type HostFetch = (path: string, init?: RequestInit) => Promise<Response>

export interface HostTool extends ToolSchema {
  /** Its name in grants and tool lists: `SERVER/TOOL` for MCP, otherwise the same as `name`. */
  label: string
  effect: 'read' | 'fetch' | 'act'
}

export interface Access {
  /** Sites that the user typed are here too, as `fetch_url:HOST`. */
  grants: Grant[]
  /** When not empty, narrows the allowed folders. */
  folders: string[]
}

export interface HostCall {
  name: string
  arguments: JsonObject
  /** See `ToolCall`. */
  exactJson?: string
  access: Access
  /** Given for an action. The host records its result, and answers a repeat from the record. */
  key?: string
}

/**
 * `needs`: a fetch reached a site that no grant covers, and sent nothing there.
 * `unknown`: an action was cut off, as when its server died.
 */
export type HostOutcome = { result: ToolResult } | { needs: Grant; url: string } | { unknown: true }

export interface WebhookPost {
  taskId: string
  format: WebhookFormat
  idempotencyKey: string
  run: { id: string; task: string; status: string; text: string; finishedAt: string }
}

/** The host as a run sees it. A method rejects only when the host itself cannot be reached. */
export interface HostTools {
  /** In a stable order. `problems` names servers that could not be asked, and what to do. */
  list(
    only: string[] | null,
    signal?: AbortSignal,
  ): Promise<{ tools: HostTool[]; problems: string[] }>
  call(call: HostCall, signal: AbortSignal): Promise<HostOutcome>
  /** An action's result, waited for if under way. `unknown` was cut off; `absent` never arrived. */
  recall(key: string, intendedAt: number): Promise<ToolResult | 'unknown' | 'absent'>
  /** The text to compare. A path gives a file's content, or a folder's names, sizes and dates. */
  observe(source: WatchSource, access: Access, signal: AbortSignal): Promise<ToolResult>
  postWebhook(post: WebhookPost): Promise<{ error?: string; retry?: boolean }>
}
