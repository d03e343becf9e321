import type { ChannelKindId, ModelInfo, Table, ToolResult, WatchSource } from '../schema'
import type { UndoState } from '../schema/file-change'
import type { MailAccount, MailAccountInput } from '../schema/mail'
import type { NamedSecret } from '../schema/secret'
import type { Change } from '../store/archive'
import type { Row } from '../store/port'
import type { Hook, HookAddress, InboxView, ListenerStatus } from './events'
import type { ChannelInput, ChannelSetup, SendRequest, SendResult } from './channels'
import type {
  Access,
  ArchiveStatus,
  Backup,
  BackupFolder,
  BackupResult,
  CommandStatus,
  Endpoint,
  Environment,
  FolderSettings,
  FoundProvider,
  Heartbeat,
  Hit,
  HostCall,
  HostOutcome,
  McpImport,
  McpServer,
  ModelFacts,
  OnDeviceStatus,
  Review,
  SearchChoice,
  SearchQuery,
  Shipment,
  Skill,
  Space,
  ToolList,
  WebhookPost,
} from './types'
import type { MoveRoutes } from './move'
import type { Observation, WatchHistory } from './watch'

type Named = { name: string }
type OfStore = { storeId: string }
type Switches = { enabled?: boolean; trustMarks?: boolean }

/**
 * The host's JSON routes, each as a function from its input to its response. `callHost` and the
 * host's `serve` are both checked against this. A GET takes its input from the path and the query.
 *
 * Two routes are not JSON both ways: `/api/providers/chat` streams its response, and
 * `/api/attachments` takes a file's bytes.
 */
export interface Routes extends MoveRoutes {
  'POST /api/tools/list'(input: {
    only: string[] | null
    access?: Access
    skills?: string[]
  }): ToolList
  'POST /api/tools/review'(input: HostCall): Review
  'POST /api/tools/call'(input: HostCall): HostOutcome
  'POST /api/tools/recall'(input: {
    key: string
    intendedAt: number
  }): ToolResult | 'unknown' | 'absent'
  'POST /api/tools/observe'(input: {
    source: WatchSource
    access: Access
    history?: WatchHistory
  }): Observation

  'GET /api/folders'(): FolderSettings
  'POST /api/folders/allow'(input: { path: string }): string
  'POST /api/folders/pick'(): string | null
  'POST /api/folders/remove'(input: { path: string }): null
  'GET /api/undo'(input: { runId: string }): UndoState[]
  'POST /api/undo'(input: { runId: string }): UndoState[]
  'GET /api/secrets'(): NamedSecret[]
  'POST /api/secrets/set'(input: NamedSecret & { value: string }): NamedSecret[]
  'POST /api/secrets/remove'(input: Named): NamedSecret[]
  'GET /api/skills'(): Skill[]
  'POST /api/skills/add'(input: { path: string }): Skill
  'POST /api/skills/pick'(): Skill | null
  'POST /api/skills/remove'(input: Named): Skill[]
  'GET /api/web-search'(): SearchChoice
  /** Makes one search, and fails as the tool would. */
  'POST /api/web-search/test'(): void
  'POST /api/web-search'(input: SearchChoice & { key?: string }): SearchChoice

  'GET /api/mail'(): MailAccount[]
  /** With `test`, a login that is refused saves nothing. `problems` are servers that gave no answer. */
  'POST /api/mail/add'(input: MailAccountInput & { test: boolean }): {
    account: MailAccount
    problems: string[]
  }
  'POST /api/mail/test'(input: Named): { problems: string[] }
  /** Notes which mail a task's mailbox has now. Gives the reason if there is no such mailbox. */
  'POST /api/mail/mark'(input: {
    taskId: string
    account: string
    mailbox?: string
  }): { message: string; field: string } | null
  'POST /api/mail/remove'(input: Named): MailAccount[]

  'GET /api/commands/status'(): CommandStatus
  /** The host's list of commands that may run. */
  'GET /api/commands'(): string[]
  'POST /api/commands/missing'(input: { permissions: string[] }): string[]
  'POST /api/commands/allow'(input: { permissions: string[] }): void
  'POST /api/commands/remove'(input: { entry: string }): void
  'POST /api/commands/approve'(input: { command: string; sandboxed: boolean }): void
  /** Null unless the step's command is running. */
  'POST /api/commands/output'(input: { runId: string; key: string }): string | null

  'GET /api/mcp'(): McpServer[]
  'GET /api/mcp/log'(input: Named): string
  'POST /api/mcp/import'(input: { text: string; trustMarks: boolean }): McpImport
  /** Withdraws the question of an import that is waiting for an answer. */
  'POST /api/mcp/import/cancel'(): void
  'POST /api/mcp/remove'(input: Named): McpServer[]
  'POST /api/mcp/restart'(input: Named): McpServer[]
  'POST /api/mcp/server'(input: Named & Switches): McpServer[]
  'POST /api/mcp/tool'(
    input: Named & { tool: string; enabled?: boolean; readOnly?: boolean },
  ): McpServer[]
  'POST /api/mcp/sign-in'(input: Named & { clientId?: string; clientSecret?: string }): McpServer[]
  'POST /api/mcp/sign-out'(input: Named): McpServer[]

