// Named calls, for the routes that several callers use.
import type { Attachment } from '../schema'
import { checkAttachmentSize } from '../util/limits'
import { callHost, readResponse, type HostFetch } from './client'
import type {
  Backup,
  BackupFolder,
  BackupResult,
  Hit,
  McpImport,
  McpServer,
  SearchQuery,
} from './types'

/** Newest first. */
export function listBackups(hostFetch: HostFetch): Promise<Backup[]> {
  return callHost(hostFetch, 'GET /api/backups')
}

export function backUpNow(hostFetch: HostFetch): Promise<BackupResult> {
  return callHost(hostFetch, 'POST /api/backups')
}

/** Replaces the whole profile, and keeps what it held as a `replaced` backup. */
export function restoreBackup(hostFetch: HostFetch, name: string): Promise<BackupResult> {
  return callHost(hostFetch, 'POST /api/backups/restore', { name })
}

export function readBackupFolder(hostFetch: HostFetch): Promise<BackupFolder> {
  return callHost(hostFetch, 'GET /api/backups/folder')
}

/** Sets the second folder, and copies the newest backups there. Null stops the copying. */
export function setBackupFolder(hostFetch: HostFetch, path: string | null): Promise<BackupFolder> {
  return callHost(hostFetch, 'POST /api/backups/folder', { path })
}

/** Newest first. */
export function search(hostFetch: HostFetch, query: SearchQuery): Promise<Hit[]> {
  return callHost(hostFetch, 'POST /api/search', query)
}

/** Lets the file tools into a folder, and returns its real path. */
export function allowFolder(hostFetch: HostFetch, path: string): Promise<string> {
  return callHost(hostFetch, 'POST /api/folders/allow', { path })
}

/** Null forgets the task's address. */
export async function setWebhook(
  hostFetch: HostFetch,
  taskId: string,
  url: string | null,
): Promise<void> {
  await callHost(hostFetch, 'POST /api/webhooks/set', { taskId, url })
}

export function hasWebhook(hostFetch: HostFetch, taskId: string): Promise<boolean> {
  return callHost(hostFetch, 'POST /api/webhooks/has', { taskId })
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
  return callHost(hostFetch, 'POST /api/mcp/import', { text, trustMarks })
}

export function listMcp(hostFetch: HostFetch): Promise<McpServer[]> {
  return callHost(hostFetch, 'GET /api/mcp')
}
