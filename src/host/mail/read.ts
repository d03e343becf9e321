// Searching and reading for the model.
import type {
  FetchMessageObject,
  FetchQueryObject,
  ImapFlow,
  MessageStructureObject,
} from 'imapflow'
import { DAY_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { formatBytes, formatInZone, plural } from '@core/util/format'
import { MAX_ATTACHMENT_BYTES } from '@core/util/limits'
import { oneLine } from '@core/util/text'
import type { MailLogin } from './accounts'
import { fetchUids, openFolder, peopleText, receivedAt, searchUids, withImap } from './imap'
import { formatRef, type MessageRef } from './message-ref'

const PAGE = 25

export interface MailQuery {
  folder?: string
  from?: string
  to?: string
  subject?: string
  text?: string
  unread?: boolean
  since?: number
  before?: number
  offset?: number
  timeZone: string
}

export function searchMail(
  login: MailLogin,
  query: MailQuery,
  signal: AbortSignal,
): Promise<string> {
  return withImap(login, signal, async (client) => {
    const { path, uidValidity } = await openFolder(client, query.folder)
    const uids = (await matchingUids(client, query)).reverse()
    const where = `${login.name}/${path}`
    if (uids.length === 0) return `No message in ${where} matches.`
    const start = Math.max(0, Math.floor(query.offset ?? 0))
    const page = await fetchUids(client, uids.slice(start, start + PAGE), {
      ...{ envelope: true, flags: true, internalDate: true, bodyStructure: true },
    })
    const place = { account: login.name, folder: path, uidValidity: String(uidValidity) }
    const lines = page
      .reverse()
      .map((message) => lineOf(formatRef({ ...place, uid: message.uid }), message, query.timeZone))
    const rest = uids.length - start - PAGE
    return [
      `${plural(uids.length, 'message')} in ${where}, newest first:`,
      ...lines,
      ...(rest > 0 ? [`[${rest} more. Go on with offset ${start + PAGE}.]`] : []),
    ].join('\n')
  })
}

async function matchingUids(client: ImapFlow, query: MailQuery): Promise<number[]> {
  const { from, to, subject, text, unread, since, before } = query
  const words = Object.entries({ from, to, subject, text }).flatMap(([key, value]) =>
    value?.trim() ? [[key, oneLine(value, 500)]] : [],
  )
  const wanted = { deleted: false, ...Object.fromEntries(words), ...(unread && { seen: false }) }
  const between = (margin: number): Promise<number[]> =>
    searchUids(client, {
      ...wanted,
      ...(since !== undefined && { since: new Date(since - margin) }),
      ...(before !== undefined && { before: new Date(before + margin) }),
    })
  const wide = await between(2 * DAY_MS)
  if (since === undefined && before === undefined) return wide

  // IMAP compares whole days in the server's zone, so what is near a limit is checked here.
  const inside = new Set(await between(-2 * DAY_MS))
  const near = wide.filter((uid) => !inside.has(uid))
  for (const message of await fetchUids(client, near, { internalDate: true })) {
    const at = receivedAt(message)
    if (at >= (since ?? 0) && at < (before ?? Infinity)) inside.add(message.uid)
  }
  return wide.filter((uid) => inside.has(uid))
}

function lineOf(id: string, message: FetchMessageObject, timeZone: string): string {
  const { envelope, flags, bodyStructure } = message
  const files = bodyStructure ? fileNames(bodyStructure) : []
  return [
    `id ${id}`,
    formatInZone(receivedAt(message), timeZone),
    !flags?.has('\\Seen') && 'unread',
    `from ${oneLine(peopleText(envelope?.from), 120)}`,
    envelope?.to && `to ${oneLine(peopleText(envelope.to), 120)}`,
    JSON.stringify(oneLine(envelope?.subject ?? '', 200)),
    files.length > 0 && `attached: ${oneLine(files.join(', '), 200)}`,
  ]
    .filter(Boolean)
    .join(' | ')
}

function fileNames(part: MessageStructureObject): string[] {
  const name = part.dispositionParameters?.filename ?? part.parameters?.name
  return name ? [name] : (part.childNodes?.flatMap(fileNames) ?? [])
}

/** Opens the message's folder. */
export async function fetchMessage(
  client: ImapFlow,
  ref: MessageRef,
  query: FetchQueryObject,
): Promise<FetchMessageObject> {
  const { uidValidity } = await openFolder(client, ref.folder)
  const [message] =
    String(uidValidity) === ref.uidValidity ? await fetchUids(client, [ref.uid], query) : []
  if (message) return message
  throw new InputError(`There is no message ${formatRef(ref)}. It may have been moved or deleted.`)
}

export function sizeProblem({ size = 0 }: FetchMessageObject): string | undefined {
  if (size <= MAX_ATTACHMENT_BYTES) return undefined
  return `The message is ${formatBytes(size)}, and the limit is ${formatBytes(MAX_ATTACHMENT_BYTES)}.`
}

/** The message as an .eml file has it. */
export function downloadMail(
  login: MailLogin,
  ref: MessageRef,
  signal: AbortSignal,
): Promise<Buffer> {
  return withImap(login, signal, async (client) => {
    const problem = sizeProblem(await fetchMessage(client, ref, {}))
    if (problem) throw new InputError(problem)
    const [message] = await fetchUids(client, [ref.uid], { source: true })
    if (!message?.source) throw new InputError('The message was deleted while it was being read.')
    return message.source
  })
}
