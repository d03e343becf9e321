import type { ChannelMessage } from '@core/schema'
import { everyRow } from '@core/store/transact'
import { InputError, messageOf } from '@core/util/errors'
import type { HostContext } from '../../base/context'
import { parseWebAddress } from '../../base/web'
import { approvalParts, type Part } from '../buttons'
import { linesOf } from '../content'
import { readConfig, type ChannelKind } from '../kind'
import { split } from '../split'
import { createBotApi, type TelegramConfig } from './api'
import { asHtml, HTML } from './html'
import { receiptOf } from './messages'
import { openButtons } from './open-buttons'
import { withNewCode } from './pairing'

const API_ROOT = 'https://api.telegram.org'
/** Enough for the longest diff that an approval has. */
const MAX_DETAIL_LENGTH = 24_000

export const telegram: ChannelKind<TelegramConfig> = {
  async setUp(input, { id, context }) {
    const token = (input.token ?? '').trim()
    if (!/^[\w:-]+$/.test(token))
      throw new InputError('That is not a bot token, which looks like 123456:ABC-DEF…', 'token')
    const root = parseWebAddress(input['api-root']?.trim() || API_ROOT, 'api-root')
    const apiRoot = (root.origin + root.pathname).replace(/\/+$/, '')
    const me = await createBotApi(context, { token, apiRoot })
      .call('getMe')
      .catch((error: unknown) => {
        throw new InputError(messageOf(error), 'token')
      })
    await refuseSharedBot(context, id, me.id)
    // With another bot, the ids of the old messages would name other messages.
    openButtons(context, id).clear()
    return withNewCode({ token, apiRoot, bot: { id: me.id, username: me.username } })
  },

  pairAgain: withNewCode,
  buttonKey: ({ key }) => key,

  partsOf: (message, { id, config, context }) =>
    partsOf(message, config).map(({ text, asks }, index) => async () => {
      const chatId = config.ownerId
      if (chatId === undefined) throw new Error('The bot is not paired yet.')
      const buttons = asks?.buttons.map(({ label, token }) => ({
        text: label,
        callback_data: token,
      }))
      const sent = await createBotApi(context, config).call('sendMessage', {
        chat_id: chatId,
        ...asHtml(text),
        // A long message rings once.
        ...(index > 0 && { disable_notification: true }),
        ...(buttons && { reply_markup: { inline_keyboard: [buttons] } }),
      })
      const messageId = sent.message_id
      if (asks)
        openButtons(context, id).add({ chatId, messageId, html: text, question: asks.question })
      return receiptOf(sent)
    }),

  remove: async ({ id, context }) => openButtons(context, id).clear(),
}

function partsOf(message: ChannelMessage, { key }: TelegramConfig): Part[] {
  if (!message.asks?.length) return split(linesOf(message), HTML).map((text) => ({ text }))
  const format = { markup: HTML, withTitle: true, maxDetailLength: MAX_DETAIL_LENGTH }
  return approvalParts(message, key, format)
}

/** Telegram gives a bot's updates to one listener only. */
async function refuseSharedBot(context: HostContext, id: string, botId: number): Promise<void> {
  for (const other of await everyRow(context.store, 'channels')) {
    if (other.id === id || other.kind !== 'telegram') continue
    if ((await readConfig<TelegramConfig>(context, other.id, 'telegram'))?.bot.id === botId)
      throw new InputError(`The channel "${other.name}" uses this bot already.`, 'token')
  }
}
