import { z } from 'zod'
import type { Access, Review } from '@core/api/types'
import type { Grant, ToolResult } from '@core/schema'
import { ANY_PUBLIC_REQUEST, ANY_PUBLIC_SITE, requestGrant, siteGrant } from '@core/schema/grant'
import { secretPlaceholder, secretsNamedIn } from '@core/schema/secret'
import { InputError } from '@core/util/errors'
import { stringifyExact } from '@core/util/json'
import type { Network } from '../base/context'
import { faultOf, parseWebAddress } from '../base/web'
import type { Download } from './download'
import type { NamedSecrets } from './named-secrets'
import { defineTool, type Tool } from './tool'
import { fillRequest, type WebRequest } from './web-request'

const METHODS = /^(?!CONNECT$|TRACE$|TRACK$)[A-Z-]{3,20}$/
/** Those that say what to request next, or why a request was refused. */
const SHOWN_HEADERS =
  /^(content-type|location|link|etag|allow|retry-after|www-authenticate)$|ratelimit|total|page|cursor/

/** Models write JSON as an object as often as in a string. */
const text = z.preprocess(
  (value) => (typeof value === 'string' ? value : stringifyExact(value)),
  z.string(),
)
const input = {
  method: z.string().optional(),
  url: z.string(),
  headers: z.record(z.string(), text).meta({ propertyNames: undefined }).optional(),
  body: text.optional(),
}

export const httpRequest = (secrets: NamedSecrets, network: Network): Tool =>
  defineTool({
    name: 'http_request',
    description: 'Call an HTTP API with any method. For a page, use fetch_url.',
    // So that nothing takes a call for a read until `review` has said so.
    effect: 'act',
    input,
    forwardsJson: true,
    brief() {
      const all = secrets
        .list()
        .filter(({ isAddress }) => !isAddress)
        .map((s) => `${secretPlaceholder(s.name)} for ${s.hosts.join(', ')}`)
      if (all.length === 0) return undefined
      return `In http_request, write a secret's placeholder where its value belongs, and Zod fills it in: ${all.join('; ')}.`
    },
    async review(given, access) {
      const request = requestOf(given)
      await fillRequest(request, secrets)
      return reviewRequest(request, access)
    },
    async run(given, access, signal) {
      const { download, ResponseError } = await import('./download')
      const { url, ...request } = requestOf(given)
      const grants = grantsFor({ url, ...request }, access)
      try {
        return await describe(await download(url, grants, signal, { ...request, secrets, network }))
      } catch (error) {
        if (!(error instanceof ResponseError)) throw error
        const fault = request.method === 'GET' ? faultOf(error) : undefined
        const answer = await describe(error.response)
        return { ...answer, status: 'error', fault, text: `Error: ${answer.text}` }
      }
    },
  })

function requestOf(given: Partial<WebRequest> & { url: string }): WebRequest {
  const { url, headers = {}, body } = given
  const method = given.method?.trim().toUpperCase() || 'GET'
  if (!METHODS.test(method))
    throw new InputError(`"${method}" is not a method. Use GET, POST, PUT, PATCH or DELETE.`)
  if (body && (method === 'GET' || method === 'HEAD'))
    throw new InputError(`A ${method} has no body. Give another method, or use the URL's query.`)
  return { method, url, headers, body: body || undefined }
}

/** The grants that count for this request. Those for fetching never cover an action. */
function grantsFor({ method, url }: WebRequest, { grants, approved }: Access): Grant[] {
  const anySite = grants.includes(ANY_PUBLIC_REQUEST) ? [ANY_PUBLIC_SITE] : []
  if (method === 'GET') return [...grants, ...anySite]
  if (approved) return [requestGrant(parseWebAddress(url).host)]
  return [...grants.filter((grant) => grant.split(':')[0] !== ANY_PUBLIC_SITE), ...anySite]
}

async function reviewRequest(request: WebRequest, access: Access): Promise<Review> {
  const { coversSecrets, reachOf } = await import('./download')
  const url = parseWebAddress(request.url)
  const grants = grantsFor(request, access)
  const effect = request.method === 'GET' ? 'fetch' : 'act'
  if (reachOf(url, grants) !== 'nowhere' && coversSecrets(request, grants)) return { effect }
  const names = secretsNamedIn(JSON.stringify(request))
  const using = names.length > 0 ? `, with your secret ${names.join(' and ')}` : ''
  const question =
    effect === 'fetch'
      ? { text: `Fetch ${request.url}${using}?`, grant: siteGrant(url.host) }
      : { text: `Send ${request.method} to ${request.url}${using}?`, grant: requestGrant(url.host) }
  return { effect, question }
}

/** A body that cannot be read is no error, because the status says whether an action took effect. */
async function describe({
  url,
  status,
  headers,
  contentType,
  bytes,
}: Download): Promise<Pick<ToolResult, 'text' | 'notes'>> {
  const { text: body, problem } = (await import('../readers/text')).decode({
    bytes,
    type: contentType,
  })
  const head = Object.entries(headers).flatMap(([name, value]) =>
    SHOWN_HEADERS.test(name) ? `${name}: ${value}` : [],
  )
  if (status >= 300 && headers.location) head.push('The redirect was not followed.')
  const isText = !body.includes('\0')
  const note =
    isText &&
    problem &&
    `The answer from ${url.host} ${problem}. Some characters are shown as \uFFFD.`
  if (note) head.push(`[${note}]`)
  const shown = isText ? body : `[${bytes.length} bytes that are not text.]`
  const text = [`HTTP ${status}`, ...head, '', shown].join('\n').trimEnd()
  return { text, ...(note && { notes: [note] }) }
}
