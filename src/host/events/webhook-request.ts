// Checks who sent a webhook, and reads its body.
import { createHash, createHmac, timingSafeEqual } from 'node:crypto'
import { fieldsOfBody } from '@core/harness/event-values'
import type { Attachment, NewEvent } from '@core/schema'
import { MINUTE_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { newId } from '@core/util/ids'
import { oneLine } from '@core/util/text'
import { decodeText, rawText } from '../readers/text'
import type { Listener } from './listener'

const TIMESTAMP_TOLERANCE_MS = 5 * MINUTE_MS
const KEY_HEADERS = ['idempotency-key', 'x-github-delivery', 'webhook-id']
/** These say what kind of event it is. Other headers may hold credentials, and are not kept. */
const KIND_HEADER = /^x-[\w-]*(event|event-key|event-type|topic)$/
const SUMMARY_FIELDS = ['type', 'event', 'action', 'title', 'subject', 'message', 'text']

const digest = (text: string): Buffer => createHash('sha256').update(text).digest()
const isSame = (a: string, b: string): boolean => timingSafeEqual(digest(a), digest(b))

/** Returns the event's key, or why the request is not believed. */
export function authenticate(
  headers: Headers,
  body: Uint8Array,
  secret: string,
  now: number,
): { key: string } | { refusal: string } {
  const header = (name: string): string => headers.get(name) ?? ''
  const [id, timestamp] = [header('webhook-id'), header('webhook-timestamp')]
  const signatures = header('webhook-signature')
  if (signatures) {
    const hmac = createHmac('sha256', Buffer.from(secret.replace(/^whsec_/, ''), 'base64'))
    const expected = `v1,${hmac.update(`${id}.${timestamp}.`).update(body).digest('base64')}`
    if (signatures.split(' ').some((signature) => isSame(signature, expected))) {
      // The id is signed, so no other header may make a captured request look new.
      return Math.abs(now - Number(timestamp) * 1_000) <= TIMESTAMP_TOLERANCE_MS
        ? { key: id || newId() }
        : { refusal: "Its timestamp is more than five minutes from this computer's clock." }
    }
  }
  const [token] = /(?<=^bearer +)\S+/i.exec(header('authorization')) ?? []
  const hub = header('x-hub-signature-256')
  const isBelieved =
    (token && isSame(token, secret)) ||
    (hub && isSame(hub, `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`))
  if (isBelieved) return { key: KEY_HEADERS.map(header).find(Boolean) ?? newId() }
  return {
    refusal:
      signatures || hub || token
        ? "Its signature or token does not match the task's secret."
        : 'It has no Bearer token, X-Hub-Signature-256 or webhook-signature.',
  }
}

/** A form becomes JSON, so that templates and filters meet one format. */
export async function readPayload(
  headers: Headers,
  body: Uint8Array<ArrayBuffer>,
  readFile: Listener['readFile'],
): Promise<Pick<NewEvent, 'summary' | 'text' | 'raw' | 'fields' | 'attachments'>> {
  const type = headers.get('content-type') ?? ''
  const attachments: Attachment[] = []
  const isMultipart = /^multipart\/form-data/i.test(type)
  let text: string
  if (isMultipart) {
    const form = await new Response(body, { headers }).formData().catch(() => {
      throw new InputError('The body is not the multipart form that its type names.')
    })
    const values: [string, string][] = []
    for (const [name, value] of form) {
      values.push([name, typeof value === 'string' ? value : value.name])
      if (typeof value !== 'string' && value.size > 0)
        attachments.push(await readFile(value.name, new Uint8Array(await value.arrayBuffer())))
    }
    text = jsonOfForm(values)
  } else {
    text = decodeText(body, 'The body', type)
    // `curl -d` calls any body a form, also JSON and plain words.
    if (/x-www-form-urlencoded/i.test(type) && /^[\w%+.[\]-]+=/.test(text))
      text = jsonOfForm([...new URLSearchParams(text)])
  }

  const fields = Object.fromEntries([...headers].filter(([name]) => KIND_HEADER.test(name)))
  const words = [...Object.values(fields), ...SUMMARY_FIELDS.map(fieldsOfBody(text))]
  const named = words.filter((word) => word && typeof word === 'string').join(' · ')
  const summary = oneLine(named || text, 120) || 'An empty body'
  return { summary, text, ...(!isMultipart && rawText(body, text)), fields, attachments }
}

function jsonOfForm(entries: [string, string][]): string {
  const [[name, value] = []] = entries
  // GitHub and Slack wrap their JSON in a form's one field.
  if (entries.length === 1 && name === 'payload' && value?.startsWith('{')) return value
  const values = new Map<string, string[]>()
  for (const [key, item] of entries) if (!values.get(key)?.push(item)) values.set(key, [item])
  return JSON.stringify(
    Object.fromEntries(
      [...values].map(([key, items]) => [key, items[1] === undefined ? items[0] : items]),
    ),
  )
}
