// The bodies of requests to the host, and of its responses.
import type { Ask, Grant, Prices, Provider, ToolResult, ToolSchema, WebhookFormat } from '../schema'
import type { Change } from '../store/archive'
import type { JsonObject } from '../util/json'

export interface HostTool extends ToolSchema {
  /** Its name in grants and tool lists: `SERVER/TOOL` for MCP, otherwise the same as `name`. */
  label: string
  effect: 'read' | 'fetch' | 'act'
  /** What a call does and needs depends on its arguments, so the host reviews each one first. */
  reviewed?: true
}

export interface ToolList {
  /** In a stable order. */
  tools: HostTool[]
  /** Servers that could not be asked, and what to do. */
  problems: string[]
  /** What a model must know to use these tools, such as its folders. Only given for an `Access`. */
  briefing: string[]
  /** The skills that were asked for, and that the host lacks. */
  missingSkills?: string[]
}

/** What a call would do, before it is made. */
export interface Review {
  /** Absent means the tool's own. */
  effect?: HostTool['effect']
  /** Absent when the call's access covers it. */
  question?: Pick<Ask, 'text' | 'grant' | 'diff' | 'sandboxed'>
  /** The call cannot work, so nobody is asked about it. */
  error?: string
}

/** What the host lets one call do. `hostAccess` makes it from a task's or a chat's permissions. */
export interface Access {
  /** Sites that the user typed are here too, as `fetch_url:HOST`. */
  grants: Grant[]
  /** When not empty, narrows the allowed folders. */
  folders: string[]
  /** The call may use no folder at all. */
  noFolders?: boolean
  /** The user approved this very call. */
  approved?: boolean
  /** The run's, for the times in a calendar. Without it, the computer's is used. */
  timeZone?: string
}

