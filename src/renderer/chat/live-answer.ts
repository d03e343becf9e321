import type { LiveText } from '../background/live'

/** What the newest model call of one harness step, or of `main`, has streamed. */
export function latestIn(live: Record<string, LiveText>, scope: string): LiveText | undefined {
  return Object.entries(live).findLast(([stepKey]) => stepKey.startsWith(`${scope}/`))?.[1]
}
