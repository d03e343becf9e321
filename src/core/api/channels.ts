import type { ChannelKindId, ChannelMessage } from '../schema'
import type { JsonObject } from '../util/json'

/** What the user entered, by the names of the kind's fields. */
export type ChannelInput = Record<string, string>

export interface ChannelSetup {
  /** The part of the address that may be shown. */
  address: string
  /** What the user still has to do before the channel can send. */
  setup?: string
  /** More fields for the answer of `zod channel add`, such as `pairingCode`. */
  extra?: JsonObject
}

export interface SendRequest {
  channelId: string
  kind: ChannelKindId
  message: ChannelMessage
  /** A long message has several parts, and each request sends one. From 0. */
  part: number
}

export type SendResult =
  { parts: number; receipt?: string } | { error: string; retry: boolean; retryAfterMs?: number }
