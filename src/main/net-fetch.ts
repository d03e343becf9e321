import { Readable } from 'node:stream'
import { net, session, type Session } from 'electron'
import { abortOnCancel } from './abort-on-cancel'

/** The host tells one failure from another by Node's codes. */
const NODE_CODES: [RegExp, string][] = [
  [/ERR_NAME_NOT_RESOLVED|ERR_NAME_RESOLUTION_FAILED/, 'ENOTFOUND'],
  [/ERR_INTERNET_DISCONNECTED|ERR_ADDRESS_UNREACHABLE/, 'ENETUNREACH'],
  [/ERR_CONNECTION_REFUSED/, 'ECONNREFUSED'],
  [/ERR_CONNECTION_(RESET|CLOSED)|ERR_EMPTY_RESPONSE|ERR_NETWORK_CHANGED/, 'ECONNRESET'],
  [/ERR_(CONNECTION_)?TIMED_OUT/, 'ETIMEDOUT'],
]
const STATUSES_WITHOUT_BODY = [204, 205, 304]

let outside: Session | undefined

function openSession(): Session {
  const opened = session.fromPartition('outside', { cache: false })
  // Electron throws where nobody can catch it when a header is not Latin-1.
  opened.webRequest.onHeadersReceived(({ responseHeaders = {} }, answer) => {
    const all = Object.entries(responseHeaders)
    const legal = all.filter(([, values]) => !/[\u0100-\uffff]/.test(values.join()))
    answer(legal.length < all.length ? { responseHeaders: Object.fromEntries(legal) } : {})
  })
  return opened
}

/** Honours the system's proxy and certificates, in a session that keeps nothing on disk. */
export const netFetch: typeof fetch = async (input, init) => {
  const url = input instanceof Request ? input.url : String(input)
  // Chromium's fetch would read a `file:` address too.
  if (!/^https?:/i.test(url)) throw new TypeError('Only http and https addresses can be reached.')

  // Cancelling the body alone would leave the connection open, and the model writing.
  const controller = new AbortController()
  const signal = AbortSignal.any([controller.signal, ...(init?.signal ? [init.signal] : [])])
  outside ??= openSession()
  const options = { ...init, signal, credentials: 'omit' } as const
  const response = await (
    init?.redirect === 'manual'
      ? fetchOneHop(outside, url, options)
      : outside.fetch(input instanceof Request ? input : url, options)
  ).catch(rethrowAsNodeWould)
  return abortOnCancel(response, controller)
}

export const isProxied = async ({ href }: URL): Promise<boolean> =>
  (await (outside ??= openSession()).resolveProxy(href)) !== 'DIRECT'

function rethrowAsNodeWould(error: unknown): never {
  const name = error instanceof Error && /net::(ERR_\w+)/.exec(error.message)?.[1]
  if (!name) throw error
  const code = NODE_CODES.find(([pattern]) => pattern.test(name))?.[1] ?? name
  throw new TypeError('fetch failed', { cause: Object.assign(new Error(name), { code }) })
}

/** Electron's fetch fails at a redirect that it may not follow. This returns the redirect. */
function fetchOneHop(
  session: Session,
  url: string,
  { method, headers, body, signal }: RequestInit & { signal: AbortSignal },
): Promise<Response> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted()
    const request = net.request({ url, method, session, redirect: 'manual', credentials: 'omit' })
    for (const [name, value] of new Headers(headers)) request.setHeader(name, value)
    let stream: Readable | undefined
    signal.addEventListener('abort', () => {
      reject(signal.reason)
      stream?.destroy(signal.reason)
      request.abort()
    })
    request.on('error', reject)
    request.on('redirect', (status, _method, location) => {
      resolve(new Response(null, { status, headers: { location } }))
      request.abort()
    })
    request.on('response', (incoming) => {
      const { statusCode: status } = incoming
      const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [
        name,
        `${value}`,
      ])
      stream = incoming as unknown as Readable
      const body = Readable.toWeb(stream) as ReadableStream
      // In a promise, as `Response` throws for a status that HTTP does not have.
      resolve(
        Promise.resolve().then(
          () =>
            new Response(STATUSES_WITHOUT_BODY.includes(status) ? null : body, { status, headers }),
        ),
      )
    })
    request.end(body ? String(body) : undefined)
  })
}
