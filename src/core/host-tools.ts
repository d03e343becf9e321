import { callHost, readAnswer } from './call-host'
import { InputError } from './errors'
import { formatBytes } from './format'
import { MAX_ATTACHMENT_BYTES } from './limits'
import type { Access, HostFetch, HostTools } from './ports/host'
import type { Attachment, ToolResult, WatchSource } from './records'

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
  return readAnswer(response)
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
