import type { OpenAI } from 'openai'
import { APIError } from 'openai/core/error'
import type { Endpoint } from '@core/api/types'
import { protocolOf } from '@core/llm/choose'
import { factsOf, Failure, type FailureFacts } from '@core/llm/failure'
import { PROTOCOLS } from '@core/llm/protocols'
import { messageOf } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { blankKey } from './blank-key'
import { keyFor } from './keys'
import { retryAfterOf } from '../base/web'

/** Node's error codes and Chromium's, since the desktop goes through Chromium's network stack. */
const CAUSES: [RegExp, FailureFacts['cause']][] = [
  [/redirect/i, 'redirect'],
  [/ECONNREFUSED|CONNECTION_REFUSED|bad port|UNSAFE_PORT/, 'refused'],
  [/CERT|SSL|TLS_|SELF_SIGNED|UNABLE_TO_VERIFY/, 'tls'],
  [/ECONNRESET|EPIPE|UND_ERR_(SOCKET|HEADERS)|CONNECTION_(RESET|CLOSED)|EMPTY_RESPONSE/, 'broken'],
]

export type Upstream = <T>(
  endpoint: Endpoint,
  work: (client: OpenAI, key?: string) => Promise<T>,
) => Promise<T>

/**
 * Lends `work` an HTTP client that holds the endpoint's key, and turns its errors into failures.
 * OpenAI's SDK is that client for every protocol: only the path and the headers differ.
 */
export function createUpstream(context: HostContext): Upstream {
  const clients = new Map<string, { client: OpenAI; setup: string }>()

  async function clientFor(endpoint: Endpoint, key?: string): Promise<OpenAI> {
    const { id, baseUrl } = endpoint
    const headers = PROTOCOLS[protocolOf(endpoint)].headers?.(key)
    const setup = JSON.stringify([baseUrl, key, headers])
    const kept = clients.get(id)
    if (kept?.setup === setup) return kept.client
    const { OpenAI } = await import('openai')
    const client = new OpenAI({
      baseURL: baseUrl,
      // The SDK insists on a key, so for a server that needs none the header is taken off again.
      apiKey: key ?? 'none',
      defaultHeaders: key && !headers ? {} : { authorization: null, ...headers },
      organization: null,
      project: null,
      maxRetries: 0,
      logLevel: 'off',
      fetch: context.fetch,
      // A redirect would carry the conversation to an address that the user never chose.
      fetchOptions: { redirect: 'error', credentials: 'omit' },
    })
    clients.set(id, { client, setup })
    return client
  }

  return async (endpoint, work) => {
    const key = await keyFor(context, endpoint)
    const client = await clientFor(endpoint, key)
    try {
      return await work(client, key)
    } catch (error) {
      const facts = factsFrom(error)
      const { message, codes = '' } = facts
      throw new Failure({ ...facts, message: blankKey(message, key), codes: blankKey(codes, key) })
    }
  }
}

function factsFrom(error: unknown): FailureFacts {
  if (error instanceof Failure) return error.facts
  if (error instanceof APIError && error.status) {
    const body: unknown = error.error ?? error.message.replace(/^\d+ (status code.*)?/, '')
    const facts = factsOf(body, error.status)
    return { ...facts, retryAfterMs: retryAfterOf(error.headers) ?? facts.retryAfterMs }
  }
  let root = error
  while (root instanceof Error && root.cause) root = root.cause
  if (root instanceof Error && root.name === 'TimeoutError')
    return { cause: 'offline', message: 'it timed out without an answer' }
  const { code } = root as NodeJS.ErrnoException
  // A DOMException has a number there, which tells a person nothing.
  const message = typeof code === 'string' ? code : messageOf(root)
  const cause = CAUSES.find(([pattern]) => pattern.test(message))?.[1] ?? 'offline'
  return { cause, message }
}
