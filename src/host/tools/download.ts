import { lookup } from 'node:dns'
import { isIP, type LookupFunction } from 'node:net'
import ipaddr from 'ipaddr.js'
import { Agent, fetch, type Response } from 'undici'
import { InputError } from '@core/util/errors'
import { ANY_PUBLIC_SITE, siteGrant } from '@core/schema/grant'
import type { Grant } from '@core/schema'
import { NeedsGrant } from './tool'
import { parseWebAddress, StatusError, whyUnreachable } from '../base/web'

const MAX_BYTES = 5_000_000
const MAX_REDIRECTS = 10
const TIME_LIMIT_MS = 30_000

export interface Download {
  url: URL
  contentType: string
  bytes: Buffer
}

export const isPublicAddress = (address: string): boolean =>
  ipaddr.process(address).range() === 'unicast'

/** How far the grants let a request to `url` go. */
export function reachOf(url: URL, grants: Grant[]): 'any address' | 'public addresses' | 'nowhere' {
  if (grants.includes(siteGrant(url.host))) return 'any address'
  const twin = url.host.startsWith('www.') ? url.host.slice(4) : `www.${url.host}`
  if (!grants.includes(ANY_PUBLIC_SITE) && !grants.includes(siteGrant(twin))) return 'nowhere'
  // An address written out is connected to with no lookup.
  const address = url.hostname.replace(/^\[|\]$/g, '')
  return isIP(address) && !isPublicAddress(address) ? 'nowhere' : 'public addresses'
}

/** Gets a URL, checking the grants at every redirect. Throws `NeedsGrant` where they end. */
export async function download(
  address: string,
  grants: Grant[],
  stop: AbortSignal,
): Promise<Download> {
  const signal = AbortSignal.any([stop, AbortSignal.timeout(TIME_LIMIT_MS)])
  let url = parseWebAddress(address)
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const answer = await request(url, grants, signal)
    if (typeof answer !== 'string') return answer
    url = parseWebAddress(new URL(answer, url).href)
  }
  throw new InputError(`${url.host} redirected more than ${MAX_REDIRECTS} times.`)
}

/** One request, which gives the content or where it redirects to. */
async function request(url: URL, grants: Grant[], signal: AbortSignal): Promise<Download | string> {
  const reach = reachOf(url, grants)
  // Not even a lookup goes out, because a host name can carry data.
  if (reach === 'nowhere') throw new NeedsGrant(url)
  const dispatcher = new Agent(
    reach === 'any address' ? {} : { connect: { lookup: publicOnly(url) } },
  )
  try {
    const headers = { 'user-agent': 'Mozilla/5.0 (compatible; Zod)' }
    const response = await fetch(url, { dispatcher, headers, signal, redirect: 'manual' })
    const location = response.headers.get('location')
    if (location && response.status >= 300 && response.status < 400) return location
    if (!response.ok) throw new StatusError(url.host, response.status)
    const contentType = response.headers.get('content-type') ?? ''
    return { url, contentType, bytes: await readBounded(response, url) }
  } catch (error) {
    if (error instanceof InputError || error instanceof StatusError) throw error
    if (error instanceof Error && error.cause instanceof NeedsGrant) throw error.cause
    throw new Error(whyUnreachable(url.host, error), { cause: error })
  } finally {
    void dispatcher.destroy()
  }
}

/** The socket connects to the very addresses checked here, so a name cannot change in between. */
function publicOnly(url: URL): LookupFunction {
  return (hostname, options, callback) =>
    lookup(hostname, options, (error, found, family) => {
      if (error) return callback(error, found, family)
      const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address)
      callback(addresses.every(isPublicAddress) ? null : new NeedsGrant(url), found, family)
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
