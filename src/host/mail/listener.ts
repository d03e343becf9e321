// The Mail trigger: turns each new message that passes a task's filters into an event.
import type { FetchMessageObject, MessageEnvelopeObject } from 'imapflow'
import { effectiveAccess, hostAccess } from '@core/policy/access'
import { isMailAddress, mayReadMail } from '@core/policy/mail'
import type { Attachment, NewEvent } from '@core/schema'
import { InputError, messageOf } from '@core/util/errors'
import { plural } from '@core/util/format'
import { oneLine } from '@core/util/text'
import type { TaskListener } from '../events/listener'
import { createMailAccounts } from './accounts'
import { fetchUids, peopleText } from './imap'
import { LOOP_HEADERS, loopReason } from './loops'
import { withMailbox, type Mailbox } from './mailbox'
import { formatRef } from './message-ref'
import { firstPosition, newUids, past, renumberedPosition, type Position } from './position'
import { sizeProblem } from './read'
import { startMarkOf } from './start-marks'

type MailListener = TaskListener<'mail'>

const CURSOR = 'position'
const BATCH = 100
const FACTS = { envelope: true, flags: true, internalDate: true, headers: LOOP_HEADERS }

const cursorAt = (position: Position): Record<string, string> => ({
  [CURSOR]: JSON.stringify(position),
})

export async function listen(listener: MailListener): Promise<void> {
  const { context, task, schedule, signal } = listener
  if (!mayReadMail(hostAccess(effectiveAccess(task, null)).grants, schedule.account))
    throw new InputError(
      `The task may not read the mail of ${schedule.account}. Allow that on its page, or with \`zod task grant\`.`,
    )
  await withMailbox(context, schedule, signal, async (mailbox) => {
    let position = await resume(listener, mailbox)
    while (!signal.aborted) {
      // Asked for first, so that mail which comes during the round is not missed.
      const change = mailbox.nextChange()
      mailbox.checkAccount()
      const uids = await newUids(mailbox, position)
      for (let start = 0; start < uids.length; start += BATCH)
        position = await takeBatch(listener, mailbox, position, uids.slice(start, start + BATCH))
      // Only after progress, since this ends the backoff that keeps a fault from hammering the server.
      listener.report(null)
      await change
    }
  })
}

async function resume(listener: MailListener, mailbox: Mailbox): Promise<Position> {
  const { context, task, cursors, since } = listener
  const { account, folder, uidValidity } = mailbox.place
  const text = cursors.get(CURSOR)
  if (!text) {
    const first = await firstPosition(mailbox, since, startMarkOf(context.home, task.id, since))
    cursors.set(cursorAt(first))
    return first
  }
  const saved = JSON.parse(text) as Position
  if (saved.uidValidity === uidValidity) return saved

  const isSameAccount = saved.address === mailbox.address
  const position = await (isSameAccount
    ? renumberedPosition(mailbox, saved)
    : firstPosition(mailbox, createMailAccounts(context).version(account) ?? Date.now()))
  const found = plural(position.pending.length, 'message')
  const skip = isSameAccount
    ? `The server renumbered ${folder}, so Zod told old mail from new by dates and Message-IDs. It took ${found} as new. Check whether other mail came meanwhile.`
    : `${account} is now ${mailbox.address}. The mail that was there already starts no runs.`
  const key = `${account}/${folder}/${saved.uidValidity}>${uidValidity}`
  const notice = { ...eventOf(key, `${account}/${folder} was renumbered`), fields: {} }
  await listener.accept(notice, { skip, cursors: cursorAt(position) })
  return position
}

async function takeBatch(
  listener: MailListener,
  mailbox: Mailbox,
  from: Position,
  uids: number[],
): Promise<Position> {
  let position = from
  for (const message of await fetchUids(mailbox.client, uids, FACTS)) {
    position = past(position, message)
    const isUnsent = message.flags?.has('\\Draft') || message.flags?.has('\\Deleted')
    if (isUnsent || !passesFilters(listener.schedule, message.envelope)) continue
    const { event, skip } = await readEvent(listener, mailbox, message)
    await listener.accept(event, { skip, cursors: cursorAt(position) })
    listener.report(null)
  }
  // What was not fetched has been deleted meanwhile.
  position = { ...position, pending: position.pending.filter((uid) => !uids.includes(uid)) }
  listener.cursors.set(cursorAt(position))
  return position
}

/**
 * A whole address or `@DOMAIN` must match the sender's address exactly, so that a look-alike does
 * not pass. Other text may stand anywhere in the name or the address.
 */
export function passesFilters(
  filters: { from?: string; subject?: string },
  { from = [], subject = '' }: MessageEnvelopeObject = {},
): boolean {
  const plain = (text: string): string => text.normalize().toLowerCase().replace(/\s+/g, ' ').trim()
  const addresses = from.map(({ address = '' }) => plain(address))
  function isSender(typed: string): boolean {
    const wanted = /<(.+)>/.exec(typed)?.[1] ?? typed.replace(/^\*@/, '@')
    if (isMailAddress(wanted)) return addresses.includes(wanted)
    if (wanted.startsWith('@')) return addresses.some((address) => address.endsWith(wanted))
    return plain(peopleText(from)).includes(wanted)
  }
  const senders = filters.from?.split(',').map(plain).filter(Boolean) ?? []
  return (
    (senders.length === 0 || senders.some(isSender)) &&
    plain(subject).includes(plain(filters.subject ?? ''))
  )
}

const eventOf = (key: string, summary: string): Omit<NewEvent, 'fields'> => ({
  ...{ source: 'mail', key, summary, at: Date.now() },
  ...{ text: '', attachments: [] },
})

/** A message that cannot be read is recorded with the reason, and holds up no other. */
async function readEvent(
  { readFile, signal }: MailListener,
  { client, place }: Mailbox,
  message: FetchMessageObject,
): Promise<{ event: NewEvent; skip?: string }> {
  const { from = [], subject = '' } = message.envelope ?? {}
  const line = (text: string): string => oneLine(text.replace(/\p{Cc}/gu, ' '), 500)
  const id = formatRef({ ...place, uid: message.uid })
  const sender = line(from[0]?.address ?? '')
  const summary = oneLine(`${sender || 'Unknown sender'}: ${line(subject) || '(no subject)'}`, 120)
  const fields = { id, from: sender, subject: line(subject) }
  const event = { ...eventOf(id, summary), fields }
  const skip = loopReason(message) ?? sizeProblem(message)
  if (skip) return { event, skip }
  try {
    const [whole] = await fetchUids(client, [message.uid], { source: true })
    if (!whole?.source) return { event, skip: 'The message was deleted before Zod could read it.' }
    return { event: { ...event, ...contentOf(await readFile('message.eml', whole.source)) } }
  } catch (error) {
    if (signal.aborted || !client.usable) throw error
    return { event, skip: `The message could not be read. ${messageOf(error)}` }
  }
}

/** An event's text has no place for pictures or for notes on what is missing. */
function contentOf(read: Attachment): Partial<NewEvent> {
  if (read.kind !== 'text') return { attachments: [read] }
  const { text, images, notes } = read
  const rest = { ...read, text: 'The pictures and notes of the message above.' }
  return { text, attachments: images || notes ? [rest] : [] }
}
