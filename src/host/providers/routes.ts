import { Hono } from 'hono'
import { z } from 'zod'
import { parseBaseUrl } from '@core/llm/address'
import { Failure } from '@core/llm/failure'
import { ON_DEVICE_ID } from '@core/llm/on-device'
import { PROTOCOLS } from '@core/llm/protocols'
import { PROVIDER_FAILED } from '@core/llm/proxy'
import { PROTOCOL_IDS } from '@core/schema'
import { MINUTE_MS } from '@core/util/clock'
import type { HostContext } from '../base/context'
import { environmentOf } from '../base/environment'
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

/** Mounted at `/api`. */
export function providerRoutes(context: HostContext): Hono {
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

  return new Hono()
    .basePath('/providers')
    .get('/environment', (c) => c.json(environmentOf(context.env)))
    .post('/chat', async (c) =>
      relay(chat.parse(await c.req.json()), c.req.raw.signal).catch(passOn),
    )
    .post('/abort', async (c) => {
      const { callId } = ofCall.parse(await c.req.json())
      controllerOf(callId).abort()
      setTimeout(() => waiting.delete(callId), EARLY_ABORT_MS).unref()
      return c.json({})
    })
    .post('/models', async (c) =>
      fetchModels(upstream, atEndpoint.parse(await c.req.json()).endpoint).then(
        (models) => c.json(models),
        passOn,
      ),
    )
    .post('/describe', async (c) => {
      const { endpoint, models } = ofModels.parse(await c.req.json())
      return c.json(await describeModels(upstream, endpoint, models))
    })
    .post('/local', async (c) => c.json(await findLocal(upstream, context.env)))
    .get('/key/:id', (c) =>
      c.json({ saved: hasKey(context, c.req.param('id')), storage: context.secrets.storage }),
    )
    .post('/key', async (c) => {
      await saveKey(context, atEndpoint.parse(await c.req.json()).endpoint)
      return c.json({})
    })
}

function passOn(error: unknown): Response {
  if (!(error instanceof Failure)) throw error
  return Response.json({ error: error.facts }, { status: PROVIDER_FAILED })
}
