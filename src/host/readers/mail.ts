import PostalMime, { type Address } from 'postal-mime'
import { InputError, messageOf } from '@core/util/errors'
import type { Reader } from './collector'
import { htmlText, NO_BASE } from './html'

const addressText = ({ name, address, group }: Address): string =>
  group ? `${name}: ${group.map(addressText).join(', ')}` : name ? `${name} <${address}>` : address

export const readMail: Reader = async ({ name, bytes }, collector) => {
  const refuse = (why: string): never => {
    throw new InputError(`${name} is not a readable mail message: ${why}`)
  }
  const mail = await PostalMime.parse(bytes, { rfc822Attachments: true }).catch((error) =>
    refuse(messageOf(error)),
  )
  if (!mail.from && !mail.subject && !mail.to) refuse('it has no sender, recipient or subject.')
  const people = (list: (Address | undefined)[] = []): string =>
    list.flatMap((each) => (each ? addressText(each) : [])).join(', ')
  const headers = Object.entries({
    From: people([mail.from]),
    To: people(mail.to),
    Cc: people(mail.cc),
    'Reply-To': people(mail.replyTo),
    // As written, since the sender's offset says which day "today" was.
    Date: mail.headers.find(({ key }) => key === 'date')?.value,
    Subject: mail.subject,
  }).flatMap(([key, value]) => (value ? `${key}: ${value}` : []))

  // The plain version is often a stub, or has lost its tables.
  const body = (mail.html && htmlText(mail.html, { linksFrom: NO_BASE })) || mail.text?.trim() || ''
  const parts = [headers.join('\n'), body]
  if (parts.some((part) => part.includes('\uFFFD')))
    parts.push(
      collector.missing(
        'Some characters are not in the encoding that the message declares, and are shown as \uFFFD.',
      ),
    )
  for (const [n, { filename, mimeType, content }] of mail.attachments.entries()) {
    const file = {
      name: filename || `attachment ${n + 1}`,
      type: mimeType,
      bytes: new Uint8Array(content as ArrayBuffer),
    }
    const text = await collector
      .read(file)
      .catch((error) => collector.missing(`Not read: ${messageOf(error)}`))
    parts.push(`[Attachment: ${file.name}]\n${text}`)
  }
  return parts.filter(Boolean).join('\n\n')
}
