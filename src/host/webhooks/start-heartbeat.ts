import { messageOf } from '@core/util/errors'
import type { HostContext } from '../base/context'

/** Whoever knows the address can make a dead machine look alive. */
export const HEARTBEAT_SECRET = 'heartbeat'

const CHECK_MS = 1_000

/** Whether a runner is at work on this profile. */
export type IsTicking = () => Promise<boolean> | boolean

/** Pings the user's monitor while Zod is healthy. Returns a function that stops it. */
export function startHeartbeat(context: HostContext, isTicking: IsTicking): () => void {
  let pingIfDue: (() => Promise<void>) | undefined
  let busy = false
  let problem = ''

  async function check(): Promise<void> {
    if (busy || !context.secrets.has(HEARTBEAT_SECRET)) return
    busy = true
    try {
      // Loaded on first use, as most profiles have no heartbeat.
      pingIfDue ??= (await import('./heartbeat')).createPinger(context, isTicking)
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
