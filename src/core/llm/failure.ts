import type { Provider } from '../schema'
import { MINUTE_MS } from '../util/clock'
import { InputError, isBug, messageOf } from '../util/errors'
import type { JsonObject } from '../util/json'
import { isLocal } from './address'
import { ModelError, type FaultKind } from './port'
import { ENVIRONMENT_ID } from './presets'

export interface FailureFacts {
  /** `answer` is an error that the provider sent; the others are ways of getting no answer. */
  cause: 'answer' | 'host' | 'offline' | 'refused' | 'redirect' | 'tls' | 'broken' | 'not-api'
  message: string
  status?: number
  /** The provider's code, type and parameter, for matching. */
  codes?: string
  retryAfterMs?: number
}

/** What went wrong with a request, before it is put in words for the user. */
export class Failure extends Error {
  constructor(readonly facts: FailureFacts) {
    super(facts.message)
  }
}

const MAX_MESSAGE_LENGTH = 400
const LONGEST_WAIT_MS = 10 * MINUTE_MS
const NO_CREDIT = /insufficient_quota|insufficient.(balance|credit|funds)|credit balance/i
const BAD_KEY = /invalid.api.key|api.key.(not.valid|invalid)|(incorrect|valid) api key/i
const NO_MODEL =
  /model_not_found|not_found_error model:|(invalid|unknown|no such|not a valid).model|model.{0,80}not (found|exist)/i

export const WANTS_RESPONSES =
  /(use|only supported in|only available in).{0,20}(v1\/responses|responses api)/i

/** An error inside a stream has no status, so its type stands in for one. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  invalid_prompt: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  rate_limit_exceeded: 429,
}

/** Reads an error body, of which each provider has its own shape. */
export function factsOf(body: unknown, status?: number): FailureFacts {
  const first: unknown = Array.isArray(body) ? body[0] : body
  const fields = (typeof first === 'string' ? { message: first } : (first ?? {})) as JsonObject
  if (fields.error && !fields.message) return factsOf(fields.error, status)
  const said = fields.message ?? fields.detail ?? fields
  const upstream = (fields.metadata as JsonObject | undefined)?.raw
  const message = [said, upstream].flatMap((part) =>
    typeof part === 'string' ? part : (JSON.stringify(part) ?? []),
  )
  const stated = Number(fields.code) || Number(fields.status_code)
  return {
    cause: 'answer',
    message: message.join(': '),
    status:
      status ??
      (stated || (STATUS_OF_TYPE[String(fields.code)] ?? STATUS_OF_TYPE[String(fields.type)])),
    codes: [fields.code, fields.type, fields.param].filter(Boolean).join(' '),
    retryAfterMs: statedDelayMs(`${JSON.stringify(fields.details)} ${message.join(' ')}`),
  }
}

const UNIT_MS: Record<string, number> = { h: 60 * MINUTE_MS, m: MINUTE_MS, s: 1_000, ms: 1 }

/** Gemini gives the delay in a `RetryInfo` detail, and OpenAI and Groq in a sentence: `1m2.5s`. */
function statedDelayMs(text: string): number | undefined {
  const delay = /(?:"retryDelay":\s*"|(?:try again|retry) in )((?:[\d.]+(?:ms|[hms]))+)/i.exec(text)
  const parts = [...(delay?.[1] ?? '').matchAll(/([\d.]+)(ms|[hms])/g)]
  const ms = parts.reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0),
    0,
  )
  return Math.ceil(ms) || undefined
}

