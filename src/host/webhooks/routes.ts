import { z } from 'zod'
import { webhookIdOf } from '@core/schema'
import type { HostContext } from '../base/context'
import { serve, type Router } from '../base/serve'
import { parseWebAddress } from '../base/web'
import { serveHeartbeat } from './heartbeat'

const OfTask = z.object({ taskId: z.string() })
const Address = OfTask.extend({ url: z.string().nullable() })

/** Whoever knows a webhook's address can post to it, so the address is a secret. */
export function serveWebhooks(router: Router, context: HostContext): void {
  serveHeartbeat(router, context)
  serve(router, 'POST /api/webhooks/set', Address, async ({ taskId, url }) => {
    await context.secrets.set(
      webhookIdOf(taskId),
      url === null ? null : parseWebAddress(url, 'webhook').href,
    )
    return null
  })
  serve(router, 'POST /api/webhooks/has', OfTask, ({ taskId }) =>
    context.secrets.has(webhookIdOf(taskId)),
  )
}
