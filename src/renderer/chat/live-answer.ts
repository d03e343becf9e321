import type { Step } from '@core/schema'
import type { LiveText } from '@core/runs/live'

type Live = Record<string, LiveText>

/** What the newest model call of one harness step, or of `main`, has streamed. */
export function latestIn(live: Live, scope: string): LiveText | undefined {
  return Object.entries(live).findLast(([stepKey]) => stepKey.startsWith(`${scope}/`))?.[1]
}

/** The answer so far, joined as the agent loop will join it. A resumed run has only its journal. */
export function saidIn(live: Live, scope: string, steps: Step[] = []): string {
  const texts = new Map(Object.entries(live).map(([key, { text }]) => [key, text]))
  for (const step of steps) if (step.type === 'model') texts.set(step.key, step.reply.text)
  return [...texts]
    .filter(([key, text]) => key.startsWith(`${scope}/`) && text.trim() !== '')
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, text]) => text)
    .join('\n\n')
}
