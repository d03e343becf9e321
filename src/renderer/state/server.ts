import type { Ref } from 'vue'
import type { Confirmation, ServerCalls, ServerStatus } from '@core/runner/thin-client'

export interface Connection {
  /** `blocked`: the daemon answers requests, but no WebSocket gets through. */
  state: Ref<'connecting' | 'open' | 'lost' | 'blocked'>
  /** As of the last ping. */
  status: Ref<ServerStatus | undefined>
  /** Waits for a connection, and asks again on the next one if this one ends first. */
  call<Name extends keyof ServerCalls>(
    name: Name,
    ...args: Parameters<ServerCalls[Name]>
  ): Promise<Awaited<ReturnType<ServerCalls[Name]>>>
  /** The server's time. Tasks go by that, and a device's own may be off. */
  now(): number
}

/** The daemon, as a thin client sees it. */
export interface Server extends Connection {
  confirmations: Ref<Confirmation[]>
  /** The page that the latest MCP sign-in wants the user to open. */
  signInUrl: Ref<string | undefined>
}
