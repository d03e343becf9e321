// The messages that still have buttons. Once a question is closed, wherever that happened, its
// message loses them and says what was decided.
import type { Message } from '@grammyjs/types'
import { outcomeOf, type Question } from '@core/inbound/answer'
import { oneLine } from '@core/util/text'
import type { HostContext } from '../../base/context'
import { readCursor, readCursors, writeCursors } from '../../events/listener-state'
import { inTransaction } from '../../sqlite/statements'
import { createSqliteStore } from '../../sqlite/store'
import { BotApiError, type BotApi } from './api'
import { asHtml, HTML } from './html'

const OUTCOME_LENGTH = 150

interface OpenMessage {
  chatId: number
  messageId: number
  html: string
  question: Question
  /** Known once a button was pressed. */
  outcome?: string
}

export interface OpenButtons {
  add(message: OpenMessage): void
  /** Adds a message that Telegram shows, unless it is known. Its edit then has no formatting. */
  adopt(message: Pick<Message, 'chat' | 'message_id' | 'text'>, question: Question): void
  noteOutcome(question: Question, outcome: string): void
  /** Edits the messages whose questions are closed. */
  settle(bot: BotApi): Promise<void>
  clear(): void
}

export function openButtons({ db, store, log }: HostContext, channelId: string): OpenButtons {
  // Not among the listener's cursors: a `zod` command can send before any listener has started.
  const owner = `buttons:${channelId}`
  const all = (): [string, OpenMessage][] =>
    [...readCursors(db(), owner)].map(([name, json]) => [name, JSON.parse(json) as OpenMessage])
  const write = (name: string, message: OpenMessage | null): void =>
    inTransaction(db(), () =>
      writeCursors(db(), owner, { [name]: message && JSON.stringify(message) }),
    )

  /** The archive is asked first, because a read of an app's store would open a page in the tray. */
  const findOutcome = async (question: Question): Promise<string | undefined> =>
    (await outcomeOf(createSqliteStore(db), question)) && outcomeOf(store, question)

  return {
    add: (message) => write(`${message.chatId}/${message.messageId}`, message),
    adopt({ chat: { id: chatId }, message_id: messageId, text = '' }, question) {
      const name = `${chatId}/${messageId}`
      if (readCursor(db(), owner, name) === undefined)
        write(name, { chatId, messageId, html: HTML.span({ text }), question })
    },
    noteOutcome({ waitId, stepKey }, outcome) {
      for (const [name, message] of all())
        if (message.question.waitId === waitId && message.question.stepKey === stepKey)
          write(name, { ...message, outcome })
    },
    async settle(bot) {
      for (const [name, { chatId, messageId, html, question, ...message }] of all()) {
        const outcome = message.outcome ?? (await findOutcome(question))
        if (!outcome) continue
        const verdict = HTML.span({ text: oneLine(outcome, OUTCOME_LENGTH), bold: true })
        const edit = { chat_id: chatId, message_id: messageId, ...asHtml(`${html}\n\n${verdict}`) }
        await bot.call('editMessageText', edit).catch((error: unknown) => {
          if (!(error instanceof BotApiError) || error.details.retry) throw error
          log.warn(`An answered approval keeps its buttons in Telegram. ${error.message}`)
        })
        write(name, null)
      }
    },
    clear: () => all().forEach(([name]) => write(name, null)),
  }
}
