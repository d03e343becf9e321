// One lasting connection for each watched mailbox, which the tasks that watch it share.
import type { ImapFlow } from 'imapflow'
import { MINUTE_MS } from '@core/util/clock'
import type { HostContext } from '../base/context'
import { untilAborted } from '../events/listener'
import { createMailAccounts } from './accounts'
import { openFolder, withImap } from './imap'
import type { MessageRef } from './message-ref'
import { LoginRefused } from './servers'

const POLL_MS = MINUTE_MS
/** A provider can refuse a good password for a while, and lock an account that keeps asking. */
const RETRY_LOGIN_MS = 30 * MINUTE_MS

export interface Mailbox {
  client: ImapFlow
  /** The account's mail address. */
  address: string
  place: Omit<MessageRef, 'uid'>
  /** Ends the connection, and throws, if its account is no longer as it was. */
  checkAccount(): void
  /** Resolves when there may be new mail: when the server says so, and at each poll. */
  nextChange(): Promise<void>
}

interface Connection {
  opened: Promise<Mailbox>
  /** Rejects with the reason. */
  ended: Promise<never>
  users: number
  close(): void
}

interface Shared {
  connections: Map<string, Connection>
  /** By account, for as long as it is not saved again. */
  refusals: Map<string, { version?: number; error: Error; at: number }>
}

const byHost = new WeakMap<HostContext, Shared>()

/** Runs `work` until it ends or the connection is lost. The last user to leave closes it. */
export async function withMailbox(
  context: HostContext,
  { account, mailbox = 'INBOX' }: { account: string; mailbox?: string },
  signal: AbortSignal,
  work: (mailbox: Mailbox) => Promise<void>,
): Promise<void> {
  signal.throwIfAborted()
  const shared = byHost.get(context) ?? { connections: new Map(), refusals: new Map() }
  byHost.set(context, shared)
  const { connections } = shared
  const key = `${account}/${mailbox.toLowerCase() === 'inbox' ? 'INBOX' : mailbox}`
  const connection: Connection = connections.get(key) ?? connect(context, shared, account, mailbox)
  const forget = (): unknown => connections.get(key) === connection && connections.delete(key)
  if (connection.users++ === 0) connection.ended.catch(forget)
  connections.set(key, connection)

  async function use(): Promise<void> {
    const opened = await connection.opened
    // A command that a lost connection cut off does not know the reason.
    await work(opened).catch((error) =>
      opened.client.usable ? Promise.reject(error) : connection.ended,
    )
  }
  try {
    await Promise.race([use(), connection.ended, untilAborted(signal)])
  } finally {
    if (--connection.users === 0) {
      forget()
      connection.close()
    }
  }
}

function connect(
  context: HostContext,
  { refusals }: Shared,
  account: string,
  folder: string,
): Connection {
  const accounts = createMailAccounts(context)
  const version = accounts.version(account)
  const stop = new AbortController()
  let open: (mailbox: Mailbox) => void
  const opened = new Promise<Mailbox>((resolve) => (open = resolve))

  async function hold(client: ImapFlow, address: string): Promise<never> {
    let end: (reason: Error) => void
    const ended = new Promise<never>((_, reject) => (end = reject))
    let waiting: (() => void)[] = []
    function announce(): void {
      for (const resolve of waiting) resolve()
      waiting = []
    }
    // IDLE can miss mail, and a sleep or a router can end a connection without a word.
    function poll(): void {
      if (client.stats(true).received === 0) return end(new Error('it stopped answering'))
      client.noop().then(announce, end)
    }

    const { path, uidValidity } = await openFolder(client, folder)
    if (!client.usable) throw new Error('the connection was closed')
    client.on('exists', announce).on('close', () => end(new Error('the connection was closed')))
    open({
      ...{ client, address },
      place: { account, folder: path, uidValidity: String(uidValidity) },
      checkAccount() {
        if (accounts.version(account) === version) return
        stop.abort(new Error(`The mail account ${account} was changed or removed.`))
        stop.signal.throwIfAborted()
      },
      nextChange: () => new Promise((resolve) => waiting.push(resolve)),
    })
    const timer = setInterval(poll, POLL_MS)
    return ended.finally(() => clearInterval(timer))
  }

  async function run(): Promise<never> {
    const refusal = refusals.get(account)
    if (
      refusal &&
      refusal.version === version &&
      Math.abs(Date.now() - refusal.at) < RETRY_LOGIN_MS
    )
      throw refusal.error
    const login = await accounts.open(account)
    try {
      return await withImap(login, stop.signal, (client) => hold(client, login.address), {
        disableAutoIdle: false,
        autoIdleDelay: 100,
        socketTimeout: 3 * POLL_MS,
      })
    } catch (error) {
      if (error instanceof LoginRefused) refusals.set(account, { version, error, at: Date.now() })
      throw error
    }
  }

  return { opened, ended: run(), users: 0, close: () => stop.abort() }
}
