// The owner's updates, from being saved to being handled. One is deleted after the commit that it
// causes. If a crash comes between the two, the id of its run shows that it was handled.
import type { CallbackQuery, Message, Update } from '@grammyjs/types'
import { TurnUnderWay } from '@core/actions/chat'
import { finishSetup } from '@core/delivery/channels/manage'
import { enqueueReply } from '@core/delivery/channels/queue'
import { addInboundTurn, type Inbound, type InboundText } from '@core/inbound/chat'
import { COMMANDS, helpText, runCommand } from '@core/inbound/commands'
import { nested, transact, type Transaction } from '@core/store/transact'
import { MINUTE_MS, SECOND_MS } from '@core/util/clock'
import { detailsOf, InputError, isBug, messageOf } from '@core/util/errors'
import { oneLine } from '@core/util/text'
import type { Listener } from '../../events/listener'
import { getRow } from '../../sqlite/store'
import { press, requireWritable } from '../buttons'
import { SendError } from '../kind'
import type { BotApi, TelegramConfig } from './api'
import { belongsWith, commandIn, readTurn } from './messages'
import { openButtons } from './open-buttons'

const UPDATE = 'update/'
const SEEN = 'seen'
/** Telegram repeats at most one answer, of a hundred updates. */
const SEEN_KEPT = 200
/** The parts of an album or a forward come within this time of each other. */
const GATHER_MS = 500
const REST_MS = SECOND_MS
/** Telegram shows "typing" for five seconds. */
const TYPING_MS = 4 * SECOND_MS
const TOAST_LENGTH = 200

export function isFromOwner({ message, callback_query }: Update, config: TelegramConfig): boolean {
  const sender = (message ?? callback_query)?.from
  const chat = (message ?? callback_query?.message)?.chat
  return sender !== undefined && sender.id === config.ownerId && chat?.id === sender.id
}

interface Saved {
  update: Update
  /** Its place in the order of arrival. */
  position: number
  receivedAt: number
}

const savedUpdates = ({ cursors }: Listener): Saved[] =>
  [...cursors.all()]
    .flatMap(([name, json]) => (name.startsWith(UPDATE) ? [JSON.parse(json) as Saved] : []))
    .sort((a, b) => a.position - b.position)

/** Saves those that have not arrived before, in one synced transaction. */
export function saveUpdates(listener: Listener, updates: Update[]): void {
  const seen = new Set(JSON.parse(listener.cursors.get(SEEN) ?? '[]') as number[])
  let position = savedUpdates(listener).at(-1)?.position ?? 0
  const added: Record<string, string> = {}
  for (const update of updates) {
    if (seen.has(update.update_id)) continue
    seen.add(update.update_id)
    const saved: Saved = { update, position: ++position, receivedAt: Date.now() }
    added[UPDATE + update.update_id] = JSON.stringify(saved)
  }
  if (Object.keys(added).length === 0) return
  listener.cursors.set({ ...added, [SEEN]: JSON.stringify([...seen].slice(-SEEN_KEPT)) })
}

interface Options {
  channelId: string
  bot: BotApi
  readConfig(): Promise<TelegramConfig>
}

