// What a user does to channels.
import type { ChannelInput } from '../../api/channels'
import { callHost, type ApiContext } from '../../api/client'
import { checkedZone } from '../../schedule/zone'
import {
  channelIdOf,
  DEFAULT_CHANNELS,
  type Channel,
  type ChannelKindId,
  type ChannelMessage,
  type QuietHours,
} from '../../schema'
import { queries } from '../../store/queries'
import { read, transact, type AppContext, type Transaction } from '../../store/transact'
import { InputError } from '../../util/errors'
import { newId } from '../../util/ids'
import type { JsonObject } from '../../util/json'
import { dropQueue, wakeQueue } from './queue'

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._'’-]{0,39}$/u
/** With `--send`, this chooses no channel. */
export const NO_CHANNELS = 'none'

export interface NewChannel {
  kind: ChannelKindId
  /** If empty, the kind. */
  name?: string
  isDefault?: boolean
  /** Gives a channel of that name a new address. Its tasks and its waiting messages stay. */
  replace?: boolean
  input: ChannelInput
}

export async function addChannel(
  { store, clock, hostFetch }: ApiContext,
  { kind, input, replace, ...given }: NewChannel,
): Promise<{ channel: Channel; extra?: JsonObject }> {
  const name = given.name?.trim() || kind
  const id = channelIdOf(name)
  if (!NAME.test(name))
    throw new InputError('A name has up to 40 letters, digits, spaces, dots and dashes.', 'name')
  if (id === DEFAULT_CHANNELS || id === NO_CHANNELS)
    throw new InputError(`"${id}" has a meaning of its own. Choose another name.`, 'name')
  const before = await read(store, 'channels', id)
  if (before && !replace)
    throw new InputError(`A channel is called "${before.name}" already.`, 'name')
  if (before && before.kind !== kind)
    throw new InputError(`"${before.name}" is a ${before.kind} channel. Remove it first.`, 'name')

  // The secret goes first, so that no channel is saved with an address that the host refused.
  const { extra, ...setup } = await callHost(hostFetch, 'POST /api/channels/set', {
    id,
    kind,
    input,
  })
  const isDefault = given.isDefault ?? before?.isDefault ?? false
  const channel = { id, name, kind, isDefault, ...setup, createdAt: clock.now() }
  await transact(store, async (tx) => {
    tx.put('channels', channel)
    await markWorking(tx, id, clock.now())
  })
  return { channel, extra }
}

/** Forgets the paired person, and gives a new pairing code in `extra`. */
export async function pairChannel(
  { store, hostFetch }: ApiContext,
  name: string,
): Promise<{ channel: Channel; extra?: JsonObject }> {
  const { id, kind } = await transact(store, (tx) => requireChannel(tx, name))
  const { extra, ...setup } = await callHost(hostFetch, 'POST /api/channels/pair', { id, kind })
  return transact(store, async (tx) => {
    const channel = { ...(await requireChannel(tx, id)), ...setup, sessionId: undefined }
    tx.put('channels', channel)
    return { channel, extra }
  })
}

/** Ends a channel's `setup`, as when its owner has paired, and lets its waiting messages go. */
export async function finishSetup(
  tx: Transaction,
  id: string,
  change: Partial<Pick<Channel, 'address'>>,
  now: number,
): Promise<void> {
  const { setup, ...channel } = await requireChannel(tx, id)
  tx.put('channels', { ...channel, ...change })
  await wakeQueue(tx, channel.id, now)
}

export function setDefaultChannel(
  { store }: AppContext,
  name: string,
  isDefault: boolean,
): Promise<Channel> {
  return transact(store, async (tx) => {
    const channel = { ...(await requireChannel(tx, name)), isDefault }
    tx.put('channels', channel)
    return channel
  })
}

/** Sends a message at once, past the queue. Returns what went wrong, if anything. */
export async function testChannel(
  { store, clock, hostFetch }: ApiContext,
  name: string,
): Promise<string | undefined> {
  const channel = await transact(store, (tx) => requireChannel(tx, name))
  if (channel.setup) return channel.setup
  const message: ChannelMessage = {
    ...{ key: newId(), kind: 'test', title: 'Zod', format: 'plain', createdAt: clock.now() },
    text: `This is a test of the channel "${channel.name}". It works.`,
  }
  const request = { channelId: channel.id, kind: channel.kind, message, part: 0 }
  const result = await callHost(hostFetch, 'POST /api/channels/send', request)
  if ('error' in result) return result.error
  await transact(store, (tx) => markWorking(tx, channel.id, clock.now()))
  return undefined
}

async function markWorking(tx: Transaction, id: string, now: number): Promise<void> {
  const queue = await tx.get('queues', id)
  if (queue?.failure) tx.put('queues', { ...queue, failure: undefined })
  await wakeQueue(tx, id, now)
}

/** Returns how many waiting messages were dropped. */
export async function removeChannel(
  { store, clock, hostFetch }: ApiContext,
  name: string,
): Promise<{ channel: Channel; dropped: number }> {
  const { id, kind } = await transact(store, (tx) => requireChannel(tx, name))
  // The secret goes first, because nothing could delete it once the record is gone.
  await callHost(hostFetch, 'POST /api/channels/remove', { id, kind })
  return transact(store, async (tx) => {
    const channel = await requireChannel(tx, id)
    tx.delete('channels', id)
    for (const receipt of await tx.scan(queries.receiptsOf(id))) tx.delete('receipts', receipt.id)
    return { channel, dropped: await dropQueue(tx, id, 'The channel was removed.', clock.now()) }
  })
}

/** Null turns them off. */
export async function setQuietHours(
  { store, clock }: AppContext,
  hours: QuietHours | null,
): Promise<void> {
  if (hours && (!hours.from || !hours.to || hours.from === hours.to))
    throw new InputError('Quiet hours need a start and a different end, such as 22:00 and 07:00.')
  const timeZone = hours?.timeZone ? checkedZone(hours.timeZone) : undefined
  await transact(store, async (tx) => {
    const quietHours = hours && { ...hours, timeZone }
    tx.put('settings', { ...(await tx.get('settings', 'app')), id: 'app', quietHours })
    for (const { id, waitsFor } of await tx.scan(queries.queuesByDueTime()))
      if (waitsFor === 'quiet-hours') await wakeQueue(tx, id, clock.now())
  })
}

export async function requireChannel(tx: Transaction, name: string): Promise<Channel> {
  const channel = await tx.get('channels', channelIdOf(name))
  if (channel) return channel
  const names = (await tx.scan(queries.all('channels'))).map((each) => each.name)
  const known = names.length > 0 ? `Choose from: ${names.join(', ')}.` : 'Add one first.'
  throw new InputError(`No channel is called "${name}". ${known}`, 'send')
}
