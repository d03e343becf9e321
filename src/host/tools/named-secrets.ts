import { join } from 'node:path'
import { z } from 'zod'
import { SECRET_NAME, secretPlaceholder, type NamedSecret } from '@core/schema/secret'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { jsonFile } from '../base/json-file'
import { LockedSecretError } from '../base/secrets'
import { createBlanker, type Blank } from './blank-secrets'

/** A shorter value could not be blanked without garbling everything else. */
const MIN_LENGTH = 4
const MAX_LENGTH = 8_000
const MIN_PART_LENGTH = 8
const MIN_TOKEN_LENGTH = 12
const PLAIN_HTTP = 'http://'

type Sealed = Pick<NamedSecret, 'hosts'> & { value: string }

export interface NamedSecrets {
  list(): NamedSecret[]
  /**
   * Always takes the value, so that whoever lacks it cannot send it to another host. An address
   * needs no hosts, and is tied to its own.
   */
  set(secret: NamedSecret, value: string): Promise<void>
  remove(name: string): Promise<void>
  /** Only for sealing it in an export. A request uses `valueFor`, which checks the host. */
  open(name: string): Promise<Sealed | undefined>
  /** The value for a request to `url`, or a refusal if the secret is not tied to that host. */
  valueFor(name: string, url: URL): Promise<string>
  /** The value as an address to fetch, or a refusal if it is none. */
  addressFor(name: string): Promise<URL>
  /** Blanks all of them, since a server can repeat what an earlier request gave it. */
  blanker(): Promise<Blank>
}

/** The secrets that requests name as `{{secret.NAME}}`. It keeps no state, so make one as needed. */
export function createNamedSecrets({
  home,
  secrets,
}: Pick<HostContext, 'home' | 'secrets'>): NamedSecrets {
  // Only for listing without the keyring. The hosts that count are sealed with the value.
  const index = jsonFile(
    join(home, 'secrets', 'names.json'),
    z.object({
      all: z
        .array(
          z.object({
            name: z.string(),
            hosts: z.array(z.string()),
            isAddress: z.boolean().optional(),
          }),
        )
        .default([]),
    }),
  )
  const list = (): NamedSecret[] => index.read().all
  const keyOf = (name: string): string => `named:${name}`
  const others = (name: string): NamedSecret[] => list().filter((each) => each.name !== name)

  async function open(name: string): Promise<Sealed | undefined> {
    const text = await secrets.get(keyOf(name))
    return text === undefined ? undefined : (JSON.parse(text) as Sealed)
  }

  function missing(name: string): InputError {
    const names = list().map((each) => each.name)
    const known = names.length > 0 ? `These exist: ${names.join(', ')}.` : 'None is saved.'
    return new InputError(`There is no secret named ${name}. ${known}`)
  }

  async function valueFor(name: string, url: URL): Promise<string> {
    const sealed = await open(name)
    if (!sealed) throw missing(name)
    const { hosts, value } = sealed
    if (hosts.includes(PLAIN_HTTP + url.host)) return value
    const placeholder = secretPlaceholder(name)
    if (!hosts.includes(url.host))
      throw new InputError(
        `${placeholder} may go only to ${hosts.join(', ')}, not to ${url.host}. Nothing was sent.`,
      )
    if (url.protocol === 'https:' || (await isNearby(url))) return value
    throw new InputError(
      `${placeholder} is not sent unencrypted. Use https://, or ask the user to tie it to ${PLAIN_HTTP}${url.host}.`,
    )
  }

  return {
    list,
    async set({ name, hosts: typed }, given) {
      if (!SECRET_NAME.test(name))
        throw new InputError(
          'A secret\'s name starts with a letter, and has up to 64 letters, digits, "_" and "-".',
          'name',
        )
      const hosts = [...new Set(typed.flatMap((text) => text.match(/[^\s,]+/g) ?? []).map(hostIn))]
      const address = addressIn(given.trim())
      if (hosts.length === 0 && address) hosts.push(hostIn(address.origin))
      if (hosts.length === 0)
        throw new InputError('Name a host that may get the secret (--host).', 'hosts')
      await secrets.set(keyOf(name), JSON.stringify({ value: checkValue(given), hosts }))
      const isAddress = (address && isOwnHost(address, hosts)) || undefined
      const all = [...others(name), { name, hosts, isAddress }].sort((a, b) =>
        a.name.localeCompare(b.name),
      )
      index.update((file) => (file.all = all))
    },
    async remove(name) {
      if (others(name).length === list().length) throw missing(name)
      await secrets.set(keyOf(name), null)
      index.update((file) => (file.all = others(name)))
    },
    open,
    valueFor,
    async addressFor(name) {
      const sealed = await open(name)
      if (!sealed) throw missing(name)
      const url = addressIn(sealed.value)
      if (!url || !isOwnHost(url, sealed.hosts))
        throw new InputError(
          `${secretPlaceholder(name)} is not an address. It belongs in a request of http_request.`,
        )
      await valueFor(name, url)
      return url
    },
    async blanker() {
      const opened = await Promise.all(list().map(({ name }) => open(name).catch(ignoreLocked)))
      return createBlanker(opened.flatMap((sealed) => (sealed ? privateParts(sealed) : [])))
    },
  }
}

