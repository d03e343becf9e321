import {
  UnauthorizedError,
  type OAuthClientProvider,
} from '@modelcontextprotocol/sdk/client/auth.js'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js'
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js'
import { restoreNumbers } from '@core/util/json'
import type { Launch, Remote } from './launch'
import { startServer } from './start-server'
import { stdioTransport } from './stdio'

// A first start through npx or uvx includes a download.
const START_LIMIT_MS = 90_000

export interface Dialing {
  env: NodeJS.ProcessEnv
  log(text: string): void
  signal: AbortSignal
  authProvider?: OAuthClientProvider
  /** Called with each remote transport, which a sign-in needs in order to finish. */
  onRemote?(transport: StreamableHTTPClientTransport | SSEClientTransport): void
}

/** A client that has finished the handshake. After a failure nothing is left running. */
export async function connect(launch: Launch, dialing: Dialing): Promise<Client> {
  if (launch.transport === 'stdio') {
    return greet(
      stdioTransport(await startServer(launch, dialing.env), dialing.log),
      dialing.signal,
    )
  }
  try {
    return await greet(remoteTransport(launch, dialing), dialing.signal)
  } catch (error) {
    if (!isRefusedPost(error)) throw error
    return greet(remoteTransport({ ...launch, transport: 'sse' }, dialing), dialing.signal)
  }
}

function remoteTransport(
  { transport, url, headers }: Remote,
  { authProvider, onRemote }: Dialing,
): Transport {
  const Kind = transport === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport
  const made = new Kind(new URL(url), { authProvider, requestInit: { headers }, fetch: fetchExact })
  onRemote?.(made)
  return made
}

/** The SDK makes the body itself, so this is the only place to put long numbers back. */
const fetchExact = (url: string | URL, init?: RequestInit): Promise<Response> =>
  fetch(url, typeof init?.body === 'string' ? { ...init, body: restoreNumbers(init.body) } : init)

async function greet(transport: Transport, stop: AbortSignal): Promise<Client> {
  const client = new Client({ name: 'Zod', version: '1' })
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

/** How a server answers a session that it has forgotten, and how an SSE server answers any post. */
export const isRefusedPost = (error: unknown): boolean =>
  error instanceof StreamableHTTPError && [400, 404, 405].includes(error.code ?? 0)

export const isUnauthorized = (error: unknown): boolean =>
  error instanceof UnauthorizedError ||
  ((error instanceof StreamableHTTPError || error instanceof SseError) && error.code === 401)

export const isClosed = (error: unknown): boolean =>
  error instanceof McpError && error.code === ErrorCode.ConnectionClosed

/** False only where the server said no, or the request cannot have arrived. */
export function mayHaveRun(error: unknown): boolean {
  if (error instanceof McpError) return isClosed(error) || error.code === ErrorCode.RequestTimeout
  if (error instanceof StreamableHTTPError)
    return !(error.code && error.code >= 400 && error.code < 500)
  const code = error instanceof Error && (error.cause as NodeJS.ErrnoException | undefined)?.code
  return !isUnauthorized(error) && code !== 'ECONNREFUSED' && code !== 'ENOTFOUND'
}
