import { z } from 'zod'
import type { ChannelSetup, SendRequest, SendResult } from '@core/api/channels'
import { KIND_INFO } from '@core/delivery/channels/kinds'
import {
  CHANNEL_KINDS,
  ChannelMessageSchema,
  WEBHOOK_FORMATS,
  webhookIdOf,
  type ChannelMessage,
} from '@core/schema'
import { detailsOf, InputError, isBug, messageOf } from '@core/util/errors'
import { oneLine } from '@core/util/text'
import type { HostContext } from '../base/context'
import { LockedSecretError } from '../base/secrets'
import { serve, type Router } from '../base/serve'
import { approvesCommands, setCommandConsent } from './command-consent'
import { channelSecretOf, requireConfig, saveConfig, SendError } from './kind'
import { loadKind } from './kinds'

const kind = z.enum(CHANNEL_KINDS)
const OfChannel = z.object({ id: z.string().regex(/^[^:]+$/), kind })
const Setup = OfChannel.extend({ input: z.record(z.string(), z.string()) })
const Send = z.object({
  channelId: z.string(),
  kind,
  message: ChannelMessageSchema,
  part: z.int().min(0),
})
const Post = z.object({
  taskId: z.string(),
  format: z.enum(WEBHOOK_FORMATS),
  idempotencyKey: z.string(),
  run: z.object({
    id: z.string(),
    task: z.string(),
    status: z.string(),
    text: z.string(),
    finishedAt: z.string(),
  }),
})

export function serveChannels(router: Router, context: HostContext): void {
  async function save(
    { id, kind }: z.infer<typeof OfChannel>,
    { config, ...setup }: ChannelSetup & { config: unknown },
    fromPage: boolean,
  ): Promise<ChannelSetup> {
    await saveConfig(context, id, kind, config)
    const key = (await loadKind(kind)).buttonKey?.(config)
    await setCommandConsent(context, id, fromPage ? undefined : key)
    return setup
  }

  async function buttonKeyOf({ id, kind }: z.infer<typeof OfChannel>): Promise<string> {
    const key = (await loadKind(kind)).buttonKey?.(await requireConfig(context, id, kind))
    if (!key) throw new InputError(`A ${kind} channel has no buttons.`)
    return key
  }

  serve(router, 'POST /api/channels/set', Setup, async ({ id, kind, input }, { fromPage }) =>
    save({ id, kind }, await (await loadKind(kind)).setUp(input, { id, context }), fromPage),
  )
  serve(router, 'POST /api/channels/pair', OfChannel, async ({ id, kind }, { fromPage }) => {
    const setup = (await loadKind(kind)).pairAgain?.(await requireConfig(context, id, kind))
    if (!setup) throw new InputError(`A ${kind} channel needs no pairing.`)
    return save({ id, kind }, setup, fromPage)
  })
  serve(router, 'POST /api/channels/approves-commands', OfChannel, async (channel) =>
    approvesCommands(context, channel.id, await buttonKeyOf(channel)),
  )
  serve(router, 'POST /api/channels/allow-commands', OfChannel, async (channel, { fromPage }) => {
    // Read first, so that the answer cannot count for a channel that was replaced meanwhile.
    const key = await buttonKeyOf(channel)
    const question = `Let the channel "${oneLine(channel.id, 40)}" approve commands?`
    const detail = `Whoever can press its buttons in ${KIND_INFO[channel.kind].label} can then let a command run on this computer, also with your rights.`
    if (fromPage && !(await context.confirm(question, detail)))
      throw new InputError(
        'That was not confirmed. Zod asks in a system dialog, or in the terminal that runs it.',
      )
    await setCommandConsent(context, channel.id, key)
  })
  serve(router, 'POST /api/channels/remove', OfChannel, async ({ id, kind }) => {
    await (await loadKind(kind)).remove?.({ id, context })
    await setCommandConsent(context, id, undefined)
    await context.secrets.set(channelSecretOf(id), null)
  })
  serve(router, 'POST /api/channels/send', Send, (request) => send(context, request))

  // Sends every part at once, with no queue.
  serve(
    router,
    'POST /api/webhooks/post',
    Post,
    async ({ taskId, format, idempotencyKey, run }) => {
      const message: ChannelMessage = {
        ...{ key: idempotencyKey, title: run.task, text: run.text, format: 'plain', runId: run.id },
        kind: run.status === 'done' || run.status === 'silent' ? run.status : 'failed',
        createdAt: Date.parse(run.finishedAt),
        basic: true,
        status: run.status,
      }
      const request = { channelId: webhookIdOf(taskId), kind: format, message }
      for (let part = 0; ; part++) {
        const result = await send(context, { ...request, part })
        if ('error' in result) return result
        if (part + 1 >= result.parts) return {}
      }
    },
  )
}

async function send(context: HostContext, request: SendRequest): Promise<SendResult> {
  const { channelId: id, kind, message, part } = request
  try {
    const config = await requireConfig(context, id, kind)
    const parts = (await loadKind(kind)).partsOf(message, { id, config, context })
    const receipt = await parts[part]?.()
    return { parts: parts.length, ...(typeof receipt === 'string' && { receipt }) }
  } catch (error) {
    if (error instanceof SendError) return { error: error.message, ...error.details }
    if (isBug(error)) context.log.error(detailsOf(error))
    // A keyring can be unlocked, and the app can read what a `zod` command cannot.
    const isFinal = error instanceof InputError && !(error instanceof LockedSecretError)
    return { error: messageOf(error), retry: !isFinal && !isBug(error) }
  }
}
