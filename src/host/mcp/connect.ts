import {
  Client,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  UnauthorizedError,
  type OAuthClientProvider,
  type Transport,
} from '@modelcontextprotocol/client'
import { restoreNumbers } from '@core/util/json'
import type { Launch, Remote } from './launch'
import { startServer } from './start-server'
import { stdioTransport } from './stdio'

// A first start through npx or uvx includes a download.
const START_LIMIT_MS = 90_000

type Negotiation = 'legacy' | 'auto'

export interface Dialing {
  env: NodeJS.ProcessEnv
  fetch?: typeof fetch
  log(text: string): void
  signal: AbortSignal
  authProvider?: OAuthClientProvider
  /** Called with each remote transport, which a sign-in needs in order to finish. */
  onRemote?(transport: StreamableHTTPClientTransport | SSEClientTransport): void
}

/** A client that has finished the handshake. After a failure nothing is left running. */
export async function connect(launch: Launch, dialing: Dialing): Promise<Client> {
  async function dial(to: Launch, mode: Negotiation): Promise<Client> {
    const transport =
      to.transport === 'stdio'
        ? stdioTransport(await startServer(to, dialing.env), dialing.log)
        : remoteTransport(to, dialing)
    return greet(transport, mode, dialing.signal)
  }
  // The old handshake goes first, because some old servers hang or exit at any other request.
  return dial(launch, 'legacy').catch((error: unknown) => {
    if (wantsNewerRevision(error)) return dial(launch, 'auto')
    if (launch.transport === 'stdio' || !isRefusedPost(error)) throw error
    return dial({ ...launch, transport: 'sse' }, 'legacy')
  })
}

function remoteTransport(
  { transport, url, headers }: Remote,
  { authProvider, onRemote, fetch = globalThis.fetch }: Dialing,
): Transport {
  // The SDK makes the body itself, so this is the only place to put long numbers back.
  const fetchExact = (to: string | URL, init?: RequestInit): Promise<Response> =>
    fetch(to, typeof init?.body === 'string' ? { ...init, body: restoreNumbers(init.body) } : init)
  const Kind = transport === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport
  const made = new Kind(new URL(url), { authProvider, requestInit: { headers }, fetch: fetchExact })
  onRemote?.(made)
  return made
}

async function greet(transport: Transport, mode: Negotiation, stop: AbortSignal): Promise<Client> {
  const client = new Client({ name: 'Zod', version: '1' }, { versionNegotiation: { mode } })
  let timer: NodeJS.Timeout | undefined
  try {
    // The SDK's timeout leaves out the wait for an event stream to open.
    await new Promise((resolve, reject) => {
      stop.throwIfAborted()
      stop.addEventListener('abort', () => reject(stop.reason))
      timer = setTimeout(
        () => reject(new Error(`It did not answer in ${START_LIMIT_MS / 1000} seconds.`)),
        START_LIMIT_MS,
      )
      client.connect(transport, { timeout: 2 * START_LIMIT_MS }).then(resolve, reject)
    })
    return client
  } catch (error) {
    await transport.close()
    throw error
  } finally {
    clearTimeout(timer)
  }
}

/** How a server that speaks only revision 2026-07-28 or later answers the old handshake. */
function wantsNewerRevision(error: unknown): boolean {
  const { UnsupportedProtocolVersion: code } = ProtocolErrorCode
  if (error instanceof SdkHttpError)
    return error.status === 400 && error.message.includes(`${code}`)
  return error instanceof ProtocolError && error.code === code
}

/** How a server answers a session that it has forgotten, and how an SSE server answers any post. */
export const isRefusedPost = (error: unknown): boolean =>
  error instanceof SdkHttpError && [400, 404, 405].includes(error.status)

export const isUnauthorized = (error: unknown): boolean =>
  error instanceof UnauthorizedError ||
  (error instanceof SdkHttpError && error.status === 401) ||
  (error instanceof SseError && error.code === 401)

export const isClosed = (error: unknown): boolean =>
  error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed

/** False only where the server said no, or the request cannot have arrived. */
export function mayHaveRun(error: unknown): boolean {
  if (error instanceof ProtocolError) return false
  if (error instanceof SdkHttpError) return error.status < 400 || error.status >= 500
  const code = error instanceof Error && (error.cause as NodeJS.ErrnoException | undefined)?.code
  return !isUnauthorized(error) && code !== 'ECONNREFUSED' && code !== 'ENOTFOUND'
}