export interface HostCall {
  name: string
  arguments: JsonObject
  /** See `ToolCall`. */
  exactJson?: string
  access: Access
  /** Given for an action. The host records its result, and answers a repeat from the record. */
  key?: string
  /** The step that makes the call. `leftMs` is the time until its run's deadline. */
  step?: { runId: string; key: string; leftMs?: number }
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

export interface McpToolView {
  name: string
  description: string
  enabled: boolean
  readOnly: boolean
  /** Switched on, but past the number of tools that a model can be offered. */
  overCap: boolean
}

/** A server as the host describes it. It contains no secret. */
export interface McpServer {
  name: string
  transport: 'stdio' | 'http' | 'sse'
  /** Its command, or its address's origin. */
  target: string
  enabled: boolean
  /** Trust the server when it marks a tool as read-only. */
  trustMarks: boolean
  status: 'disabled' | 'idle' | 'starting' | 'running' | 'sign-in needed' | 'failed'
  error: string | null
  signedIn: boolean
  tools: McpToolView[]
}

export interface McpImport {
  servers: McpServer[]
  errors: { name: string; message: string }[]
  /** For the user, such as that a replaced server lost its grants. */
  notes?: string[]
}

/** Where an OAuth client that the user registered by hand must send the browser back to. */
export const MCP_REDIRECT_URL = 'http://127.0.0.1:27183/callback'

export interface FolderSettings {
  allowed: string[]
  /** The host can show the system's folder dialog. */
  canPick: boolean
}

/** Each is null where all is well, and otherwise says why, and what to install. */
export interface CommandStatus {
  noSandbox: string | null
  /** The sandbox cannot reach granted hosts. */
  noNetwork: string | null
}

/** A folder in the Agent Skills format, of which the host keeps a copy. */
export interface Skill {
  name: string
  description: string
  /** The folder that it was copied from. */
  source: string
  /** Those beside SKILL.md. */
  files: string[]
  /** For the user: what Zod ignored or left out. */
  notes: string[]
}

export interface SearchChoice {
  engine: 'searxng' | 'brave' | 'tavily' | null
  /** The address of a SearXNG instance. */
  url?: string
}

/** What `OPENAI_BASE_URL`, `OPENAI_API_KEY`, `ZOD_PROTOCOL` and `ZOD_MODEL` say, less the key. */
export interface Environment {
  provider: Provider | null
  model: string | null
}

/** A `key` is one that is being tried out, and stands in for the saved one. */
export type Endpoint = Pick<Provider, 'id' | 'baseUrl' | 'preset' | 'protocol'> & { key?: string }

/** What a model's server states about it or, failing that, the built-in price table. */
export interface ModelFacts {
  context?: { tokens: number; source: 'server' | 'table' }
  pricing?: { prices: Prices; source: 'server' | 'table' }
  maxOutputTokens?: number
  seesImages?: boolean
  /** It thinks, but takes no level of effort. */
  noEffortLevels?: boolean
  /** The server is Ollama. Any client may have loaded the model, so the two sizes can differ. */
  ollama?: { defaultTokens?: number; loadedTokens?: number }
}

export type FoundProvider = Omit<Provider, 'id'>

export interface OnDeviceModel {
  name: string
  title: string
  /**
   * `partial`: a download that stopped. `unused`: the file is here but the provider lacks it, as
   * after a restore. `missing`: the reverse, as after an import or when a file was moved.
   */
  state: 'available' | 'downloading' | 'checking' | 'partial' | 'ready' | 'unused' | 'missing'
  bytes: number
  receivedBytes: number
  file?: string
  /** Why the last download failed. */
  error?: string
  /** Absent for a file of the user's. */
  listed?: {
    about: string
    license: string
    memoryBytes: number
    fits: boolean
    recommended: boolean
  }
}

export interface OnDeviceStatus {
  models: OnDeviceModel[]
  canPickFile: boolean
}

export interface Ownership {
  /** The id of the `zod-bg` that owns the profile. Null when SQLite does. */
  owner: string | null
  /** `lost` waits for the owner to fill it again; `restored` waits for the owner to load it. */
  state: 'current' | 'lost' | 'restored'
  /** The last outbox number that was applied. */
  shipped: number
  /** Rises with every change to the rows. */
  rev: number
}

export interface ArchiveStatus extends Ownership {
  empty: boolean
  /** Another `zod-bg` or a restore is taking over, and waits for the owner's last changes. */
  claimed: boolean
  /** A restore is waiting for the owner, or the owner has yet to load it. */
  restoring: boolean
}

export interface Backup {
  name: string
  /** `replaced` holds what a takeover or a restore put aside. */
  kind: 'daily' | 'manual' | 'replaced'
  at: number
  bytes: number
  /** Which folder has it. Given only while a second folder is set. */
  folder?: 'profile' | 'second' | 'both'
}

export interface BackupResult extends Backup {
  /** For the user: what a restore skipped and kept, or why a backup was not copied. */
  notes: string[]
}

/** The second folder, which gets a copy of each backup. */
export interface BackupFolder {
  path: string | null
  /** Why nothing can be copied there now. */
  problem: string | null
  /** It is on the profile's disk, and would be lost with it. */
  sameDisk: boolean
  /** The host can show the system's folder dialog. */
  canPick: boolean
}

export interface SearchQuery {
  /** Any text. Every word must occur. Blank, with `since`, gives everything from that time on. */
  query: string
  since?: number
  limit?: number
  /** About how long each snippet may be. */
  snippetChars?: number
}

export interface Hit {
  /** What matched: a message, a session's title, or a run. */
  kind: 'message' | 'session' | 'run'
  title: string
  /** Plain text around the first match. */
  snippet: string
  at: number
  role: 'user' | 'assistant' | null
  sessionId: string | null
  messageId: string | null
  runId: string | null
}

export interface Shipment {
  storeId: string
  /** The changes lie after this outbox number, up to `last`. */
  after: number
  last: number
  changes: Change[]
}

/** The address that Zod pings while it is healthy. */
export interface Heartbeat {
  host: string
  everyMs: number
  /** The latest attempt. */
  last?: { at: number; error?: string }
}

/** What takes the space in a profile, in bytes. */
export interface Space {
  archiveBytes: number
  backupBytes: number
  /** The copies of files that Undo restores. */
  undoBytes: number
  /** The largest first. `id` is a task's id, `chat` or `other`. */
  parts: { id: string; name: string; bytes: number }[]
}
