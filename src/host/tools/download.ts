import { lookup, promises as dns } from 'node:dns'
import { isIP, type LookupFunction } from 'node:net'
import ipaddr from 'ipaddr.js'
import { Agent, fetch } from 'undici'
import { InputError, messageOf } from '@core/util/errors'
import { ANY_PUBLIC_SITE, requestGrant, siteGrant } from '@core/schema/grant'
import {
  secretAddressIn,
  secretGrant,
  secretPlaceholder,
  secretsNamedIn,
} from '@core/schema/secret'
import type { Grant } from '@core/schema'
import type { Blank } from './blank-secrets'
import type { NamedSecrets } from './named-secrets'
import { fillRequest, type Filled, type WebRequest } from './web-request'
import { NeedsGrant, OutcomeUnknown } from './tool'
import type { Network } from '../base/context'
import { parseWebAddress, StatusError, whyUnreachable } from '../base/web'

const MAX_BYTES = 5_000_000
const MAX_REDIRECTS = 10
const TIME_LIMIT_MS = 30_000
/** Failures that come before any of a request is sent. */
const NOT_SENT =
  /ENOTFOUND|EAI_AGAIN|ECONNREFUSED|UNREACH|CONNECT_TIMEOUT|CERT|SSL|TLS|bad port|UNSAFE_PORT|PROXY_CONNECTION|TUNNEL/
/** No other header of the caller's follows a redirect to another origin. */
const HARMLESS_HEADER = /^(accept|accept-language|user-agent)$/

/** A response, with every named secret blanked in all its parts. */
export interface Download {
  url: URL
  status: number
  headers: Record<string, string>
  contentType: string
  bytes: Buffer
}

export interface DownloadOptions extends Partial<Omit<WebRequest, 'url'>> {
  /** Fills in `{{secret.NAME}}` in the address, the headers and the body. */
  secrets?: NamedSecrets
  network: Network
}

/** An error status, with what the server said about it. */
export class ResponseError extends StatusError {
  constructor(readonly response: Download) {
    super(response.url.host, response.status)
  }
}

export const isPublicAddress = (address: string): boolean =>
  ipaddr.process(address).range() === 'unicast'

const grantsHost = ({ host }: URL, grants: Grant[]): boolean =>
  grants.includes(siteGrant(host)) || grants.includes(requestGrant(host))

/** A secret comes with its host where that is granted by name, but not with "any public site". */
export const coversSecrets = (request: WebRequest, grants: Grant[]): boolean =>
  grantsHost(parseWebAddress(request.url), grants) ||
  secretsNamedIn(JSON.stringify(request)).every((name) => grants.includes(secretGrant(name)))

/** How far the grants let a request to `url` go. */
export function reachOf(url: URL, grants: Grant[]): 'any address' | 'public addresses' | 'nowhere' {
  if (grantsHost(url, grants)) return 'any address'
  const twin = url.host.startsWith('www.') ? url.host.slice(4) : `www.${url.host}`
  if (!grants.includes(ANY_PUBLIC_SITE) && !grants.includes(siteGrant(twin))) return 'nowhere'
  // An address written out is connected to with no lookup.
  const address = url.hostname.replace(/^\[|\]$/g, '')
  return isIP(address) && !isPublicAddress(address) ? 'nowhere' : 'public addresses'
}

/**
 * Makes a request, checking the grants at every redirect. Throws `NeedsGrant` where they end, and
 * `ResponseError` for an error status. Only a GET follows redirects.
 */
export function download(
  address: string,
  grants: Grant[],
  stop: AbortSignal,
  options: DownloadOptions,
): Promise<Download> {
  const name = secretAddressIn(address)
  const { secrets } = options
  return name && secrets
    ? downloadSecretAddress(name, grants, stop, { ...options, secrets })
    : follow(address, grants, stop, options)
}

/**
 * Its host may send it on to any public site, as calendar services do, since no model chose any of
 * the request. Only origins come out: the address that a redirect gives is as private as the first.
 */
async function downloadSecretAddress(
  name: string,
  grants: Grant[],
  stop: AbortSignal,
  { secrets, headers, network }: DownloadOptions & { secrets: NamedSecrets },
): Promise<Download> {
  const url = await secrets.addressFor(name)
  if (!grants.includes(secretGrant(name)) && !grantsHost(url, grants)) {
    const shown = { host: url.host, href: `${secretPlaceholder(name)} from ${url.host}` }
    throw new NeedsGrant(shown, secretGrant(name))
  }
  const reach = [...grants, siteGrant(url.host), ANY_PUBLIC_SITE]
  const hidden = (response: Download): Download => ({
    ...response,
    url: new URL(response.url.origin),
  })
  try {
    return hidden(await follow(url.href, reach, stop, { secrets, headers, network }, true))
  } catch (error) {
    if (error instanceof ResponseError) throw new ResponseError(hidden(error.response))
    if (error instanceof NeedsGrant) throw new NeedsGrant(new URL('/', error.url.href))
    throw error
  }
}

async function follow(
  address: string,
  grants: Grant[],
  stop: AbortSignal,
  { secrets, method = 'GET', headers = {}, body, network }: DownloadOptions,
  isSecretAddress = false,
): Promise<Download> {
  const signal = AbortSignal.any([stop, AbortSignal.timeout(TIME_LIMIT_MS)])
  const wanted = { method, url: address, headers, body }
  let request = await fillRequest(wanted, secrets)
  if (!coversSecrets(wanted, grants)) throw new NeedsGrant(parseWebAddress(address))
  const blank = (await secrets?.blanker()) ?? ((text: string) => text)

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send(request, grants, signal, blank, network)
    const { location } = response.headers
    if (response.status >= 400) throw new ResponseError(blanked(response, blank))
    if (method !== 'GET' || response.status < 300) return blanked(response, blank)
    if (!location) throw new ResponseError(blanked(response, blank))
    request = redirected(request, location, blank, isSecretAddress)
  }
  throw new InputError(`${request.url.host} redirected more than ${MAX_REDIRECTS} times.`)
}

