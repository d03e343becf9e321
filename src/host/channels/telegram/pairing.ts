// A bot can be written to by anybody. Whoever sends it the pairing code becomes its one owner.
import { createHash } from 'node:crypto'
import type { Message } from '@grammyjs/types'
import type { ChannelSetup } from '@core/api/channels'
import { newId } from '@core/util/ids'
import { newKey } from '../buttons'
import type { TelegramConfig } from './api'
import { commandIn } from './messages'

const hashOf = (code: string): string =>
  createHash('sha256').update(code.toLowerCase()).digest('hex')

/** Forgets the owner. The new key ends the buttons that they have. */
export function withNewCode({
  token,
  apiRoot,
  bot,
}: Omit<TelegramConfig, 'key'>): ChannelSetup & { config: TelegramConfig } {
  // 60 random bits cannot be guessed, so there is no lockout, with which a stranger could block pairing.
  const pairingCode = newId()
  return {
    config: { token, apiRoot, bot, key: newKey(), codeHash: hashOf(pairingCode) },
    address: `@${bot.username}`,
    setup: `Not paired yet. Send @${bot.username} its pairing code.`,
    extra: { pairingCode, pairingLink: `https://t.me/${bot.username}?start=${pairingCode}` },
  }
}

/** The config with the sender as its owner, if the message has the code. */
export function pairedBy(
  { codeHash, ...config }: TelegramConfig,
  message: Message,
): TelegramConfig | undefined {
  const command = message.chat.type === 'private' ? commandIn(message) : undefined
  const hasCode = command?.name === 'start' && hashOf(command.argument) === codeHash
  return hasCode ? { ...config, ownerId: message.chat.id } : undefined
}
