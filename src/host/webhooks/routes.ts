import { z } from 'zod'
import type { HostTools } from '@core/api/tools'
import type { WebhookPost } from '@core/api/types'
import { WEBHOOK_FORMATS } from '@core/schema'
import { InputError, messageOf } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { serve, type Router } from '../base/serve'
import { parseWebAddress } from '../base/web'
import { serveHeartbeat } from './heartbeat'
import { payloadOf } from './payload'
import { callUrl } from './request'

const OfTask = z.object({ taskId: z.string() })
const Address = OfTask.extend({ url: z.string().nullable() })
const Post = OfTask.extend({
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

/** Whoever knows a webhook's address can post to it, so the address is a secret. */
const secretOf = (taskId: string): string => `webhook:${taskId}`

export function serveWebhooks(router: Router, context: HostContext): void {
  serveHeartbeat(router, context)
  serve(router, 'POST /api/webhooks/set', Address, async ({ taskId, url }) => {
    await context.secrets.set(
      secretOf(taskId),
      url === null ? null : parseWebAddress(url, 'webhook').href,
    )
    return null
  })
  serve(router, 'POST /api/webhooks/has', OfTask, ({ taskId }) =>
    context.secrets.has(secretOf(taskId)),
  )
  serve(router, 'POST /api/webhooks/post', Post, (post) =>
    send(context, post).catch((error) => ({ error: messageOf(error) })),
  )
}

async function send(context: HostContext, post: WebhookPost): ReturnType<HostTools['postWebhook']> {
  const address = await context.secrets.get(secretOf(post.taskId))
  if (!address)
    throw new InputError('The task has no webhook address. Edit the task and enter one.')
  const url = new URL(address)
  const { type, body, query = {} } = payloadOf(post)
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value)
  const headers = { 'content-type': type, 'idempotency-key': encodeURI(post.idempotencyKey) }
  return callUrl(context, url, { method: 'POST', headers, body })
}
