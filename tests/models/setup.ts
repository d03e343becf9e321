import { onTestFinished } from 'vitest'
import { createModels } from '@core/llm'
import { withFallback } from '@core/llm/fallback'
import { systemClock, type Clock } from '@core/util/clock'
import type { Delta, ModelError, ModelRequest, Turn } from '@core/llm/port'
import type { ModelReply, Provider } from '@core/schema'
import { transact } from '@core/store/transact'
import type { Cipher } from '@host/base/context'
import { openHost } from '@host/host'
import { tempFolder } from '../support/folder'
import { startProvider, type Script } from '../support/provider'
import { serveApi } from './api-server'

const WEATHER = { name: 'weather', description: 'Looks it up', parameters: {} }

export async function serve(script?: Script, pages?: Record<string, unknown>) {
  const server = await startProvider(script, pages)
  onTestFinished(server.close)
  return server
}

interface Options {
  env?: NodeJS.ProcessEnv
  home?: string
  cipher?: Cipher
  clock?: Clock
  fetch?: typeof fetch
}

/** A real host on a profile of its own, and the models as a runner gets them. */
export async function openModels(options: Options = {}) {
  const { env = {}, home = tempFolder(), cipher, clock = systemClock } = options
  const ignore = () => undefined
  const host = await openHost({
    holder: 'daemon',
    home,
    env,
    cipher,
    fetch: options.fetch,
    log: { info: ignore, warn: ignore, error: ignore },
    confirm: async () => false,
    openExternal: async () => undefined,
  })
  onTestFinished(() => host.close())
  const { store, fetch: hostFetch } = host
  const models = createModels({ store, hostFetch, clock })
  const deltas: Delta[] = []

  const call = (request: Partial<ModelRequest> = {}, signal = new AbortController().signal) =>
    withFallback(store, (fallback) =>
      models.call(
        requestOf({ ...request, ...(fallback && { model: fallback.model }) }),
        signal,
        (delta) => deltas.push(delta),
      ),
    )
  const failure = (request?: Partial<ModelRequest>) =>
    call(request).then(
      (reply) => Promise.reject(new Error(`The call answered: ${reply.text}`)),
      (error: ModelError) => error,
    )
  async function addProvider(given: Partial<Provider> & { baseUrl: string }) {
    const provider = { id: 'a', name: 'Acme', preset: 'custom', models: [{ id: 'm' }], ...given }
    await transact(store, (tx) => tx.put('providers', provider))
    return provider
  }
  return { store, hostFetch, models, deltas, call, failure, addProvider }
}

export const requestOf = (request: Partial<ModelRequest>): ModelRequest => ({
  model: null,
  turns: [{ role: 'user', text: 'Hello' }],
  tools: [WEATHER],
  forbidTools: false,
  ...request,
})

/** The same, with one saved provider that follows `script`. */
export async function withProvider(
  script: Script,
  given: Partial<Provider> = {},
  options?: Options,
) {
  const server = await serve(script)
  const world = await openModels(options)
  const provider = await world.addProvider({ baseUrl: server.baseUrl, ...given })
  return { ...world, provider, requests: server.requests, server }
}

/** The same, with one saved provider whose routes the test writes. */
export async function withApi(
  routes: Parameters<typeof serveApi>[0],
  given: Partial<Provider> = {},
) {
  const server = await serveApi(routes)
  // A provider's real address, whose requests go to the loopback server.
  const toServer: typeof fetch = (url, init) => {
    const { pathname, search } = new URL(String(url))
    return fetch(server.origin + pathname + search, init)
  }
  const world = await openModels({ fetch: toServer })
  const provider = await world.addProvider({ baseUrl: server.baseUrl, ...given })
  return { ...world, ...server, provider }
}

/** The conversation after a reply's calls have all given `result`. */
export const afterCalls = (reply: ModelReply, result = 'Rain'): Turn[] => [
  { role: 'system', text: 'Be brief.' },
  { role: 'user', text: 'Hello' },
  { role: 'assistant', text: reply.text, reply },
  ...reply.toolCalls.map(({ id }): Turn => ({ role: 'tool', callId: id, text: result })),
]

/** A run that made the reply's calls in each of many rounds. */
export const afterRounds = (reply: ModelReply, count: number): Turn[] => [
  ...afterCalls(reply),
  ...Array.from({ length: count - 1 }, () => afterCalls(reply).slice(2)).flat(),
]
