import type { ChannelInput, ChannelSetup } from '@core/api/channels'
import type { ChannelKindId, ChannelMessage } from '@core/schema'
import { taskOfWebhook } from '@core/schema'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../base/context'

/** A channel as its kind sees it. For a task's webhook, `config` is `{ url }`. */
export interface OpenChannel<Config> {
  id: string
  config: Config
  context: HostContext
}

/**
 * Sends one part of a message, and may return the service's id for it. It must end within 45 s. An
 * `InputError` fails the message, a `SendError` says whether to retry, and any other is retried.
 */
export type SendPart = () => Promise<string | undefined> | Promise<void>

/** One service that Zod can send to. */
export interface ChannelKind<Config = unknown> {
  /** Checks what the user entered. `config` is kept as the channel's secret. */
  setUp(
    input: ChannelInput,
    channel: Omit<OpenChannel<Config>, 'config'>,
  ): Promise<ChannelSetup & { config: Config }>
  /** It is called again for each part, so it must split a message the same way each time. */
  partsOf(message: ChannelMessage, channel: OpenChannel<Config>): SendPart[]
  /** For a kind with buttons: the key that signs them. */
  buttonKey?(config: Config): string | undefined
  /** For a kind that pairs with one person: forgets that person, and makes a new code. */
  pairAgain?(config: Config): ChannelSetup & { config: Config }
  /** Forgets what the kind keeps apart from `config`. */
  remove?(channel: Omit<OpenChannel<Config>, 'config'>): Promise<void>
}

/** Its message is shown to the user, so it must not contain a secret address. */
export class SendError extends Error {
  constructor(
    message: string,
    readonly details: { retry: boolean; retryAfterMs?: number },
  ) {
    super(message)
  }
}

export const channelSecretOf = (id: string): string => `channel:${id}`

/** Undefined if the host has no secret for a channel of that kind. */
export async function readConfig<Config>(
  { secrets }: HostContext,
  id: string,
  kind: ChannelKindId,
): Promise<Config | undefined> {
  if (taskOfWebhook(id) !== undefined) {
    const url = await secrets.get(id)
    return url === undefined ? undefined : ({ url } as Config)
  }
  const text = await secrets.get(channelSecretOf(id))
  const saved = text && (JSON.parse(text) as { kind: ChannelKindId; config: Config })
  return saved && saved.kind === kind ? saved.config : undefined
}

export async function requireConfig<Config>(
  context: HostContext,
  id: string,
  kind: ChannelKindId,
): Promise<Config> {
  const config = await readConfig<Config>(context, id, kind)
  if (config !== undefined) return config
  throw new InputError(
    taskOfWebhook(id) === undefined
      ? 'This computer has no address for the channel. Set it up again.'
      : 'The task has no webhook address. Edit the task and enter one.',
  )
}

export const saveConfig = (
  { secrets }: HostContext,
  id: string,
  kind: ChannelKindId,
  config: unknown,
): Promise<void> => secrets.set(channelSecretOf(id), JSON.stringify({ kind, config }))