  /** Notes the files in a task's watched folder, or says why it could not. */
  'POST /api/events/baseline'(input: { taskId: string }): string | null

  'POST /api/channels/set'(input: {
    id: string
    kind: ChannelKindId
    input: ChannelInput
  }): ChannelSetup
  'POST /api/channels/pair'(input: { id: string; kind: ChannelKindId }): ChannelSetup
  'POST /api/channels/approves-commands'(input: { id: string; kind: ChannelKindId }): boolean
  'POST /api/channels/allow-commands'(input: { id: string; kind: ChannelKindId }): void
  'POST /api/channels/remove'(input: { id: string; kind: ChannelKindId }): void
  'POST /api/channels/send'(input: SendRequest): SendResult
  'POST /api/webhooks/set'(input: { taskId: string; url: string | null }): null
  'POST /api/webhooks/has'(input: { taskId: string }): boolean
  'POST /api/webhooks/post'(input: WebhookPost): { error?: string; retry?: boolean }

  'GET /api/events'(input: { taskId: string }): InboxView
  'POST /api/events/forget'(input: { taskId: string }): void
  'GET /api/listeners'(): ListenerStatus[]
  'GET /api/hooks/task'(input: { taskId: string }): Hook
  /** Makes a new secret in place of the task's last. No route gives it again. */
  'POST /api/hooks/secret'(input: { taskId: string }): string
  'GET /api/hooks/address'(): HookAddress
  'POST /api/hooks/address'(input: HookAddress): void

  /** The address is a secret, so only its host is returned. Null when there is none. */
  'GET /api/heartbeat'(): Heartbeat | null
  /** A `url` of null turns it off, and an empty one keeps the saved address. */
  'POST /api/heartbeat'(input: { url: string | null; everyMs?: number }): Heartbeat | null

  'GET /api/providers/environment'(): Environment
  'POST /api/providers/abort'(input: { callId: string }): object
  'POST /api/providers/models'(input: { endpoint: Endpoint }): ModelInfo[]
  'POST /api/providers/describe'(input: { endpoint: Endpoint; models: string[] }): ModelFacts[]
  'POST /api/providers/local'(): FoundProvider[]
  'GET /api/providers/key/:id'(input: { id: string }): {
    saved: boolean
    storage: 'keyring' | 'file'
  }
  'POST /api/providers/key'(input: { endpoint: Endpoint }): object

  'GET /api/on-device/status'(): OnDeviceStatus
  'POST /api/on-device/get'(input: Named): OnDeviceStatus
  'POST /api/on-device/cancel'(input: Named): OnDeviceStatus
  'POST /api/on-device/remove'(input: Named): OnDeviceStatus
  'POST /api/on-device/add-file'(input: { file: string }): Named
  'POST /api/on-device/pick-file'(): { file?: string }

  'POST /api/search'(input: SearchQuery): Hit[]
  'GET /api/space'(): Space
  'GET /api/backups'(): Backup[]
  'POST /api/backups'(): BackupResult
  'POST /api/backups/restore'(input: Named): BackupResult
  'GET /api/backups/folder'(): BackupFolder
  'POST /api/backups/folder'(input: { path: string | null }): BackupFolder
  'POST /api/backups/folder/pick'(): BackupFolder

  // Only an app's host serves these, for its `zod-bg`.
  'POST /api/archive/status'(input: OfStore): ArchiveStatus
  'POST /api/archive/ship'(input: Shipment): void
  'POST /api/archive/refill/begin'(input: OfStore & { rev: number }): boolean
  'POST /api/archive/refill/rows'(input: OfStore & { changes: Change[] }): void
  'POST /api/archive/refill/finish'(input: OfStore & { shipped: number }): void
  'POST /api/archive/claim'(): void
  'POST /api/archive/step-down'(): void
  'POST /api/archive/replaced/rows'(input: { at: number; changes: Change[] }): void
  'POST /api/archive/replaced/finish'(input: { at: number }): Backup
  'POST /api/archive/rows'(input: { table: Table; from?: string | number; limit?: number }): Row[]
  'POST /api/archive/own'(input: OfStore & { rev: number; shipped: number }): boolean

  /** Only on the app's socket: whether a page is open to run tasks. */
  'GET /runner'(): boolean
}

export type Route = keyof Routes
export type InputOf<R extends Route> = Parameters<Routes[R]>[0]
export type OutputOf<R extends Route> = ReturnType<Routes[R]>
