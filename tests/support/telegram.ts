// A loopback stand-in for Telegram's Bot API, which refuses what the real one refuses.
import { EventEmitter, once } from 'node:events'
import { text as readText } from 'node:stream/consumers'
import type {
  ApiError,
  ApiMethods,
  BotCommand,
  Chat,
  InlineKeyboardMarkup,
  Message,
  MessageEntity,
  Update,
  User,
  UserFromGetMe,
} from '@grammyjs/types'
import { listen } from './site'

type Api = ApiMethods<never>
type Methods = {
  [M in keyof Api]?: (
    args: NonNullable<Parameters<Api[M]>[0]>,
    hungUp: AbortSignal,
  ) => ReturnType<Api[M]> | Promise<ReturnType<Api[M]>>
}
type Incoming = NonNullable<Update['message']>
export type BotMessage = Message.TextMessage & { entities: MessageEntity[]; silent?: boolean }

export const OWNER: User = { id: 5_550_001_111, is_bot: false, first_name: 'Owner' }
export const STRANGER: User = { id: 5_550_002_222, is_bot: false, first_name: 'Stranger' }
const BOT = { id: 7_000_000_001, is_bot: true, first_name: 'Zod', username: 'zod_test_bot' }

const MAX_TEXT = 4_096
const MAX_ENTITIES = 100
const MAX_CALLBACK_BYTES = 64
const MAX_FILE_BYTES = 20 * 1024 * 1024

class Refusal extends Error {
  constructor(
    readonly code: number,
    description: string,
    readonly parameters?: ApiError['parameters'],
  ) {
    super(description)
  }
}
const badRequest = (why: string) => new Refusal(400, `Bad Request: ${why}`)

