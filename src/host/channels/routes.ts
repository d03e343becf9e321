import { z } from 'zod'
import type { SendRequest, SendResult } from '@core/api/channels'
import {
  CHANNEL_KINDS,
  ChannelMessageSchema,
  taskOfWebhook,
  WEBHOOK_FORMATS,
  webhookIdOf,
  type ChannelMessage,
} from '@core/schema'
import { detailsOf, InputError, isBug, messageOf } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { LockedSecretError } from '../base/secrets'
import { serve, type Router } from '../base/serve'
import { channelSecretOf, readConfig, saveConfig, SendError } from './kind'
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
  serve(router, 'POST /api/channels/set', Setup, async ({ id, kind, input }) => {
    const { config, ...setup } = await (await loadKind(kind)).setUp(input, { id, context })
    await saveConfig(context, id, kind, config)
    return setup
  })
  serve(router, 'POST /api/channels/remove', OfChannel, async ({ id, kind }) => {
    await (await loadKind(kind)).remove?.({ id, context })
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
    const config = await readConfig(context, id, kind)
    if (config === undefined) throw new InputError(whyNoAddress(id))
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

const whyNoAddress = (id: string): string =>
  taskOfWebhook(id) === undefined
    ? 'This computer has no address for the channel. Set it up again.'
    : 'The task has no webhook address. Edit the task and enter one.'