/** Says what happened and what to do next, and whether trying again can help. Rethrows a bug. */
export function explain(
  error: unknown,
  target: { provider: Pick<Provider, 'id' | 'name' | 'baseUrl'>; model: string },
  now: number,
): ModelError {
  if (isBug(error)) throw error
  if (error instanceof ModelError) return error
  if (error instanceof InputError) return providerError('fatal', error.message)
  const facts: FailureFacts =
    error instanceof Failure ? error.facts : { cause: 'broken', message: messageOf(error) }
  const { name, baseUrl } = target.provider
  const said = facts.message.slice(0, MAX_MESSAGE_LENGTH)

  switch (facts.cause) {
    case 'answer':
      return explainAnswer(facts, target, now)
    case 'host':
      return hostDown(said)
    case 'offline':
      return providerError(
        'offline',
        `Cannot reach ${baseUrl} (${said}). Check the network and the address.`,
      )
    case 'refused': {
      const advice = isLocal(baseUrl) ? 'Start the server, or check the address' : 'Check it'
      return providerError('refused', `The connection to ${baseUrl} was refused. ${advice}.`)
    }
    case 'redirect':
      return providerError(
        'fatal',
        `${baseUrl} redirects elsewhere. Enter the address that it leads to.`,
      )
    case 'tls':
      return providerError(
        'fatal',
        `No secure connection to ${baseUrl} (${said}). Check the address.`,
      )
    case 'not-api':
      return providerError(
        'busy',
        `${baseUrl} answered with a web page, not as a model. Check the address, which usually ends in /v1, and whether the network wants you to sign in.`,
      )
    case 'broken':
      return new ModelError('busy', `The answer from ${name} broke off (${said}). Try again.`)
  }
}

function explainAnswer(
  { status, message, codes = '', retryAfterMs }: FailureFacts,
  { provider: { id, name, baseUrl }, model }: Parameters<typeof explain>[1],
  now: number,
): ModelError {
  const words = `${codes} ${message}`
  const isPage = message.trimStart().startsWith('<')
  const said = message && !isPage ? ` It said: ${message.slice(0, MAX_MESSAGE_LENGTH)}` : ''
  const fatal = (advice: string): ModelError => providerError('fatal', advice + said)

  if (status === 402 || NO_CREDIT.test(words)) {
    return fatal(`The account at ${name} is out of credit or quota. Add some, or switch models.`)
  }
  if (status === 401 || BAD_KEY.test(words)) {
    const place = id === ENVIRONMENT_ID ? 'OPENAI_API_KEY' : "the provider's settings"
    return fatal(`${name} rejected the API key. Put a valid one in ${place}.`)
  }
  if (WANTS_RESPONSES.test(words)) {
    const place = id === ENVIRONMENT_ID ? 'ZOD_PROTOCOL' : "the provider's settings"
    return fatal(
      `${model} needs the Responses protocol. Choose it in ${place}, or pick another model.`,
    )
  }
  if (NO_MODEL.test(words)) return fatal(`${name} has no model "${model}". Pick another model.`)
  if (status === 403) return fatal(`${name} denied access. Check what the API key may use.`)
  if (status === 404 || status === 405) {
    return fatal(
      `Nothing was found at ${baseUrl}. Check the model, the protocol and the address, which usually ends in /v1.`,
    )
  }
  if (retryAfterMs && retryAfterMs > LONGEST_WAIT_MS) {
    const until = new Date(now + retryAfterMs).toLocaleString()
    return fatal(`${name} takes no more requests until ${until}. Wait, or set a fallback model.`)
  }
  if (status === undefined || status >= 500 || [408, 409, 429].includes(status)) {
    const what = status === 429 ? 'is limiting requests' : 'failed'
    const code = status ? ` (status ${status})` : ''
    return new ModelError('busy', `${name} ${what}${code}. Try again later.${said}`, {
      retryAfterMs,
    })
  }
  return fatal(`${name} refused the request (status ${status}). Try another model.`)
}

/** An error that the provider settings can fix. */
export const providerError = (kind: FaultKind, message: string): ModelError =>
  new ModelError(kind, message, { fix: 'providers' })

export const hostDown = (why: string): ModelError =>
  new ModelError('offline', `Zod's host cannot be reached (${why}). Start Zod again.`)