export async function startTelegram() {
  const token = `${BOT.id}:stand-in_token-0123456789abcdefghijk`
  const changes = new EventEmitter()
  /** What the bot has sent, as it looks now. */
  const sent: BotMessage[] = []
  /** What the bot has answered to presses. */
  const toasts: string[] = []
  const calls: string[] = []
  const files = new Map<string, Buffer>()
  const openQueries = new Set<string>()
  const knownChats = new Set<number>()
  const faults: { method: string; after: number; refusal: Refusal }[] = []
  const state = {
    /** Updates that the bot has not confirmed. */
    unconfirmed: [] as Update[],
    commands: [] as readonly BotCommand[],
    openPolls: 0,
    blocked: false,
    revoked: false,
    webhook: '',
  }
  let lastUpdateId = 800_000
  let lastMessageId = 0
  let poller: AbortController | undefined

  const now = () => Math.floor(Date.now() / 1_000)
  const chatWith = ({ id, first_name }: User): Chat.PrivateChat => ({
    id,
    type: 'private',
    first_name,
  })

  function requireChat(id: number | string | undefined) {
    if (!knownChats.has(Number(id))) throw badRequest('chat not found')
    if (state.blocked) throw new Refusal(403, 'Forbidden: bot was blocked by the user')
    return chatWith({ ...OWNER, id: Number(id) })
  }

  function requireSent(chatId: number | string | undefined, messageId: number | undefined) {
    const { id } = requireChat(chatId)
    const message = sent.find((each) => each.chat.id === id && each.message_id === messageId)
    if (!message) throw badRequest('message to edit not found')
    return message
  }

  const methods: Methods = {
    getMe: () => BOT as UserFromGetMe,
    async getUpdates({ offset = 0, limit = 100, timeout = 0 }, hungUp) {
      if (state.webhook)
        throw new Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
      poller?.abort()
      const { signal: replaced } = (poller = new AbortController())
      state.unconfirmed = state.unconfirmed.filter(({ update_id }) => update_id >= offset)
      if (state.unconfirmed.length === 0 && timeout > 0) {
        const signal = AbortSignal.any([replaced, hungUp, AbortSignal.timeout(timeout * 1_000)])
        state.openPolls++
        await once(changes, 'update', { signal }).catch(() => undefined)
        state.openPolls--
      }
      if (replaced.aborted)
        throw new Refusal(409, 'Conflict: terminated by other getUpdates request')
      return state.unconfirmed.slice(0, limit)
    },
    sendMessage({ chat_id, reply_markup, disable_notification, ...content }) {
      const message: BotMessage = {
        ...{ chat: requireChat(chat_id), from: BOT, date: now(), silent: disable_notification },
        ...contentOf(content),
        reply_markup: checkKeyboard(reply_markup as InlineKeyboardMarkup | undefined),
        message_id: ++lastMessageId,
      }
      sent.push(message)
      return message
    },
    editMessageText({ chat_id, message_id, reply_markup, ...content }) {
      const message = requireSent(chat_id, message_id)
      const edited = {
        ...message,
        ...contentOf(content),
        reply_markup: checkKeyboard(reply_markup),
      }
      if (JSON.stringify(edited) === JSON.stringify(message))
        throw badRequest('message is not modified')
      return { ...Object.assign(message, edited), edit_date: now() }
    },
    answerCallbackQuery({ callback_query_id, text = '' }) {
      if (text.length > 200) throw badRequest('MESSAGE_TOO_LONG')
      if (!openQueries.delete(callback_query_id))
        throw badRequest('query is too old and response timeout expired or query ID is invalid')
      toasts.push(text)
      return true
    },
    sendChatAction: ({ chat_id }) => (requireChat(chat_id), true),
    setMyCommands({ commands }) {
      if (commands.some(({ command }) => !/^[a-z0-9_]{1,32}$/.test(command)))
        throw badRequest('BOT_COMMAND_INVALID')
      state.commands = commands
      return true
    },
    getFile({ file_id }) {
      const file_size = files.get(file_id)?.length
      if (file_size === undefined) throw badRequest('invalid file_id')
      if (file_size > MAX_FILE_BYTES) throw badRequest('file is too big')
      return { file_id, file_unique_id: file_id, file_size, file_path: `documents/${file_id}` }
    },
  }

  async function answer(path: string, body: string, hungUp: AbortSignal) {
    const [, given, name = ''] = /^\/bot([^/]+)\/(\w+)$/.exec(path) ?? []
    if (given && (given !== token || state.revoked)) throw new Refusal(401, 'Unauthorized')
    const method = methods[name as keyof Api] as (args: unknown, hungUp: AbortSignal) => unknown
    if (!method) throw new Refusal(404, 'Not Found')
    calls.push(name)
    const fault = faults.find((each) => each.method === name)
    if (fault && fault.after-- === 0) throw faults.splice(faults.indexOf(fault), 1)[0]!.refusal
    return method(JSON.parse(body || '{}'), hungUp)
  }

  const { origin, close } = await listen(async (request, response) => {
    const file = files.get(request.url!.replace(`/file/bot${token}/documents/`, ''))
    if (file) return void response.end(file)
    const hungUp = new AbortController()
    response.on('close', () => hungUp.abort())
    const [status, body] = await readText(request)
      .then((text) => answer(request.url!, text, hungUp.signal))
      .then(
        (result) => [200, { ok: true, result }] as const,
        (error) => {
          const { code = 500, message: description, parameters } = error as Refusal
          const error_code = error instanceof Refusal ? code : 500
          return [error_code, { ok: false, error_code, description, parameters }] as const
        },
      )
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  })

  function deliver(update: Update) {
    state.unconfirmed.push(update)
    changes.emit('update')
    return update
  }

  return {
    ...{ origin, token, sent, toasts, calls, state, close },
    /** Sends an update once more, as Telegram does when its confirmation was lost. */
    repeat: deliver,
    /** A message to the bot: from the owner, unless `more` says otherwise. */
    say(text: string | undefined, more: Partial<Incoming> = {}) {
      const from = more.from ?? OWNER
      const command = /^\/\w+(@\w+)?/.exec(text ?? '')?.[0]
      const message = {
        ...{ message_id: ++lastMessageId, date: now(), from, chat: chatWith(from), text },
        ...(command && { entities: [{ type: 'bot_command', offset: 0, length: command.length }] }),
        ...more,
      } as Incoming
      knownChats.add(message.chat.id)
      return deliver({ update_id: ++lastUpdateId, message })
    },
    /** Presses a button by its label. A client can also send data that no button has. */
    press(message: BotMessage, button: string | { data: string }, from = OWNER) {
      const data = typeof button === 'string' ? buttonsOf(message)[button] : button.data
      if (!data) throw new Error(`No button says "${button}" under: ${message.text}`)
      const id = `query-${++lastUpdateId}`
      openQueries.add(id)
      const callback_query = {
        id,
        from,
        data,
        chat_instance: '1',
        message: structuredClone(message),
      }
      return deliver({ update_id: lastUpdateId, callback_query })
    },
    /** What a `photo` or a `document` says of its file. */
    upload(bytes: Buffer) {
      const file_id = `file_${files.size}`
      files.set(file_id, bytes)
      return { file_id, file_unique_id: file_id, file_size: bytes.length }
    },
    /** Refuses one call of a method with 429, once `after` calls have gone through. */
    throttle(method: keyof Api, retry_after: number, after = 0) {
      const description = `Too Many Requests: retry after ${retry_after}`
      faults.push({ method, after, refusal: new Refusal(429, description, { retry_after }) })
    },
    /** After a week without updates, Telegram goes on from a random id. */
    renumber: (from: number) => void (lastUpdateId = from),
  }
}