/** `pass` does all that can be done now, and returns how long to rest. */
export function createHandler(
  listener: Listener,
  { channelId, bot, readConfig }: Options,
): { pass(): Promise<number> } {
  const { context, signal } = listener
  const buttons = openButtons(context, channelId)
  /** A turn that waits for the one before it, so that its files are read once. */
  let prepared: { key: string; turn: InboundText } | undefined
  let typing: { runId: string; chatId: number; at: number } | undefined
  let editAgainAt = 0
  let lastError = ''

  /** For what is only a courtesy. */
  const attempt = (call: Promise<unknown>): void => void call.catch(() => undefined)

  const reply = (tx: Transaction, text: string): Promise<void> =>
    enqueueReply(tx, channelId, { text }, Date.now())

  /** Commits an update's effect with its answer. Bad input changes nothing, and is answered too. */
  async function commit(
    runId: string,
    work: (tx: Transaction, inbound: Inbound) => Promise<string>,
  ): Promise<void> {
    await transact(context.store, async (tx) => {
      if (await tx.get('runs', runId)) return
      const inbound = { channelId, runId, now: Date.now() }
      const answer = await nested(tx, (part) => work(part, inbound)).catch(refusalOf)
      if (answer) await reply(tx, answer)
    })
    listener.wake()
  }

  function refusalOf(error: unknown): string {
    if (error instanceof TurnUnderWay || signal.aborted) throw error
    if (error instanceof InputError) return error.message
    if (!isBug(error)) throw error
    // Kept, it would fail again and again, and hold up every later message.
    context.log.error(detailsOf(error))
    return `Zod hit a bug, and logged the details: ${messageOf(error)}`
  }

  async function handlePress(
    { id, data = '', message }: CallbackQuery,
    key: string,
  ): Promise<void> {
    const result = await press(listener, { id: channelId, key }, data)
    if (result.state === 'answered') {
      // A crash just after sending leaves a message that is not among the open ones.
      if (message && 'text' in message) buttons.adopt(message, result.question)
      buttons.noteOutcome(result.question, result.text)
    }
    const toast = { callback_query_id: id, text: oneLine(result.text, TOAST_LENGTH) }
    // Telegram takes a toast only for some seconds after the press.
    const isShown = await bot.call('answerCallbackQuery', toast).catch(() => false)
    if (result.state === 'refused' || (!isShown && result.state !== 'answered')) {
      await transact(context.store, (tx) => reply(tx, result.text))
      listener.wake()
    }
  }

  async function start(
    tx: Transaction,
    { from }: Message,
    config: TelegramConfig,
  ): Promise<string> {
    if (!(await tx.get('channels', channelId))?.setup) return helpText()
    const address = `@${config.bot.username}, paired with ${oneLine(from?.first_name ?? '', 40)}`
    await finishSetup(tx, channelId, { address }, Date.now())
    return `You are paired with Zod.\n\n${helpText()}`
  }

  async function handleCommand(
    runId: string,
    message: Message,
    command: { name: string; argument: string },
    config: TelegramConfig,
  ): Promise<void> {
    if (command.name !== 'start')
      return commit(runId, (tx, inbound) => runCommand(tx, command, inbound))
    await commit(runId, (tx) => start(tx, message, config))
    const commands = [...COMMANDS].map(([command, { description }]) => ({ command, description }))
    const scope = { type: 'chat', chat_id: message.chat.id } as const
    attempt(bot.call('setMyCommands', { commands, scope }))
  }

  /** False if it has to wait for the turn before it. */
  async function handleChat(runId: string, messages: Message[], chatId: number): Promise<boolean> {
    const key = `${runId} ${messages.length}`
    const turn =
      prepared?.key === key
        ? prepared.turn
        : await readTurn(messages, bot, listener).catch(refusalOf)
    prepared = undefined
    if (typeof turn === 'string') return commit(runId, async () => turn).then(() => true)
    try {
      await commit(runId, async (tx, inbound) => {
        await addInboundTurn(tx, turn, inbound)
        return turn.attachments.flatMap(({ notes }) => notes ?? []).join('\n')
      })
    } catch (error) {
      if (!(error instanceof TurnUnderWay)) throw error
      prepared = { key, turn }
      return false
    }
    typing = { runId, chatId, at: 0 }
    return true
  }

  /** Chat messages and `/new` keep their order. Presses and other commands pass one that waits. */
  async function handleSaved(saved: Saved[], config: TelegramConfig): Promise<number> {
    let restMs = REST_MS
    let isChatWaiting = false
    for (const group of groupsOf(saved)) {
      const [{ update }] = group
      const { message, callback_query: query } = update
      const runId = `telegram-${config.bot.id}-${update.update_id}`
      const command = message && commandIn(message)
      if (!isFromOwner(update, config))
        context.log.warn('Dropped a message from an earlier pairing.')
      else if (query) await handlePress(query, config.key)
      else if (isChatWaiting && (!command || command.name === 'new')) continue
      else if (message && command) await handleCommand(runId, message, command, config)
      else if (message) {
        const ageMs = Date.now() - (group.at(-1)?.receivedAt ?? 0)
        const isGathering = ageMs >= 0 && ageMs < GATHER_MS
        if (isGathering) restMs = GATHER_MS - ageMs
        const messages = group.flatMap((each) => each.update.message ?? [])
        isChatWaiting = isGathering || !(await handleChat(runId, messages, message.chat.id))
        if (isChatWaiting) continue
      }
      listener.cursors.set(
        Object.fromEntries(group.map((each) => [UPDATE + each.update.update_id, null])),
      )
    }
    return restMs
  }

  /** The queue is in the store, which is what failed, so this goes out directly. */
  function sayWhyWaiting(error: unknown, chatId: number | undefined): void {
    if (signal.aborted || messageOf(error) === lastError) return
    context.log.warn(`Messages from Telegram are waiting: ${messageOf(error)}`)
    const text =
      'Zod cannot act on this now, for example because no tab is open. It will when it can.'
    if (!lastError && chatId) attempt(bot.call('sendMessage', { chat_id: chatId, text }))
    lastError = messageOf(error)
  }

  function showTyping(): void {
    if (!typing || Math.abs(Date.now() - typing.at) < TYPING_MS) return
    const status =
      typing.at === 0 ? 'queued' : getRow(context.db(), 'runs', typing.runId)?.value.status
    if (status !== 'queued' && status !== 'running') return void (typing = undefined)
    typing.at = Date.now()
    attempt(bot.call('sendChatAction', { chat_id: typing.chatId, action: 'typing' }))
  }

  async function settleButtons(): Promise<void> {
    if (performance.now() < editAgainAt) return
    await buttons.settle(bot).catch((error: unknown) => {
      const waitMs = error instanceof SendError ? error.details.retryAfterMs : undefined
      editAgainAt = performance.now() + (waitMs ?? MINUTE_MS / 4)
      if (isBug(error)) context.log.error(detailsOf(error))
    })
  }

  return {
    async pass() {
      let restMs = REST_MS
      const saved = savedUpdates(listener)
      if (saved.length > 0) {
        const config = await readConfig()
        try {
          await requireWritable(context)
          restMs = await handleSaved(saved, config)
          lastError = ''
        } catch (error) {
          sayWhyWaiting(error, config.ownerId)
        }
      }
      showTyping()
      await settleButtons()
      return restMs
    },
  }
}

/** The updates that make one turn are one group. Any other is a group of its own. */
function groupsOf(saved: Saved[]): [Saved, ...Saved[]][] {
  const groups: [Saved, ...Saved[]][] = []
  for (const next of saved) {
    const group = groups.at(-1)
    const [earlier, message] = [group?.at(-1)?.update.message, next.update.message]
    if (earlier && message && !commandIn(earlier) && belongsWith(earlier, message))
      group?.push(next)
    else groups.push([next])
  }
  return groups
}
