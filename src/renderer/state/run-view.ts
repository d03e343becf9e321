import { computed, toValue, type ComputedRef, type MaybeRefOrGetter } from 'vue'
import { reportOf, type RunView } from '@core/runs/report'
import { queries } from '@core/store/queries'
import { useLiveRow, useLiveScan } from './live-query'

/** A run with its journal, kept up to date. */
export function useRunView(
  runId: MaybeRefOrGetter<string | null | undefined>,
): ComputedRef<RunView | undefined> {
  const run = useLiveRow('runs', runId)
  const steps = useLiveScan(() => {
    const id = toValue(runId)
    return id ? queries.stepsOf(id) : null
  })
  return computed(
    () =>
      run.value && { run: run.value, steps: steps.value, report: reportOf(run.value, steps.value) },
  )
}
