import { replaceSecrets, secretAddressIn, secretsNamedIn } from '@core/schema/secret'
import { InputError } from '@core/util/errors'
import { parseWebAddress } from '../base/web'
import type { NamedSecrets } from './named-secrets'

/** A request as a model or a task writes it, with `{{secret.NAME}}` in place of each secret. */
export interface WebRequest {
  method: string
  url: string
  headers: Record<string, string>
  body?: string
}

export type Filled = Omit<WebRequest, 'url'> & { url: URL }

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/
/** These describe the connection, and `host` could steer a secret to another site of one server. */
const RESERVED_HEADER =
  /^(host|content-length|transfer-encoding|connection|upgrade|expect|keep-alive)$/

/** Checks a request and fills in its secrets, each escaped for where it stands. */
export async function fillRequest(request: WebRequest, secrets?: NamedSecrets): Promise<Filled> {
  const { method, body } = request
  if (secretAddressIn(request.url))
    throw new InputError('Use fetch_url for a secret that is a whole address.')
  const target = parseWebAddress(request.url)
  const values = new Map<string, string>()
  for (const name of secretsNamedIn(JSON.stringify(request))) {
    if (!secrets) throw new InputError('Secrets are not filled in here. Use http_request.')
    values.set(name, await secrets.valueFor(name, target))
  }
  const fill = (text: string, escape = (value: string) => value): string =>
    replaceSecrets(text, (name) => escape(values.get(name) ?? ''))

  const headers: Filled['headers'] = {}
  if (body) headers['content-type'] = likelyType(body)
  const { username, password } = target
  if (username || password) {
    const pair = fill(decodeURIComponent(`${username}:${password}`))
    headers.authorization = `Basic ${Buffer.from(pair).toString('base64')}`
  }
  for (const [name, value] of Object.entries(request.headers))
    headers[name.toLowerCase()] = checkHeader(name, fill(value).trim())

  const type = headers['content-type'] ?? ''
  const inBody = /json/i.test(type) ? inJson : /urlencoded/i.test(type) ? inUrl : undefined
  const rest = fill(target.pathname + target.search, inUrl)
  return { method, url: new URL(target.origin + rest), headers, body: body && fill(body, inBody) }
}

function likelyType(body: string): string {
  if (/^\s*(\[|\{(?!\{))/.test(body)) return 'application/json'
  return /^[\w.[\]-]+=\S*$/.test(body) ? 'application/x-www-form-urlencoded' : 'text/plain'
}

const inJson = (value: string): string => JSON.stringify(value).slice(1, -1)
// Telegram's tokens have a colon, and stand in the path.
const inUrl = (value: string): string => encodeURIComponent(value).replaceAll('%3A', ':')

/** The error never repeats the value, which may hold a secret. */
function checkHeader(name: string, value: string): string {
  if (!HEADER_NAME.test(name)) throw new InputError(`"${name}" is not a valid header name.`)
  if (RESERVED_HEADER.test(name.toLowerCase()))
    throw new InputError(`Zod sets the header ${name} itself. Leave it out.`)
  if (/[^\t -~\xa0-\xff]/.test(value))
    throw new InputError(`The header ${name} must be one line of Latin-1 text.`)
  return value
}
