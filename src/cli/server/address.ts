// Where the daemon serves the app, and under which names it answers.
import { isIP } from 'node:net'
import { networkInterfaces } from 'node:os'
import { InputError } from '@core/util/errors'
import ipaddr from 'ipaddr.js'

export interface AddressOptions {
  port?: number
  listen?: string
  publicUrl?: string
  privateNetwork?: boolean
}

/** The names of a server that is listening. */
export interface Site {
  /** The origin to give to a device. */
  url: string
  /** The origin for a browser on this machine. */
  localUrl: string
  /** The origins whose pages may send a request with this `Host`. None for a name that is not ours. */
  originsOf(host: string): string[]
}

export const LOOPBACK = '127.0.0.1'

const unbracketed = (hostname: string): string => hostname.replace(/^\[(.*)]$/, '$1')
const rangeOf = (address: string): string => ipaddr.process(address).range()
const isLoopback = (name: string): boolean =>
  name === 'localhost' || (isIP(name) !== 0 && rangeOf(name) === 'loopback')
const isPublic = (name: string): boolean => isIP(name) !== 0 && rangeOf(name) === 'unicast'

function parsePublicUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError(`--public-url: "${text}" is not an address such as https://zod.example.`)
  if (url.href !== `${url.origin}/`)
    throw new InputError(
      `--public-url: Zod needs a host name or a port of its own, with no path. Try ${url.origin}.`,
    )
  return url
}

/** Throws unless the app would be on loopback, behind HTTPS, or on a network called private. */
export function checkAddress({
  listen = LOOPBACK,
  publicUrl,
  privateNetwork,
}: AddressOptions): void {
  if (!isIP(listen))
    throw new InputError(`--listen: "${listen}" is not an IP address, such as 192.168.1.20.`)
  const url = publicUrl === undefined ? undefined : parsePublicUrl(publicUrl)
  const names = [listen, ...(url?.protocol === 'http:' ? [unbracketed(url.hostname)] : [])]
  const exposed = names.find((name) => !isLoopback(name))
  if (exposed === undefined || (url?.protocol === 'https:' && !privateNetwork)) return
  if (!privateNetwork)
    throw new InputError(
      `Zod would answer on ${exposed} without encryption. Put HTTPS in front and give its address ` +
        'with --public-url, or add --private-network if only people you trust can reach it.',
    )
  const reachable = names.find(isPublic)
  if (reachable)
    throw new InputError(
      `${reachable} is a public address, so --private-network does not apply. Put HTTPS in front.`,
    )
}

/** For a server that listens on every address, the one that a phone is likeliest to reach. */
function lanAddress(): string | undefined {
  return Object.values(networkInterfaces())
    .flat()
    .find((each) => each?.family === 'IPv4' && !each.internal && !isPublic(each.address))?.address
}

export function siteOf(options: AddressOptions, port: number): Site {
  const { listen = LOOPBACK, privateNetwork } = options
  const urlOf = (ip: string): string =>
    new URL(`http://${isIP(ip) === 6 ? `[${ip}]` : ip}:${port}`).origin
  const isEverywhere = rangeOf(listen) === 'unspecified'
  const proxy = options.publicUrl === undefined ? undefined : parsePublicUrl(options.publicUrl)
  const url = proxy?.origin ?? urlOf(isEverywhere ? (lanAddress() ?? LOOPBACK) : listen)

  function originsOf(given: string): string[] {
    if (!URL.canParse(`http://${given}`)) return []
    const direct = new URL(`http://${given}`)
    if (proxy && new URL(`${proxy.protocol}//${given}`).host === proxy.host) return [proxy.origin]
    // Any other name could be a stranger's, pointed at this machine. An IP address cannot.
    const name = unbracketed(direct.hostname)
    if (Number(direct.port || 80) !== port || !(isIP(name) || isLoopback(name))) return []
    const isSafe = isLoopback(name) || (privateNetwork && !isPublic(name))
    // Some proxies put the address that they forward to in `Host`.
    return [...(isSafe ? [direct.origin] : []), ...(proxy ? [proxy.origin] : [])]
  }

  const localUrl = isEverywhere ? urlOf(LOOPBACK) : isLoopback(listen) ? urlOf(listen) : url
  return { url, localUrl, originsOf }
}
