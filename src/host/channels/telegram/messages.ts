// Reads what the owner sent: a command, or the text and files of a chat turn.
import type { Message, MessageOrigin } from '@grammyjs/types'
import { textFile } from '@core/agent/prompt'
import type { InboundText } from '@core/inbound/chat'
import type { Attachment } from '@core/schema'
import { InputError, messageOf } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import { oneLine } from '@core/util/text'
import type { Listener } from '../../events/listener'
import type { BotApi } from './api'

/** The most that Telegram lets a bot download. */
const MAX_FILE_BYTES = 20 * 1024 * 1024

/** A GIF is also given as a `document`. */
const UNREADABLE: [keyof Message, string][] = [
  ['voice', 'a voice message'],
  ['audio', 'audio'],
  ['video', 'a video'],
  ['video_note', 'a video'],
  ['animation', 'an animation'],
  ['sticker', 'a sticker'],
  ['location', 'a location'],
  ['contact', 'a contact'],
  ['poll', 'a poll'],
]

interface RemoteFile {
  id: string
  name: string
}

/** Message ids count within one chat. */
export const receiptOf = ({ chat, message_id }: Pick<Message, 'chat' | 'message_id'>): string =>
  `${chat.id}/${message_id}`

/** Somebody else wrote it, though the owner sent it. */
const isForeign = ({ forward_origin, via_bot }: Message): boolean => !!(forward_origin ?? via_bot)

export function commandIn(message: Message): { name: string; argument: string } | undefined {
  const [, name, argument = ''] = /^\/(\w+)(?:@\w+)?(?:\s+(.*))?$/s.exec(message.text ?? '') ?? []
  return name && !isForeign(message)
    ? { name: name.toLowerCase(), argument: argument.trim() }
    : undefined
}

/** An album, or a comment and the messages that were forwarded with it, arrive one by one. */
export function belongsWith(earlier: Message, next: Message): boolean {
  if (next.media_group_id && next.media_group_id === earlier.media_group_id) return true
  return isForeign(next) && next.date - earlier.date <= 1
}

/** Throws an `InputError` that tells the owner why it cannot be a turn. */
export async function readTurn(
  messages: Message[],
  bot: BotApi,
  listener: Listener,
): Promise<InboundText> {
  const attachments: Attachment[] = []
  for (const message of messages) {
    const text = textOf(message)
    if (text && isForeign(message))
      attachments.push(textFile(`Forwarded from ${authorOf(message.forward_origin)}`, text))
    const file = fileOf(message)
    if (file) attachments.push(await readFile(file, bot, listener))
  }

  const typed = messages.filter((message) => !isForeign(message)).map(textOf)
  const text = typed.filter(Boolean).join('\n\n')
  if (!text && attachments.length === 0) throw cannotRead('this kind of message')
  const { reply_to_message: replied, quote } = messages[0] ?? {}
  if (quote) attachments.push(textFile('The passage that this is about', quote.text))
  const repliesTo = replied && {
    receipt: replied.from?.is_bot ? receiptOf(replied) : undefined,
    text: textOf(replied),
  }
  return { text, attachments, repliesTo }
}

/** Any failure is the owner's to hear of, since trying again would hold up their later messages. */
async function readFile(file: RemoteFile, bot: BotApi, listener: Listener): Promise<Attachment> {
  try {
    return await listener.readFile(file.name, await bot.download(file.id))
  } catch (error) {
    if (error instanceof InputError) throw error
    throw new InputError(`${file.name} could not be read. ${messageOf(error)} Send it again.`)
  }
}

/** A link's address is not in the text, so it is added after its label. */
function textOf(
  message: Pick<Message, 'text' | 'caption' | 'entities' | 'caption_entities'>,
): string {
  const links = (message.entities ?? message.caption_entities ?? []).filter(
    (entity) => entity.type === 'text_link',
  )
  return links.reduceRight(
    (text, { offset, length, url }) => {
      const end = offset + length
      return `${text.slice(0, end)} (${url})${text.slice(end)}`
    },
    message.text ?? message.caption ?? '',
  )
}

function fileOf(message: Message): RemoteFile | undefined {
  const [, what] = UNREADABLE.find(([field]) => message[field]) ?? []
  if (what) throw cannotRead(what)
  // A photo comes in several sizes, the largest last.
  const file = message.document ?? message.photo?.at(-1)
  if (!file) return undefined
  const name = message.document ? (message.document.file_name ?? 'document') : 'photo.jpg'
  if ((file.file_size ?? 0) > MAX_FILE_BYTES)
    throw new InputError(
      `${name} is ${formatBytes(file.file_size ?? 0)}, and Telegram lets a bot fetch only 20 MB.`,
    )
  return { id: file.file_id, name }
}

const cannotRead = (what: string): InputError =>
  new InputError(`Zod cannot read ${what}. Send text, a photo or a document.`)

function authorOf(origin: MessageOrigin | undefined): string {
  if (!origin) return 'a bot'
  if (origin.type === 'user') return oneLine(origin.sender_user.first_name, 60)
  if (origin.type === 'hidden_user') return oneLine(origin.sender_user_name, 60)
  return oneLine((origin.type === 'chat' ? origin.sender_chat : origin.chat).title ?? 'a chat', 60)
}
