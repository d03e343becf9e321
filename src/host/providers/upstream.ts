import type { OpenAI } from 'openai'
import { APIError } from 'openai/core/error'
import { messageOf } from '@core/errors'
import { factsOf, Failure, type FailureFacts } from '@core/models/failure'
import type { Endpoint } from '@core/models/proxy'
import type { HostContext } from '../context'
import { keyFor } from './keys'

/** Node's error codes and Chromium's, since the desktop goes through Chromium's network stack. */
const CAUSES: [RegExp, FailureFacts['cause']][] = [
  [/redirect/i, 'redirect'],
  [/ECONNREFUSED|CONNECTION_REFUSED|bad port|UNSAFE_PORT/, 'refused'],
  [/CERT|SSL|TLS_|SELF_SIGNED|UNABLE_TO_VERIFY/, 'tls'],
  [/ECONNRESET|EPIPE|UND_ERR_(SOCKET|HEADERS)|CONNECTION_(RESET|CLOSED)|EMPTY_RESPONSE/, 'broken'],
]

export type Upstream = <T>(endpoint: Endpoint, work: (client: OpenAI) => Promise<T>) => Promise<T>

/** Lends `work` an SDK client that holds the endpoint's key, and turns its errors into failures. */
export function createUpstream(context: HostContext): Upstream {
  const clients = new Map<string, { client: OpenAI; baseUrl: string; key?: string }>()

  async function clientFor({ id, baseUrl }: Endpoint, key?: string): Promise<OpenAI> {
    const kept = clients.get(id)
    if (kept?.baseUrl === baseUrl && kept.key === key) return kept.client
    const { OpenAI } = await import('openai')
    const client = new OpenAI({
      baseURL: baseUrl,
      // The SDK insists on a key, so for a server that needs none the header is taken off again.
      apiKey: key ?? 'none',
      defaultHeaders: key ? {} : { authorization: null },
      organization: null,
      project: null,
      maxRetries: 0,
      logLevel: 'off',
      fetch: context.fetch,
      // A redirect would carry the conversation to an address that the user never chose.
      fetchOptions: { redirect: 'error', credentials: 'omit' },
    })
    clients.set(id, { client, baseUrl, key })
    return client
  }

  return async (endpoint, work) => {
    const key = await keyFor(context, endpoint)
    const client = await clientFor(endpoint, key)
    try {
      return await work(client)
    } catch (error) {
      const facts = factsFrom(error)
      // Some servers quote the key that they reject. A very short one is a dummy, and a word.
      const message = key && key.length >= 8 ? facts.message.replaceAll(key, '…') : facts.message
      throw new Failure({ ...facts, message })
    }
  }
}

function factsFrom(error: unknown): FailureFacts {
  if (error instanceof Failure) return error.facts
  if (error instanceof APIError && error.status) {
    const body: unknown = error.error ?? error.message.replace(/^\d+ (status code.*)?/, '')
    return { ...factsOf(body, error.status), retryAfterMs: retryAfterOf(error.headers) }
  }
  let root = error
  while (root instanceof Error && root.cause) root = root.cause
  const message = (root as NodeJS.ErrnoException).code ?? messageOf(root)
  const cause = CAUSES.find(([pattern]) => pattern.test(message))?.[1] ?? 'offline'
  return { cause, message: String(message) }
}

function retryAfterOf(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? ''
  const delayMs =
    Number(headers?.get('retry-after-ms')) ||
    (Number.isNaN(Number(after)) ? Date.parse(after) - Date.now() : Number(after) * 1000)
  return delayMs > 0 ? delayMs : undefined
}
