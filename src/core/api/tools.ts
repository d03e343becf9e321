import type { ToolResult, WatchSource } from '../schema'
import type { MailAccount } from '../schema/mail'
import type { NamedSecret } from '../schema/secret'
import type { SendRequest, SendResult } from './channels'
import { callHost, type HostFetch } from './client'
import type { Access, CommandStatus, HostCall, HostOutcome, Review, ToolList } from './types'
import type { Observation, WatchHistory } from './watch'

/** The host as a run sees it. A method rejects only when the host itself cannot be reached. */
export interface HostTools {
  /** With `access`, leaves out the tools that could do nothing under it. The text of `skills` comes in the briefing. */
  list(
    only: string[] | null,
    signal?: AbortSignal,
    access?: Access,
    skills?: string[],
  ): Promise<ToolList>
  review(call: HostCall, signal: AbortSignal): Promise<Review>
  call(call: HostCall, signal: AbortSignal): Promise<HostOutcome>
  /**
   * An action's result. Waits if it is in progress. `unknown`: it was interrupted. `absent`: it
   * never reached the host.
   */
  recall(
    key: string,
    intendedAt: number,
    signal?: AbortSignal,
  ): Promise<ToolResult | 'unknown' | 'absent'>
  /** One check of a watch. */
  observe(
    source: WatchSource,
    access: Access,
    signal: AbortSignal,
    history?: WatchHistory,
  ): Promise<Observation>
  secrets(): Promise<NamedSecret[]>
  mailAccounts(): Promise<MailAccount[]>
  commandStatus(): Promise<CommandStatus>
  sendMessage(request: SendRequest): Promise<SendResult>
}

/** The host's tools, as every runner reaches them. */
export function createHostTools(hostFetch: HostFetch): HostTools {
  return {
    list: (only, signal, access, skills) =>
      callHost(abortable(hostFetch, signal), 'POST /api/tools/list', { only, access, skills }),
    review: (call, signal) =>
      callHost(abortable(hostFetch, signal), 'POST /api/tools/review', call),
    call: (call, signal) => callHost(abortable(hostFetch, signal), 'POST /api/tools/call', call),
    recall: (key, intendedAt, signal) =>
      callHost(abortable(hostFetch, signal), 'POST /api/tools/recall', { key, intendedAt }),
    observe: (source, access, signal, history) =>
      callHost(abortable(hostFetch, signal), 'POST /api/tools/observe', {
        source,
        access,
        history,
      }),
    secrets: () => callHost(hostFetch, 'GET /api/secrets'),
    mailAccounts: () => callHost(hostFetch, 'GET /api/mail'),
    commandStatus: () => callHost(hostFetch, 'GET /api/commands/status'),
    sendMessage: (request) => callHost(hostFetch, 'POST /api/channels/send', request),
  }
}

/** Rejects as soon as the signal aborts. Not every transport does, and an action goes on anyway. */
function abortable(hostFetch: HostFetch, signal?: AbortSignal): HostFetch {
  return (path, init) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted()
      const abort = (): void => reject(signal?.reason)
      signal?.addEventListener('abort', abort, { once: true })
      hostFetch(path, { ...init, signal })
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener('abort', abort))
    })
}
