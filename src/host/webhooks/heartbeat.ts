import { join } from 'node:path'
import { z } from 'zod'
import type { Heartbeat } from '@core/api/types'
import { healthProblem } from '@core/runner/health'
import { DAY_MS, MINUTE_MS, systemClock as clock } from '@core/util/clock'
import { InputError, messageOf } from '@core/util/errors'
import { MIN_INTERVAL_MS } from '@core/util/limits'
import type { HostContext } from '../base/context'
import { jsonFile, type JsonFile } from '../base/json-file'
import { serve, type Router } from '../base/serve'
import { parseWebAddress } from '../base/web'
import { callUrl } from './request'

/** Whoever knows the address can make a dead machine look alive. */
export const HEARTBEAT_SECRET = 'heartbeat'
const CHECK_MS = 1_000
const DEFAULT_EVERY_MS = 5 * MINUTE_MS
/** After a ping that failed or was held back, as just after waking. */
const RETRY_MS = 30_000

/** In a file, because a `zod` command and the daemon are separate processes. */
const State = z.object({
  host: z.string().default(''),
  everyMs: z.number().default(DEFAULT_EVERY_MS),
  /** A change gets a ping at once, which shows the user whether the address works. */
  changedAt: z.number().default(0),
  last: z.object({ at: z.number(), error: z.string().optional() }).optional(),
})
const Change = z.object({ url: z.string().nullable(), everyMs: z.number().optional() })

const stateFile = ({ home }: HostContext): JsonFile<z.infer<typeof State>> =>
  jsonFile(join(home, 'heartbeat.json'), State)

export function serveHeartbeat(router: Router, context: HostContext): void {
  const { secrets } = context
  const file = stateFile(context)

  function status(): Heartbeat | null {
    if (!secrets.has(HEARTBEAT_SECRET)) return null
    const { host, everyMs, last } = file.read()
    return { host, everyMs, last }
  }

  serve(router, 'GET /api/heartbeat', null, status)
  serve(router, 'POST /api/heartbeat', Change, (change) =>
    setHeartbeat(context, change).then(status),
  )
}

/** Null turns it off, and an empty address keeps the saved one. */
export async function setHeartbeat(
  context: HostContext,
  { url, everyMs }: z.infer<typeof Change>,
): Promise<void> {
  const { secrets } = context
  if (url === null) return secrets.set(HEARTBEAT_SECRET, null)
  if (everyMs !== undefined && (everyMs < MIN_INTERVAL_MS || everyMs > DAY_MS))
    throw new InputError("The heartbeat's interval must be from 1 second to 1 day.")
  const address = url.trim() ? parseWebAddress(url) : undefined
  if (!address && !secrets.has(HEARTBEAT_SECRET))
    throw new InputError('The heartbeat has no address yet.')
  if (address) await secrets.set(HEARTBEAT_SECRET, address.href)
  stateFile(context).update((state) => {
    state.everyMs = everyMs ?? state.everyMs
    state.changedAt = clock.now()
    if (address) Object.assign(state, { host: address.host, last: undefined })
  })
}

export async function readHeartbeat(
  context: HostContext,
): Promise<{ url: string; everyMs: number } | undefined> {
  const url = await context.secrets.get(HEARTBEAT_SECRET)
  return url ? { url, everyMs: stateFile(context).read().everyMs } : undefined
}

/** Returns a function to call often. It pings when that is due, and records the outcome. */
function createPinger(context: HostContext, isTicking: IsTicking): () => Promise<void> {
  const file = stateFile(context)
  let tried: { at: number; changedAt: number; error?: string } | undefined

  /** Returns what went wrong. */
  async function ping(): Promise<string | undefined> {
    const problem = (await isTicking())
      ? await healthProblem({ store: context.store, clock })
      : 'Nothing is running tasks.'
    if (problem) return `Not sent. ${problem}`
    const address = await context.secrets.get(HEARTBEAT_SECRET)
    return address && (await callUrl(context, new URL(address), { method: 'GET' })).error
  }

  return async () => {
    const { everyMs, changedAt } = file.read()
    const at = clock.now()
    const waitMs = tried?.error ? Math.min(everyMs, RETRY_MS) : everyMs
    if (tried?.changedAt === changedAt && at >= tried.at && at < tried.at + waitMs) return
    const error = await ping().catch(messageOf)
    if (error && error !== tried?.error) context.log.warn(`Heartbeat: ${error}`)
    tried = { at, changedAt, error }
    file.update((state) => {
      if (state.changedAt === changedAt) state.last = { at, error }
    })
  }
}

/** Whether a runner is at work on this profile. */
export type IsTicking = () => Promise<boolean> | boolean

/** Pings the user's monitor while Zod is healthy. Returns a function that stops it. */
export function startHeartbeat(context: HostContext, isTicking: IsTicking): () => void {
  const pingIfDue = createPinger(context, isTicking)
  let busy = false
  let problem = ''

  async function check(): Promise<void> {
    if (busy || !context.secrets.has(HEARTBEAT_SECRET)) return
    busy = true
    try {
      await pingIfDue()
    } catch (error) {
      if (problem !== messageOf(error)) context.log.error(`Heartbeat: ${messageOf(error)}`)
      problem = messageOf(error)
    } finally {
      busy = false
    }
  }

  const timer = setInterval(check, CHECK_MS)
  return () => clearInterval(timer)
}