function redirected(
  from: Filled,
  location: string,
  blank: Blank,
  isSecretAddress: boolean,
): Filled {
  const isReadable = URL.canParse(location, from.url.href)
  if (!isReadable) throw new InputError(`${from.url.host} redirected to an invalid address.`)
  const url = parseWebAddress(new URL(location, from.url).href)
  if (url.origin === from.url.origin) return { ...from, url }
  const mayCarrySecret = isSecretAddress && ['https:', from.url.protocol].includes(url.protocol)
  if (blank(location) !== location && !mayCarrySecret)
    throw new InputError(
      `${from.url.host} redirected to another host with a secret in the address, so Zod did not follow.`,
    )
  const kept = Object.entries(from.headers).filter(
    ([name, value]) => HARMLESS_HEADER.test(name) && blank(value) === value,
  )
  return { ...from, url, headers: Object.fromEntries(kept) }
}

/** A secret may include the slash with which the path starts. */
const blankedUrl = ({ origin, pathname, search }: URL, blank: Blank): URL =>
  new URL(origin + blank(pathname + search).replace(/^\/?/, '/'))

export function blanked(
  { url, status, headers, contentType, bytes }: Download,
  blank: Blank,
): Download {
  const entries = Object.entries(headers).map(([name, value]) => [name, blank(value)])
  return {
    url: blankedUrl(url, blank),
    status,
    headers: Object.fromEntries(entries),
    contentType: blank(contentType),
    // Latin-1 keeps every other byte as it is.
    bytes: Buffer.from(blank(bytes.toString('latin1')), 'latin1'),
  }
}

async function send(
  { url, method, headers, body }: Filled,
  grants: Grant[],
  signal: AbortSignal,
  blank: Blank,
  network: Network,
): Promise<Download> {
  const reach = reachOf(url, grants)
  const refusal = new NeedsGrant(blankedUrl(url, blank))
  // Not even a lookup goes out, because a host name can carry data.
  if (reach === 'nowhere') throw refusal
  const dispatcher = new Agent(
    reach === 'any address' ? {} : { connect: { lookup: publicOnly(refusal) } },
  )
  try {
    const init = {
      ...{ method, body, signal },
      headers: { 'user-agent': 'Mozilla/5.0 (compatible; Zod)', ...headers },
      redirect: 'manual',
    } as const
    const response =
      (await sendBySystem(network, url, init, reach === 'any address' ? undefined : refusal)) ??
      ((await fetch(url, { ...init, dispatcher })) as Response)
    const { status } = response
    const isRedirect = status >= 300 && status < 400
    const bytes = isRedirect
      ? Buffer.alloc(0)
      : await readBounded(response, url).catch((error: unknown) => {
          if (method === 'GET' && response.ok) throw error
          // The status must get through: it says whether an action took effect.
          return Buffer.from(`[The body could not be read: ${messageOf(error)}]`)
        })
    const contentType = response.headers.get('content-type') ?? ''
    return { url, status, headers: Object.fromEntries(response.headers), contentType, bytes }
  } catch (error) {
    if (error instanceof InputError) throw error
    if (error === refusal || (error instanceof Error && error.cause === refusal)) throw refusal
    const why = blank(whyUnreachable(url.host, error))
    if (method !== 'GET' && !NOT_SENT.test(why.replace(url.host, ''))) throw new OutcomeUnknown(why)
    throw new Error(why, { cause: error })
  } finally {
    void dispatcher.destroy()
  }
}

/**
 * For what needs the system's proxy or certificates; undefined for the rest. The name is checked
 * first, and with https a certificate then shows that it has not moved to a private host since.
 */
async function sendBySystem(
  network: Network,
  url: URL,
  init: RequestInit & { headers: Record<string, string> },
  refusal: NeedsGrant | undefined,
): Promise<Response | undefined> {
  if (!network.fetch || !network.isProxied) return undefined
  const isProxied = await network.isProxied(url)
  if (!isProxied && url.protocol !== 'https:') return undefined
  if (refusal) {
    const name = url.hostname.replace(/^\[|\]$/g, '')
    // A name that only the proxy knows may be a private one.
    const found = await dns.lookup(name, { all: true }).catch((error: unknown) => {
      throw isProxied && (error as NodeJS.ErrnoException).code === 'ENOTFOUND' ? refusal : error
    })
    if (!found.every(({ address }) => isPublicAddress(address))) throw refusal
  }
  // Chromium sends a request again if a connection that it had kept open breaks.
  return network.fetch(url.href, { ...init, headers: { ...init.headers, connection: 'close' } })
}

/** The socket connects to the very addresses checked here, so a name cannot change in between. */
function publicOnly(refusal: NeedsGrant): LookupFunction {
  return (hostname, options, callback) =>
    lookup(hostname, options, (error, found, family) => {
      if (error) return callback(error, found, family)
      const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address)
      callback(addresses.every(isPublicAddress) ? null : refusal, found, family)
    })
}

/** Counts the bytes after decompression. */
async function readBounded(response: Response, url: URL): Promise<Buffer> {
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length
    if (size > MAX_BYTES) throw new InputError(`${url.host} sent more than ${MAX_BYTES / 1e6} MB.`)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
