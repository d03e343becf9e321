import { z } from 'zod'
import { parseBaseUrl } from '@core/llm/address'
import { Failure } from '@core/llm/failure'
import { ON_DEVICE_ID } from '@core/llm/on-device'
import { PROTOCOLS } from '@core/llm/protocols'
import { PROTOCOL_IDS } from '@core/schema'
import { MINUTE_MS } from '@core/util/clock'
import type { HostContext } from '../base/context'
import { environmentOf } from '../base/environment'
import { serve, type Router } from '../base/serve'
import { blankKeyInStream } from './blank-key'
import { fetchModels, findLocal } from './catalog'
import { describeModels } from './describe'
import { hasKey, saveKey } from './keys'
import { createUpstream } from './upstream'

const endpoint = z.object({
  id: z.string().min(1),
  baseUrl: z.string().transform(parseBaseUrl),
  preset: z.string(),
  protocol: z.enum(PROTOCOL_IDS).optional(),
  key: z.string().optional(),
})
const atEndpoint = z.object({ endpoint })
const ofModels = z.object({ endpoint, models: z.array(z.string()) })
const ofCall = z.object({ callId: z.string() })
const chat = z.object({ ...ofCall.shape, endpoint, request: z.looseObject({}) })

/** An abort can overtake its call on the way here, so it is remembered for a while. */
const EARLY_ABORT_MS = MINUTE_MS

export function serveProviders(router: Router, context: HostContext): void {
  const upstream = createUpstream(context)
  const waiting = new Map<string, AbortController>()
  context.onClose(() => waiting.forEach((call) => call.abort()))

  function controllerOf(callId: string): AbortController {
    const controller = waiting.get(callId) ?? new AbortController()
    waiting.set(callId, controller)
    return controller
  }

  async function relay(input: z.infer<typeof chat>, hangUp: AbortSignal): Promise<Response> {
    const controller = controllerOf(input.callId)
    const abort = (): void => controller.abort()
    hangUp.addEventListener('abort', abort)
    try {
      if (input.endpoint.id === ON_DEVICE_ID) {
        const { answerOnDevice } = await import('../on-device/chat')
        return await answerOnDevice(context, input.request, controller.signal)
      }
      const { baseUrl, protocol = 'chat' } = input.endpoint
      return await upstream({ ...input.endpoint, protocol }, async (client, key) => {
        const { body, headers } = await client
          .post(PROTOCOLS[protocol].url(baseUrl), {
            body: input.request,
            signal: controller.signal,
          })
          .asResponse()
        const type = headers.get('content-type') ?? ''
        // A provider's web page is never served from the app's own origin.
        if (type.includes('html')) {
          abort()
          throw new Failure({ cause: 'not-api', message: '' })
        }
        const served = /ndjson/.test(type)
          ? 'application/x-ndjson'
          : /json/.test(type)
            ? 'application/json'
            : 'text/event-stream'
        return new Response(body && blankKeyInStream(body, key), {
          headers: { 'content-type': served },
        })
      })
    } finally {
      hangUp.removeEventListener('abort', abort)
      waiting.delete(input.callId)
    }
  }

  router.post('/api/providers/chat', async ({ req }) =>
    relay(chat.parse(await req.json()), req.raw.signal),
  )
  serve(router, 'GET /api/providers/environment', null, () => environmentOf(context.env))
  serve(router, 'POST /api/providers/abort', ofCall, ({ callId }) => {
    controllerOf(callId).abort()
    setTimeout(() => waiting.delete(callId), EARLY_ABORT_MS).unref()
    return {}
  })
  serve(router, 'POST /api/providers/models', atEndpoint, ({ endpoint }) =>
    fetchModels(upstream, endpoint),
  )
  serve(router, 'POST /api/providers/describe', ofModels, ({ endpoint, models }) =>
    describeModels(upstream, endpoint, models),
  )
  serve(router, 'POST /api/providers/local', null, () => findLocal(upstream, context.env))
  serve(router, 'GET /api/providers/key/:id', z.object({ id: z.string() }), ({ id }) => ({
    saved: hasKey(context, id),
    storage: context.secrets.storage,
  }))
  serve(router, 'POST /api/providers/key', atEndpoint, async ({ endpoint }) => {
    await saveKey(context, endpoint)
    return {}
  })
}
