// How Zod marks the mail that it sends, and recognises mail that would make it answer itself.
import { createHash } from 'node:crypto'
import type { FetchMessageObject } from 'imapflow'
import { headerOf } from './imap'

/** A thread with this many of Zod's messages is probably with a robot that sets no header. */
const MAX_OWN_IN_THREAD = 10
const OWN_ID = /<zod\.[\da-f]{32}@/g

export const LOOP_HEADERS = [
  'auto-submitted',
  'content-type',
  'in-reply-to',
  'precedence',
  'references',
  'x-autoreply',
  'x-autorespond',
  'x-zod',
]

/** The same for the same `key`, so that a mail that is sent again is seen as one. */
export function ownMessageId(key: string, sender: string): string {
  const hash = createHash('sha256').update(key).digest('hex').slice(0, 32)
  return `<zod.${hash}${sender.slice(sender.lastIndexOf('@'))}>`
}

/** The first two ask for no automatic answer: by RFC 3834, and in Exchange. */
export const ownHeaders = (isReply: boolean): Record<string, string> => ({
  'Auto-Submitted': isReply ? 'auto-replied' : 'auto-generated',
  'X-Auto-Response-Suppress': 'All',
  // Some relays replace the Message-ID.
  'X-Zod': 'sent',
})

/** Why a message must start no run, if it must not. Notices from machines, such as invoices, may. */
export function loopReason(message: FetchMessageObject): string | undefined {
  const header = (name: string): string => headerOf(message, name).toLowerCase()
  if (header('x-zod')) return 'Zod sent this mail itself.'
  if (/^multipart\/report/.test(header('content-type')))
    return 'This mail is a delivery report or a read receipt.'
  const ownInThread = Math.max(
    ...['references', 'in-reply-to'].map((name) => header(name).match(OWN_ID)?.length ?? 0),
  )
  const isAutoReply =
    header('auto-submitted').startsWith('auto-replied') ||
    (header('auto-submitted').startsWith('auto-') && ownInThread > 0) ||
    header('precedence') === 'auto_reply' ||
    header('x-autoreply') ||
    header('x-autorespond')
  if (isAutoReply) return 'This mail is an automatic reply.'
  if (ownInThread >= MAX_OWN_IN_THREAD)
    return `Zod has written ${ownInThread} times in this thread, which looks like a loop.`
  return undefined
}
