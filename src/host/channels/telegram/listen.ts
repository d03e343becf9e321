// Long polling. The owner's updates are saved before Telegram is told that they arrived, and are
// handled from there, so a slow turn or a closed tab holds up nothing.
import { EventEmitter, once } from 'node:events'
import type { Update } from '@grammyjs/types'
import { MINUTE_MS, SECOND_MS, sleep, systemClock } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import type { Listener } from '../../events/listener'
import { deadline } from '../deadline'
import { requireConfig, saveConfig } from '../kind'
import { BotApiError, createBotApi, type BotApi, type TelegramConfig } from './api'
import { pairedBy } from './pairing'
import { createHandler, isFromOwner, saveUpdates } from './updates'

const POLL_SECONDS = 50
/** A server that answers at once, with nothing, is not asked in a tight loop. */
const MIN_POLL_MS = 250
const RETRY_MS = 5 * SECOND_MS
/** Two listeners take turns at being refused, so one good answer does not show that the other is gone. */
const CONFLICT_OVER_MS = 2 * MINUTE_MS
const CONFLICT =
  'Another program listens to this bot, and takes some of its messages. Stop that one, or use another bot.'

export async function listen(listener: Listener, channelId: string): Promise<void> {
  const { context, signal } = listener
  const readConfig = (): Promise<TelegramConfig> => requireConfig(context, channelId, 'telegram')
  const bot = createBotApi(context, await readConfig(), signal)
  const handler = createHandler(listener, { channelId, bot, readConfig })
  const arrivals = new EventEmitter()
  let hasArrived = false
  let hasLoggedStranger = false

  async function receive(updates: Update[]): Promise<void> {
    // Read each time, because `zod channel pair` can change it from another process.
    let config = await readConfig()
    const owners: Update[] = []
    for (const update of updates) {
      const paired = update.message && pairedBy(config, update.message)
      if (paired) await saveConfig(context, channelId, 'telegram', (config = paired))
      if (isFromOwner(update, config)) owners.push(update)
    }
    if (owners.length < updates.length && !hasLoggedStranger) {
      hasLoggedStranger = true
      context.log.warn(`@${config.bot.username} ignores messages from a chat that is not paired.`)
    }
    saveUpdates(listener, owners)
    hasArrived = true
    arrivals.emit('update')
  }

  async function handleAll(): Promise<void> {
    while (!signal.aborted) {
      hasArrived = false
      const rest = await handler.pass()
      if (hasArrived) continue
      const { signal: over, release } = deadline(rest, signal)
      await once(arrivals, 'update', { signal: over }).catch(() => undefined)
      release()
    }
  }

  await Promise.all([poll(listener, bot, receive), handleAll()])
}

async function poll(
  { signal, report }: Listener,
  bot: BotApi,
  receive: (updates: Update[]) => Promise<void>,
): Promise<void> {
  // The offset is sent once and never stored. After a quiet week Telegram numbers its updates anew,
  // and an old offset could confirm some that never arrived.
  let offset: number | undefined
  let conflictAt = -Infinity
  for (let timeout = 0; !signal.aborted; timeout = POLL_SECONDS) {
    const startedAt = performance.now()
    let restMs: number
    try {
      const wanted = { offset, timeout, allowed_updates: ['message', 'callback_query'] as const }
      const updates = await bot.call('getUpdates', wanted, (timeout + 15) * SECOND_MS)
      if (performance.now() - conflictAt > CONFLICT_OVER_MS) report(null)
      if (updates.length > 0) await receive(updates)
      const last = updates.at(-1)
      offset = last && last.update_id + 1
      restMs = last ? 0 : MIN_POLL_MS - (performance.now() - startedAt)
    } catch (error) {
      if (!(error instanceof BotApiError)) throw error
      const isConflict = error.status === 409 && !/webhook/i.test(error.description)
      if (!isConflict && !error.details.retry) throw new InputError(error.message)
      if (isConflict) conflictAt = performance.now()
      report(isConflict ? CONFLICT : error.message)
      restMs = error.details.retryAfterMs ?? RETRY_MS
    }
    if (restMs > 0) await sleep(systemClock, restMs, signal)
  }
}
