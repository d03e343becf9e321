// The daemon's routes, in the order of their checks: hooks need nothing, the app's files a name of
// ours, pairing one of our pages, and all the rest a paired device.
import { upgradeWebSocket, type HttpBindings } from '@hono/node-server'
import { Hono, type Context, type MiddlewareHandler } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { compress } from 'hono/compress'
import { deleteCookie, getCookie, setCookie } from 'hono/cookie'
import type { WebSocket } from 'ws'
import { z } from 'zod'
import { MODE_HEADER } from '@core/runner/thin-client'
import { InputError, messageOf } from '@core/util/errors'
import type { Host } from '@host/host'
import { COOKIE_SECONDS } from '../web/guard'
import { announceMode, pageFiles, pageHeaders } from '../web/pages'
import type { Site } from './address'
import type { Browsers } from './browsers'
import { keyOf, type Devices } from './devices'

type Env = { Bindings: HttpBindings }

interface Parts {
  host: Host
  site: Site
  /** The one that the daemon listens on. */
  port: number
  devices: Devices
  browsers: Browsers
  /** The app's page, marked as a thin client. */
  page: string
  handleHook?(request: Request): Promise<Response>
}

const Pair = z.object({ code: z.string(), name: z.string() })
const SOCKET_PATH = '/api/socket'

const refuse = (c: Context, status: 400 | 401 | 403 | 409 | 413, message: string): Response =>
  c.req.path.startsWith('/api/') ? c.json({ error: { message } }, status) : c.text(message, status)

export function createServerApp(parts: Parts): Hono<Env> {
  const { host, site, port, devices, browsers, page, handleHook } = parts
  const originsOf = (c: Context): string[] => site.originsOf(c.req.header('host') ?? '')

  // Cookies are shared between ports, and two profiles may be served at once. Over HTTPS the
  // `__Host-` prefix keeps a sibling domain from setting it.
  const cookie = `zod-device-${port}`
  const tokenOf = (c: Context): string => getCookie(c, cookie, 'host') ?? getCookie(c, cookie) ?? ''
  const deviceOf = (c: Context): string => keyOf(tokenOf(c))
  const isPaired = (c: Context): boolean => devices.pairingOf(deviceOf(c)) === 'paired'
  const prefixFor = (c: Context): 'host' | undefined =>
    c.req.header('origin')?.startsWith('https:') ? 'host' : undefined
  const keepToken = (c: Context, token: string): void =>
    setCookie(c, cookie, token, {
      ...{ httpOnly: true, sameSite: 'Strict', maxAge: COOKIE_SECONDS },
      prefix: prefixFor(c),
    })

  const elsewhere = `Zod answers only its own pages, at ${site.url}. Another address needs --public-url.`
  const ownName: MiddlewareHandler = async (c, next) =>
    originsOf(c).length > 0 ? next() : refuse(c, 403, elsewhere)

  const ownPage: MiddlewareHandler = async (c, next) => {
    const origin = c.req.header('origin')
    const isSocket = c.req.path === SOCKET_PATH
    // A GET has no Origin, and a socket no header of its own. Another site cannot add ours.
    const isOurs = origin === undefined ? c.req.method === 'GET' : originsOf(c).includes(origin)
    if (!isOurs || !['same-origin', undefined].includes(c.req.header('sec-fetch-site')))
      return refuse(c, 403, elsewhere)
    if (isSocket ? origin === undefined : c.req.header(MODE_HEADER) !== 'server')
      return refuse(c, 409, '`zod daemon` serves this address now. Reload the page.')
    return next()
  }

  const paired: MiddlewareHandler = async (c, next) =>
    isPaired(c) ? next() : refuse(c, 401, 'This device is not paired.')

  /** A revocation also ends an answer that is under way. */
  async function callHost(c: Context<Env>): Promise<Response> {
    const { outgoing } = c.env
    const end = (): void => void outgoing.destroy()
    outgoing.once('close', browsers.whileOpen(deviceOf(c), end))
    const response = await host.handle(c.req.raw)
    const checked = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, stream) => (isPaired(c) ? stream.enqueue(chunk) : end()),
    })
    return new Response(response.body?.pipeThrough(checked), response)
  }

  async function pair(c: Context): Promise<Response> {
    const given = Pair.safeParse(await c.req.json().catch(() => null))
    if (!given.success) return refuse(c, 400, 'Send a code and a name, as JSON.')
    // A paired browser that opens another link stays the device that it is.
    const wasPaired = isPaired(c)
    devices.redeem(given.data.code)
    if (!wasPaired) {
      keepToken(c, devices.add(given.data.name))
      host.context.log.info(`The device "${given.data.name}" was paired.`)
    }
    return c.json('paired')
  }

  function session(c: Context): Response {
    const pairing = devices.pairingOf(deviceOf(c))
    if (pairing === 'paired') keepToken(c, tokenOf(c))
    if (pairing === 'revoked') deleteCookie(c, cookie, { prefix: prefixFor(c) })
    return c.json(pairing)
  }

  const small = bodyLimit({ maxSize: 1_000, onError: (c) => refuse(c, 413, 'That is too long.') })
  const app = new Hono<Env>()
  if (handleHook) app.all('/hooks/*', (c) => handleHook(c.req.raw))
  return app
    .use(ownName)
    .get(
      SOCKET_PATH,
      ownPage,
      paired,
      upgradeWebSocket((c) => ({
        onOpen: (_event, { raw }) => browsers.connect(raw as WebSocket, deviceOf(c)),
      })),
    )
    .use(announceMode('server'), pageHeaders)
    .use('/api/*', ownPage)
    .post('/api/pair', small, pair)
    .post('/api/session', session)
    .all('/api/*', paired, callHost)
    .use(compress())
    .on('GET', ['/', '/index.html'], (c) => c.html(page))
    .use(pageFiles)
    .onError((error, c) => {
      if (error instanceof InputError) return refuse(c, 400, error.message)
      host.context.log.error(`${c.req.method} ${c.req.path} failed: ${messageOf(error)}`)
      return c.json({ error: { message: "That failed. The daemon's log says why." } }, 500)
    })
}
