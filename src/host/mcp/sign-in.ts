import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type Server as HttpServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { MCP_REDIRECT_URL } from '@core/api/types'
import { InputError, messageOf } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { parseWebAddress } from '../base/web'
import { connect, isUnauthorized } from './connect'
import { redactor, type Launch } from './launch'
import { oauthProvider, type Credentials } from './oauth'
import { signInSecret } from './registry'

export interface SignIn {
  serverId: string
  launch: Launch
  /** For a server that registers no clients by itself. */
  clientId?: string
  clientSecret?: string
  signal: AbortSignal
}

/** Sends the user to the server's sign-in page, and resolves once its tokens are saved. */
export async function signIn(context: HostContext, request: SignIn): Promise<void> {
  const { serverId, launch, clientId, clientSecret, signal } = request
  const redirect = new URL(MCP_REDIRECT_URL)
  // Only a client that was registered by hand is tied to one port.
  const listener = createServer().listen(clientId ? Number(redirect.port) : 0, redirect.hostname)
  try {
    await once(listener, 'listening')
    redirect.port = `${(listener.address() as AddressInfo).port}`
    const client = clientId
      ? { client_id: clientId, client_secret: clientSecret || undefined }
      : undefined
    const credentials: Credentials = { redirectUrl: redirect.href, client }
    const save = (): Promise<void> =>
      context.secrets.set(signInSecret(serverId), JSON.stringify(credentials))
    const state = randomUUID()
    let page: URL | undefined
    let transport: { finishAuth(answer: URLSearchParams): Promise<void> } | undefined
    const connected = await connect(launch, {
      env: context.env,
      fetch: context.fetch,
      log: () => undefined,
      signal,
      authProvider: {
        ...oauthProvider(credentials, save),
        state: () => state,
        redirectToAuthorization: (url) => void (page = url),
      },
      onRemote: (made) => (transport = made),
    }).catch((error) => {
      if (!isUnauthorized(error)) throw error
    })
    await connected?.close()
    if (!page || !transport) throw new InputError('This server did not ask for a sign-in.')
    const [answer] = await Promise.all([
      receiveCode(listener, state, signal),
      context.openExternal(parseWebAddress(page.href).href),
    ])
    await transport.finishAuth(answer)
  } catch (error) {
    const message = redactor(launch, clientSecret ? [clientSecret] : [])(messageOf(error))
    const unregistered = message.includes('dynamic client registration')
    throw new InputError(
      unregistered
        ? 'This server registers no clients. Enter a client ID from its settings.'
        : `Sign-in failed: ${message}`,
    )
  } finally {
    listener.close()
  }
}

function receiveCode(
  listener: HttpServer,
  state: string,
  signal: AbortSignal,
): Promise<URLSearchParams> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted()
    signal.addEventListener('abort', () => reject(new Error('It was not finished in the browser.')))
    listener.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.split('?')[1])
      const ours = query.get('state') === state
      response.writeHead(ours ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' })
      response.end(
        ours ? 'You can close this tab and go back to Zod.' : 'Zod did not ask for this.',
      )
      if (!ours) return
      if (query.get('code')) resolve(query)
      else
        reject(
          new Error(query.get('error_description') ?? query.get('error') ?? 'No code came back.'),
        )
    })
  })
}
