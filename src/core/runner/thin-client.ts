// What a browser and `zod daemon --web` say to each other, apart from the host's routes.
import type { LiveEvent } from '../runs/context'
import type { Notice } from '../schema'
import type { Change } from '../store/archive'
import type { Batch, Committed, Store } from '../store/port'

/**
 * On each response, it says who serves this address. A thin client sends it too, so the daemon can
 * refuse a page or a worker that browser mode left behind, which would run tasks a second time.
 */
export const MODE_HEADER = 'x-zod-mode'
export type Mode = 'browser' | 'server'

export type Pairing = 'paired' | 'unpaired' | 'revoked'

export interface Device {
  id: string
  name: string
  pairedAt: number
  lastSeenAt: number
}

export interface Invitation {
  url: string
  /** For a device that cannot open the link. */
  code: string
  expiresAt: number
}

/** New power that a page has asked for. `zod confirm` gives it, on the server. */
export interface Confirmation {
  code: string
  question: string
  detail: string
}

export interface ServerStatus {
  now: number
  startedAt: number
  lastTickAt: number | null
  nextWakeAt: number | null
  isWorking: boolean
  version: string
  /** Differs from a page's own once Zod has been updated. */
  build: string
  url: string
  home: string
  deviceId: string
}

/** A page makes each of these again if its connection ends before the answer. */
export interface ServerCalls extends Pick<Store, 'get' | 'scan'> {
  /** A batch that was committed under this `id` is not committed again. */
  commit(batch: Batch, id: { sentAt: number; nonce: string }): Promise<Committed | false>
  start(runId: string): Promise<void>
  stop(runId: string): Promise<void>
  /** The page has been told of every change by the time that it answers. */
  status(): Promise<ServerStatus>
  space(): Promise<{ freeBytes: number; profileBytes: number }>
  devices(): Promise<Device[]>
  invite(): Promise<Invitation>
  revoke(deviceId: string): Promise<void>
  decline(code: string): Promise<void>
  /** Takes the address on which an MCP server's sign-in ended, in the device's browser. */
  finishSignIn(address: string): Promise<void>
}

export type ServerEvent =
  | { type: 'changes'; rev: number; changes: Change[] }
  /** Something has changed that the server cannot list, so the page must read its rows again. */
  | { type: 'reload' }
  | { type: 'live'; events: LiveEvent[] }
  | { type: 'notices'; notices: Notice[] }
  | { type: 'confirmations'; pending: Confirmation[] }
  | { type: 'sign-in'; url: string }

export interface PageCalls {
  hear(event: ServerEvent): void
}
