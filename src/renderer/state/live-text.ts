import { computed, shallowReactive, toValue, type ComputedRef, type MaybeRefOrGetter } from 'vue'
import type { LiveEvent } from '@core/runs/context'
import { withDelta, type LiveText } from '@core/runs/live'
import { isOpen } from '@core/schema'
import { onChanges } from './feed'

const byRun = shallowReactive(new Map<string, Record<string, LiveText>>())

onChanges('runs', (changes) => {
  for (const { id, value } of changes) if (!value || !isOpen(value.status)) byRun.delete(id)
})

/** Collects for every run from the start, so that a session opened mid-answer shows all of it. */
export function addLiveText(events: LiveEvent[]): void {
  for (const event of events) {
    const steps = byRun.get(event.runId)
    byRun.set(event.runId, { ...steps, [event.stepKey]: withDelta(steps?.[event.stepKey], event) })
  }
}

export const forgetLiveText = (): void => byRun.clear()

/** What an open run's model calls have streamed, by step key, whichever runner has it. */
export function useLiveText(
  runId: MaybeRefOrGetter<string | null | undefined>,
): ComputedRef<Record<string, LiveText>> {
  return computed(() => byRun.get(toValue(runId) ?? '') ?? {})
}
