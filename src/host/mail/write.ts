// Mail that the model writes: from its arguments to a message, which is sent or saved as a draft.
import { randomUUID } from 'node:crypto'
import type { FetchMessageObject } from 'imapflow'
import addressparser from 'nodemailer/lib/addressparser'
import MailComposer from 'nodemailer/lib/mail-composer'
import { isMailAddress } from '@core/policy/mail'
import { InputError, messageOf } from '@core/util/errors'
import { clip } from '@core/util/text'
import { OutcomeUnknown, type ToolOutput } from '../tools/tool'
import type { MailLogin } from './accounts'
import { folderFor, headerOf, openFolder, searchUids, withImap } from './imap'
import { ownHeaders, ownMessageId } from './loops'
import type { MessageRef } from './message-ref'
import { fetchMessage } from './read'
import { submit } from './smtp'

const MAX_RECIPIENTS = 50
const MAX_SUBJECT_LENGTH = 500
const MESSAGE_ID = /<[!-;=?-~]{1,250}>/g

/** What a reply takes from the message that it answers. */
export interface Original {
  replyTo: string[]
  subject: string
  /** The thread's Message-IDs, which end with this message's. */
  thread: string[]
}

/** Recipients are bare addresses, so that a display name cannot pass for one in an approval. */
export interface Letter {
  to: string[]
  cc: string[]
  subject: string
  text: string
  thread: string[]
}

export async function readOriginal(
  login: MailLogin,
  ref: MessageRef,
  signal: AbortSignal,
): Promise<Original> {
  const message: FetchMessageObject = await withImap(login, signal, (client) =>
    fetchMessage(client, ref, { envelope: true, headers: ['references'] }),
  )
  const { from, to, replyTo, subject = '', inReplyTo = '', messageId = '' } = message.envelope ?? {}
  // A follow-up to one's own message goes to its recipients.
  const isOwn = from?.[0]?.address?.toLowerCase() === login.address.toLowerCase()
  const people = isOwn ? to : replyTo?.length ? replyTo : from
  return {
    replyTo: people?.flatMap(({ address }) => address || []) ?? [],
    subject: clip(subject.replace(/[\s\p{Cc}]+/gu, ' ').trim(), MAX_SUBJECT_LENGTH - 4),
    thread: `${headerOf(message, 'references') || inReplyTo} ${messageId}`.match(MESSAGE_ID) ?? [],
  }
}

export function checkLetter(
  given: { to?: string; cc?: string; subject?: string; text: string },
  original?: Original,
): Letter {
  const to = addressesIn(given.to?.trim() || (original?.replyTo.join(', ') ?? ''))
  const cc = addressesIn(given.cc ?? '').filter((address) => !to.includes(address))
  if (to.length === 0) throw new InputError('Give a recipient in "to", or a reply_to_id.')
  if (to.length + cc.length > MAX_RECIPIENTS)
    throw new InputError(`A mail can have up to ${MAX_RECIPIENTS} recipients.`)
  const subject =
    given.subject?.trim() || (original && `Re: ${original.subject.replace(/^re: */i, '')}`)
  if (!subject) throw new InputError('Give a subject.')
  if (subject.length > MAX_SUBJECT_LENGTH || /\p{Cc}/u.test(subject))
    throw new InputError(`A subject is one line of up to ${MAX_SUBJECT_LENGTH} characters.`)
  if (!given.text.trim()) throw new InputError('The text is empty.')
  return { to, cc, subject, text: given.text, thread: original?.thread ?? [] }
}

function addressesIn(text: string): string[] {
  const people = addressparser(text, { flatten: true })
  // In "a@x.org b@x.org" the parser takes the second for a name, which would drop a recipient.
  const isClear = ({ name, address }: (typeof people)[number]): boolean =>
    isMailAddress(address) && (!name.includes('@') || name === address)
  if (/\p{Cc}/u.test(text) || !people.every(isClear))
    throw new InputError(
      `${JSON.stringify(clip(text, 200))} is not a list of mail addresses. Write them on one line, with commas between.`,
    )
  return [...new Set(people.map(({ address }) => address))]
}

const compose = (
  login: MailLogin,
  { thread, ...letter }: Letter,
  extra?: MailComposer.Options,
): Promise<Buffer> =>
  new MailComposer({
    ...letter,
    ...extra,
    from: login.address,
    inReplyTo: thread.at(-1),
    references: thread,
    newline: 'windows',
  })
    .compile()
    .build()

export async function saveDraft(
  login: MailLogin,
  letter: Letter,
  signal: AbortSignal,
): Promise<string> {
  // It has none of Zod's marks, because a person will send it.
  const message = await compose(login, letter)
  let hasBegun = false
  try {
    return await withImap(login, signal, async (client) => {
      const folder =
        (await folderFor(client, '\\Drafts')) ?? (await client.mailboxCreate('Drafts')).path
      hasBegun = true
      await client.append(folder, message, ['\\Draft', '\\Seen']).catch((error: unknown) => {
        // With the connection still up, the server has said no.
        hasBegun = !client.usable
        throw error
      })
      return `Saved in ${folder} of ${login.name}, to ${letter.to.join(', ')}. It was not sent.`
    })
  } catch (error) {
    throw hasBegun ? new OutcomeUnknown(messageOf(error)) : error
  }
}

export async function sendLetter(
  login: MailLogin,
  letter: Letter,
  signal: AbortSignal,
): Promise<ToolOutput> {
  const messageId = ownMessageId(randomUUID(), login.address)
  const headers = ownHeaders(letter.thread.length > 0)
  const message = await compose(login, letter, { messageId, headers })
  const recipients = [...letter.to, ...letter.cc]
  const refused = await submit(login, recipients, message, signal)
  const notes = refused.map((each) => `The mail did not go to ${each}.`)
  await keepCopy(login, messageId, message, signal).catch((error: unknown) =>
    notes.push(`The mail was sent, but no copy of it was kept. ${messageOf(error)}`),
  )
  const sent = refused.length > 0 ? 'Sent to the others.' : `Sent to ${recipients.join(', ')}.`
  return { text: [...notes, sent].join('\n'), ...(notes.length > 0 && { notes }) }
}

/** Some providers, such as Gmail, file what their SMTP server sends. Most leave it to the client. */
const keepCopy = (
  login: MailLogin,
  messageId: string,
  message: Buffer,
  signal: AbortSignal,
): Promise<void> =>
  withImap(login, signal, async (client) => {
    const folder = await folderFor(client, '\\Sent')
    if (!folder) return
    await openFolder(client, folder)
    const filed = await searchUids(client, { header: { 'message-id': messageId } })
    // In a read-only folder no flag can be set, so the copy would show as unread.
    await client.mailboxClose()
    if (filed.length === 0) await client.append(folder, message, ['\\Seen'])
  })
