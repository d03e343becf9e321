import { formatRelative } from '../util/format'
import type { Heartbeat } from './types'

/** The last ping's outcome, for Settings and `zod settings`. */
export function describeLastPing({ last }: Heartbeat, now: number): string {
  if (!last) return 'None yet'
  const when = formatRelative(Math.min(last.at, now), now)
  return last.error ? `Failed ${when}. ${last.error}` : `Answered ${when}`
}
