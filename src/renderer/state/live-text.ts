import { computed, shallowReactive, toValue, type ComputedRef, type MaybeRefOrGetter } from 'vue'
import { isOpen } from '@core/schema'
import { listenLive, withDelta, type LiveText } from '../background/live'
import { onChanges } from './feed'

const byRun = shallowReactive(new Map<string, Record<string, LiveText>>())

/** Collects for every run from the start, so that a session opened mid-answer shows all of it. */
export function collectLiveText(): void {
  listenLive((events) => {
    for (const event of events) {
      const steps = byRun.get(event.runId)
      byRun.set(event.runId, {
        ...steps,
        [event.stepKey]: withDelta(steps?.[event.stepKey], event),
      })
    }
  })
  onChanges('runs', (changes) => {
    for (const { id, value } of changes) if (!value || !isOpen(value.status)) byRun.delete(id)
  })
}

/** What an open run's model calls have streamed, by step key, whichever runner has it. */
export function useLiveText(
  runId: MaybeRefOrGetter<string | null | undefined>,
): ComputedRef<Record<string, LiveText>> {
  return computed(() => byRun.get(toValue(runId) ?? '') ?? {})
}
