// Connections to an account's IMAP server. A folder is only ever opened read-only.
import {
  ImapFlow,
  type FetchMessageObject,
  type FetchQueryObject,
  type ImapFlowOptions,
  type MailboxObject,
  type MessageAddressObject,
  type SearchObject,
} from 'imapflow'
import { InputError } from '@core/util/errors'
import { MAX_ATTACHMENT_BYTES } from '@core/util/limits'
import type { MailLogin } from './accounts'
import { explain, isLoopback, parseServer } from './servers'

const CONNECT_MS = 20_000
const SILENCE_MS = 60_000
/** A command that lists more UIDs can pass a server's limit on a line. */
const UIDS_IN_A_COMMAND = 500

/** Logs in for the time of `work`. Its errors come out in words for the user. */
export async function withImap<T>(
  { imap, password }: MailLogin,
  signal: AbortSignal,
  work: (client: ImapFlow) => Promise<T>,
  options?: ImapFlowOptions,
): Promise<T> {
  signal.throwIfAborted()
  const server = parseServer('imap', imap)
  const { host, port, secure, user = '' } = server
  const client = new ImapFlow({
    ...{ host, port, secure, auth: { user, pass: password } },
    doSTARTTLS: secure || isLoopback(server) ? undefined : true,
    tls: { rejectUnauthorized: !isLoopback(server) },
    connectionTimeout: CONNECT_MS,
    socketTimeout: SILENCE_MS,
    maxLiteralSize: 2 * MAX_ATTACHMENT_BYTES,
    clientInfo: { name: 'Zod' },
    disableAutoIdle: true,
    logger: false,
    ...options,
  })
  // The command that was under way learns only that the connection closed, and not why.
  let cause: Error | undefined
  client.on('error', (error) => (cause ??= error))
  const close = (): void => client.close()
  signal.addEventListener('abort', close)
  try {
    await client.connect()
    return await work(client)
  } catch (error) {
    signal.throwIfAborted()
    throw explain(server, password, cause ?? error)
  } finally {
    signal.removeEventListener('abort', close)
    close()
  }
}

/** Takes a folder's path in any case, or its role, since "Sent" has another name at each provider. */
export async function openFolder(client: ImapFlow, wanted = 'INBOX'): Promise<MailboxObject> {
  const lower = wanted.trim().toLowerCase() || 'inbox'
  if (lower === 'inbox') return client.mailboxOpen('INBOX', { readOnly: true })
  const folders = (await client.list()).filter(({ flags }) => !flags.has('\\Noselect'))
  const folder =
    folders.find(({ path }) => path === wanted) ??
    folders.find(({ path }) => path.toLowerCase() === lower) ??
    folders.find(({ specialUse }) => specialUse?.slice(1).toLowerCase() === lower)
  if (folder) return client.mailboxOpen(folder.path, { readOnly: true })
  const paths = folders.map(({ path }) => path).join(', ')
  throw new InputError(`There is no mail folder "${wanted}". These exist: ${paths}.`, 'mailbox')
}

export async function folderFor(
  client: ImapFlow,
  use: '\\Sent' | '\\Drafts',
): Promise<string | undefined> {
  return (await client.list()).find(({ specialUse }) => specialUse === use)?.path
}

/** In ascending order. */
export async function searchUids(client: ImapFlow, query: SearchObject): Promise<number[]> {
  const uids = await client.search(query, { uid: true })
  if (!uids) throw new Error('The server did not carry out a search')
  return uids.sort((a, b) => a - b)
}

/** In ascending order, each with its size. A message that is gone is left out. */
export async function fetchUids(
  client: ImapFlow,
  uids: number[],
  query: FetchQueryObject,
): Promise<FetchMessageObject[]> {
  const wanted = new Set(uids)
  const messages: FetchMessageObject[] = []
  for (let start = 0; start < uids.length; start += UIDS_IN_A_COMMAND) {
    const some = uids.slice(start, start + UIDS_IN_A_COMMAND)
    messages.push(...(await client.fetchAll(some, { ...query, size: true }, { uid: true })))
  }
  // A server may also report another message, whose flags have changed meanwhile.
  return messages
    .filter(({ uid, size }) => wanted.has(uid) && size !== undefined)
    .sort((a, b) => a.uid - b.uid)
}

/** When the server received it. Its Date header is only what the sender claims. */
export const receivedAt = ({ internalDate }: FetchMessageObject): number =>
  new Date(internalDate ?? 0).getTime() || 0

export const peopleText = (people: MessageAddressObject[] = []): string =>
  people.map(({ name, address = '' }) => (name ? `${name} <${address}>` : address)).join(', ')

/** The value of a header that was fetched, or an empty text. */
export function headerOf({ headers }: FetchMessageObject, name: string): string {
  const unfolded = headers?.toString().replace(/\r?\n[ \t]+/g, ' ') ?? ''
  return new RegExp(`^${name}:(.*)`, 'im').exec(unfolded)?.[1]?.trim() ?? ''
}