/** This process cannot have sent a secret that it cannot read. */
function ignoreLocked(error: unknown): undefined {
  if (error instanceof LockedSecretError) return undefined
  throw error
}

/** `webcal:` is HTTPS by another name, or plain HTTP for a server on this computer. */
function addressIn(value: string): URL | undefined {
  const isHere = /^webcal:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?\//i.test(value)
  const address = value.replace(/^webcals?:/i, isHere ? 'http:' : 'https:')
  return /^https?:\/\//i.test(address) && URL.canParse(address) ? new URL(address) : undefined
}

const isOwnHost = ({ host }: URL, hosts: string[]): boolean =>
  hosts.includes(host) || hosts.includes(PLAIN_HTTP + host)

/** A server can repeat an address's path, or only the token in it. Ordinary words are no tokens. */
function privateParts({ value }: Sealed): string[] {
  const url = addressIn(value)
  if (!url) return [value]
  const rest = url.pathname + url.search
  const tokens = rest
    .split(/[/?&=.]/)
    .flatMap((part) => [part, ...part.split('-')])
    .filter((part) => part.length >= MIN_TOKEN_LENGTH && !/^[a-z_-]+$|@|%40/.test(part))
  const others = [rest, url.password].filter((part) => part.length >= MIN_PART_LENGTH)
  return [...new Set([value, ...others, ...tokens])]
}

/** People paste a whole address as often as a host. */
function hostIn(text: string): string {
  const address = text.includes('://') ? text : `https://${text}`
  const url = URL.canParse(address) ? new URL(address) : undefined
  if (!url || !/^https?:$/.test(url.protocol) || !/^[\w.:[\]-]+$/.test(url.host))
    throw new InputError(
      'Give each host in full and with no wildcard, such as api.example.com or localhost:8123.',
      'hosts',
    )
  return url.protocol === 'http:' ? PLAIN_HTTP + url.host : url.host
}

function checkValue(given: string): string {
  const value = given.trim()
  if (value.length < MIN_LENGTH || value.length > MAX_LENGTH)
    throw new InputError(`A secret has ${MIN_LENGTH} to ${MAX_LENGTH} characters.`, 'value')
  if (/[\p{Cc}\ufffd]/u.test(value))
    throw new InputError('A secret is one line of UTF-8 text.', 'value')
  return value
}

/** On this computer or its own network, where servers seldom have TLS. */
async function isNearby({ hostname }: URL): Promise<boolean> {
  const { default: ipaddr } = await import('ipaddr.js')
  const address = hostname.replace(/^\[|\]$/g, '')
  if (ipaddr.isValid(address)) return ipaddr.process(address).range() !== 'unicast'
  return /^[^.]+$|\.(localhost|local|internal|home\.arpa)$/.test(hostname)
}