/** Each button's data, by its label. */
export const buttonsOf = ({ reply_markup }: BotMessage): Record<string, string> =>
  Object.fromEntries(
    (reply_markup?.inline_keyboard.flat() ?? []).map((button) => [
      button.text,
      'callback_data' in button ? button.callback_data : '',
    ]),
  )

function checkKeyboard(markup: InlineKeyboardMarkup | undefined) {
  const buttons = markup?.inline_keyboard.flat() ?? []
  for (const button of buttons) {
    const bytes = 'callback_data' in button ? Buffer.byteLength(button.callback_data) : 0
    if (bytes < 1 || bytes > MAX_CALLBACK_BYTES) throw badRequest('BUTTON_DATA_INVALID')
  }
  return buttons.length > 0 ? markup : undefined
}

/** The text and entities that a message ends up with, including those that Telegram finds itself. */
export function contentOf(given: {
  text?: string
  parse_mode?: string
  entities?: MessageEntity[]
}) {
  if (given.parse_mode && given.parse_mode !== 'HTML') throw badRequest('unsupported parse_mode')
  const { text = '', entities = [] } = given.parse_mode ? parseHtml(given.text ?? '') : given
  if (/\p{Surrogate}/u.test(text)) throw badRequest('strings must be encoded in UTF-8')
  if (!text.trim()) throw badRequest('message text is empty')
  if (text.length > MAX_TEXT) throw badRequest('message is too long')
  if (entities.some(({ offset, length }) => offset < 0 || offset + length > text.length))
    throw badRequest('entity ends after the end of the text')
  // Telegram drops the rest in silence.
  const kept = entities.slice(0, MAX_ENTITIES)
  const isFree = (at: number) =>
    !kept.some(
      ({ type, offset, length }) =>
        ['code', 'pre', 'text_link'].includes(type) && at >= offset && at < offset + length,
    )
  const found = (type: 'mention' | 'bot_command', pattern: RegExp) =>
    [...text.matchAll(pattern)]
      .filter(({ index }) => isFree(index))
      .map(({ index, 0: { length } }) => ({ type, offset: index, length }))
  const mentions = found('mention', /(?<![\p{L}\p{N}_])@\w{2,32}(?![\p{L}\p{N}_])/gu)
  const commands = found('bot_command', /(?<![\p{L}\p{N}_/<>])\/\w{1,64}(?![\p{L}\p{N}_/<>])/gu)
  return { text, entities: [...kept, ...mentions, ...commands] }
}

const TAGS: Record<string, string> = {
  ...{ b: 'bold', strong: 'bold', i: 'italic', em: 'italic', u: 'underline', ins: 'underline' },
  ...{ s: 'strikethrough', strike: 'strikethrough', del: 'strikethrough' },
  ...{ a: 'text_link', code: 'code', pre: 'pre', blockquote: 'blockquote' },
}
const NAMED: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"' }
const unparsable = (why: string) => badRequest(`can't parse entities: ${why}`)

const decode = (html: string) =>
  html.replace(/&(\w+);|&#(\d+);|[<>&]/g, (whole, name, code) => {
    if (!code && !NAMED[name]) throw unparsable(`"${whole}" must be escaped`)
    return NAMED[name] ?? String.fromCodePoint(code)
  })

function parseHtml(html: string) {
  let text = ''
  const entities: MessageEntity[] = []
  const open: { tag: string; offset: number; url?: string }[] = []
  for (const [piece, slash, tag, rest] of html.matchAll(/<(\/?)([\w-]+)([^<>]*)>|<|[^<]+/g)) {
    if (!tag) text += decode(piece)
    else if (!TAGS[tag]) throw unparsable(`Unsupported start tag "${tag}"`)
    else if (!slash) {
      const href = /^ href="([^"]*)"$/.exec(rest!)?.[1]
      open.push({ tag, offset: text.length, ...(href && { url: decode(href) }) })
    } else {
      const { tag: expected, ...entity } = open.pop() ?? { offset: 0 }
      if (expected !== tag) throw unparsable(`Unmatched end tag "${tag}"`)
      const length = text.length - entity.offset
      if (length > 0) entities.push({ type: TAGS[tag], length, ...entity } as MessageEntity)
    }
  }
  if (open[0]) throw unparsable(`Can't find end tag corresponding to start tag "${open[0].tag}"`)
  return { text, entities: entities.sort((a, b) => a.offset - b.offset) }
}
