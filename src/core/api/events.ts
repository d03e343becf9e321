// What the host tells of its inbox and its listeners.

export interface ListenerStatus {
  id: string
  title: string
  problem: string | null
  /** Where the webhook listener can be reached, once it is open. */
  address: string | null
}

/** Where a task's webhooks go. */
export interface Hook {
  path: string
  url: string
  hasSecret: boolean
  isListening: boolean
  problem: string | null
}

export interface HookAddress {
  address: string
  port: number
}

/** An event that is no run: it waits for its turn, or was not accepted. */
export interface InboxEntry {
  at: number
  status: 'queued' | 'filtered' | 'refused'
  summary: string
  reason: string | null
}

export interface InboxView {
  waiting: number
  /** The latest. */
  entries: InboxEntry[]
}
