// The webhook listener. A sender hears 202 only when its event is on disk.
import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createAdaptorServer } from '@hono/node-server'
import type { HookAddress } from '@core/api/events'
import type { Task } from '@core/schema'
import type { Store } from '@core/store/port'
import { read } from '@core/store/transact'
import { whyNoEvents } from '@core/tasks/triggers/events'
import { whyFiltered } from '@core/tasks/webhook-filter'
import { SECOND_MS, type Clock } from '@core/util/clock'
import { InputError, messageOf } from '@core/util/errors'
import { MAX_WEBHOOK_BYTES } from '@core/util/limits'
import { createSqliteStore } from '../sqlite/store'
import { recordDeclined, type Admission, type Offer } from './inbox'
import { untilAborted, type Listener } from './listener'
import { setAddress } from './listener-state'
import { authenticate, readPayload } from './webhook-request'
import { hookSecretName, urlOf, WEBHOOKS } from './webhook-settings'

const PATH = /^\/hooks\/([^/]+)\/?$/
const REQUEST_TIMEOUT_MS = 30 * SECOND_MS
const MAX_DRAINED_BYTES = 25 * MAX_WEBHOOK_BYTES
const NO_SUCH_HOOK = 'No task has this webhook address.'

export interface HookContext extends Pick<Listener, 'context' | 'readFile'> {
  clock: Clock
  offer(offer: Offer): Admission
}

class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message)
  }
}

export async function handleHook(hooks: HookContext, request: Request): Promise<Response> {
  const { context, clock } = hooks
  const [, taskId = ''] = PATH.exec(new URL(request.url).pathname) ?? []
  try {
    return Response.json(await receive(hooks, taskId, request), { status: 202 })
  } catch (error) {
    const { status, message, headers } =
      error instanceof Refusal ? error : new Refusal(503, messageOf(error), { 'retry-after': '30' })
    if (status === 503) context.log.warn(`A webhook was not accepted: ${message}`)
    if (status !== 404 && status !== 405) {
      const declined = { status: 'refused', summary: `Status ${status}`, reason: message } as const
      try {
        recordDeclined(context.db(), taskId, declined, clock.now())
      } catch {
        // On a full disk the sender must still hear that it should try again.
      }
    }
    // The cause may name a file of this computer.
    const told = status === 503 ? 'Zod cannot take this now. Try again later.' : message
    return Response.json({ error: { message: told } }, { status, headers })
  }
}

async function receive(
  { context, clock, offer, readFile }: HookContext,
  taskId: string,
  request: Request,
): Promise<object> {
  const { headers } = request
  const archive = createSqliteStore(context.db)
  const secretName = hookSecretName(taskId)
  const isKnown =
    context.secrets.has(secretName) ||
    (await read(archive, 'tasks', taskId))?.schedule.kind === 'webhook'
  if (!isKnown) throw new Refusal(404, NO_SUCH_HOOK)
  if (request.method !== 'POST') throw new Refusal(405, 'Send a POST.', { allow: 'POST' })
  const body = await readBody(request)
  const secret = await context.secrets.get(secretName)
  const sender = secret
    ? authenticate(headers, body, secret, clock.now())
    : { refusal: 'The task has no secret yet.' }
  if ('refusal' in sender) throw new Refusal(401, sender.refusal, { 'www-authenticate': 'Bearer' })

  // The archive lags behind an app's store, so it is not trusted to refuse.
  const task = await taskIn(archive, taskId, clock.now()).catch(() =>
    taskIn(context.store, taskId, clock.now()),
  )
  const payload = await readPayload(headers, body, readFile).catch((error: unknown) => {
    throw error instanceof InputError ? new Refusal(415, error.message) : error
  })
  const filters = task.schedule.kind === 'webhook' ? task.schedule : {}
  const reason = whyFiltered(filters, (name) => headers.get(name), payload.text)
  if (reason) {
    const declined = { status: 'filtered', summary: payload.summary, reason } as const
    recordDeclined(context.db(), taskId, declined, clock.now())
    return { status: 'filtered', reason }
  }

  const admission = offer({
    task,
    event: { source: 'webhook', at: clock.now(), ...sender, ...payload },
  })
  if (admission.status !== 'over-limit') return admission
  const seconds = String(Math.ceil(admission.retryMs / SECOND_MS))
  throw new Refusal(429, admission.reason, { 'retry-after': seconds })
}

async function taskIn(store: Store, id: string, now: number): Promise<Task> {
  const [task, progress] = await Promise.all([
    read(store, 'tasks', id),
    read(store, 'progress', id),
  ])
  if (task?.schedule.kind !== 'webhook') throw new Refusal(404, NO_SUCH_HOOK)
  const reason = whyNoEvents(task, progress, now)
  if (reason) throw new Refusal(409, reason)
  return task
}

/**
 * A body that is somewhat too large is read to its end and dropped. Otherwise its sender might never
 * see the answer, and a proxy would send its next request over a connection that is stuck.
 */
async function readBody({ headers, body }: Request): Promise<Buffer<ArrayBuffer>> {
  const tooLarge = `The body is over the limit of ${MAX_WEBHOOK_BYTES / 1e6} MB.`
  const declared = Number(headers.get('content-length'))
  const chunks: Uint8Array[] = []
  let bytes = 0
  // Not `for await`, whose early end would close the connection before the answer.
  for (const reader = body?.getReader(); reader;) {
    if (Math.max(declared, bytes) > MAX_DRAINED_BYTES)
      throw new Refusal(413, tooLarge, { connection: 'close' })
    const { value } = await reader.read().catch(() => {
      throw new Refusal(400, 'The connection ended before the body did.')
    })
    if (!value) break
    if ((bytes += value.length) <= MAX_WEBHOOK_BYTES) chunks.push(value)
  }
  if (bytes > MAX_WEBHOOK_BYTES) throw new Refusal(413, tooLarge)
  return Buffer.concat(chunks)
}

/** Listens on a port of its own. */
export async function listenForHooks(
  { context, signal, report }: Listener,
  at: HookAddress,
  handle: (request: Request) => Promise<Response>,
): Promise<void> {
  const server = createAdaptorServer({
    fetch: handle,
    overrideGlobalObjects: false,
    serverOptions: { requestTimeout: REQUEST_TIMEOUT_MS },
  }) as Server
  await once(server.listen(at.port, at.address), 'listening').catch(
    (error: NodeJS.ErrnoException) => {
      const cause = error.code === 'EADDRINUSE' ? 'another program is using it' : error.message
      throw new InputError(
        `Port ${at.port} cannot be used: ${cause}. Pick another under Settings → Background, or with \`zod daemon --port\`.`,
      )
    },
  )
  try {
    server.on('error', (error) => context.log.warn(`Webhooks: ${error.message}`))
    const url = urlOf({ ...at, port: (server.address() as AddressInfo).port })
    context.log.info(`Webhooks arrive at ${url}.`)
    await announce({ context, signal, report }, url)
  } finally {
    server.close()
    server.closeAllConnections()
  }
}

/** Tells commands and pages where webhooks arrive, for as long as they do. */
export async function announce(
  { context, signal, report }: Pick<Listener, 'context' | 'signal' | 'report'>,
  url: string,
): Promise<void> {
  setAddress(context.db(), WEBHOOKS, url)
  report(null)
  await untilAborted(signal)
  setAddress(context.db(), WEBHOOKS, null)
}
