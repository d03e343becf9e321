import type {
  Attachment,
  Grant,
  ToolResult,
  ToolSchema,
  WatchSource,
  WebhookFormat,
} from '../schema'
import { InputError } from '../util/errors'
import { formatBytes } from '../util/format'
import type { JsonObject } from '../util/json'
import { MAX_ATTACHMENT_BYTES } from '../util/limits'
import { callHost, readResponse, type HostFetch } from './client'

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

export interface McpToolView {
  name: string
  description: string
  enabled: boolean
  readOnly: boolean
  /** Switched on, but past the number of tools that a model can be offered. */
  overCap: boolean
}

/** All that the host tells of a server. It holds no secret. */
export interface McpServer {
  name: string
  transport: 'stdio' | 'http' | 'sse'
  /** Its command, or its address's origin. */
  target: string
  enabled: boolean
  /** The server's own word that a tool only reads is believed. */
  trustMarks: boolean
  status: 'disabled' | 'idle' | 'starting' | 'running' | 'sign-in needed' | 'failed'
  error: string | null
  signedIn: boolean
  tools: McpToolView[]
}

export interface McpImport {
  servers: McpServer[]
  errors: { name: string; message: string }[]
}

/** Where an OAuth client that the user registered by hand must send the browser back to. */
export const MCP_REDIRECT_URL = 'http://127.0.0.1:27183/callback'

/** The host's tools, as every runner reaches them. */
export function createHostTools(hostFetch: HostFetch): HostTools {
  const ask = <T>(route: string, body: unknown, signal?: AbortSignal): Promise<T> =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      // Not every way to the host notices an abort, and an action goes on there regardless.
      const abort = (): void => reject(signal?.reason)
      signal?.addEventListener('abort', abort, { once: true })
      callHost<T>(hostFetch, `/api/${route}`, body, { signal })
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener('abort', abort))
    })
  return {
    list: (only, signal) => ask('tools/list', { only }, signal),
    call: (call, signal) => ask('tools/call', call, signal),
    recall: (key, intendedAt) => ask('tools/recall', { key, intendedAt }),
    observe: (source, access, signal) => ask('tools/observe', { source, access }, signal),
    postWebhook: (post) => ask('webhooks/post', post),
  }
}

/** What a watch on `source` would compare if it checked now. */
export function previewWatch(
  hostFetch: HostFetch,
  source: WatchSource,
  access: Access = { grants: [], folders: [] },
): Promise<ToolResult> {
  return callHost(hostFetch, '/api/tools/observe', { source, access })
}

/** Lets the file tools into a folder, and gives its real path. */
export function allowFolder(hostFetch: HostFetch, path: string): Promise<string> {
  return callHost(hostFetch, '/api/folders/allow', { path })
}

/** Null forgets the task's address. */
export async function setWebhook(
  hostFetch: HostFetch,
  taskId: string,
  url: string | null,
): Promise<void> {
  await callHost(hostFetch, '/api/webhooks/set', { taskId, url })
}

export function hasWebhook(hostFetch: HostFetch, taskId: string): Promise<boolean> {
  return callHost(hostFetch, '/api/webhooks/has', { taskId })
}

export function checkAttachmentSize(name: string, bytes: number): void {
  if (bytes <= MAX_ATTACHMENT_BYTES) return
  throw new InputError(
    `${name} is ${formatBytes(bytes)}, and the limit is ${formatBytes(MAX_ATTACHMENT_BYTES)}.`,
  )
}

export async function readAttachment(hostFetch: HostFetch, file: File): Promise<Attachment> {
  checkAttachmentSize(file.name, file.size)
  const response = await hostFetch(`/api/attachments?name=${encodeURIComponent(file.name)}`, {
    method: 'POST',
    headers: { 'content-type': 'application/octet-stream' },
    body: await file.arrayBuffer(),
  })
  return readResponse(response)
}

/** Adds the servers of another client's config, and starts each once to learn its tools. */
export function importMcp(
  hostFetch: HostFetch,
  text: string,
  { trustMarks = false }: { trustMarks?: boolean } = {},
): Promise<McpImport> {
  return callHost(hostFetch, '/api/mcp/import', { text, trustMarks })
}

export function listMcp(hostFetch: HostFetch): Promise<McpServer[]> {
  return callHost(hostFetch, '/api/mcp')
}
