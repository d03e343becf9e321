import { useEventListener } from '@vueuse/core'
import { shallowRef, type Ref } from 'vue'
import { addUsage, formatUsage, NO_USAGE } from '@core/llm/usage'
import type { Run } from '@core/schema'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import { MINUTE_MS } from '@core/util/clock'
import { useServices } from '../state/services'
import { STATUSES, type Status } from '../ui/status'
import { statusOf } from './run-status'

const LEFT_AT_KEY = 'zod-left-at'
/** A glance at another window is not an absence. */
const AWAY_MS = 5 * MINUTE_MS
const MOST_COUNTED = 1_000
/** What needs the user comes first. */
const TOLD: Status[] = ['waiting', 'failed', 'flagged', 'done', 'quiet', 'skipped']

interface Summary {
  tallies: { status: Status; label: string }[]
  spent: string
}

function summaryOf(runs: Run[]): Summary | undefined {
  const more = runs.length === MOST_COUNTED ? '+' : ''
  const tallies = TOLD.flatMap((status) => {
    const some = runs.filter((run) => statusOf(run) === status)
    const count =
      status === 'skipped' || status === 'quiet'
        ? some.reduce((sum, run) => sum + run.count, 0)
        : some.length
    const label = `${count.toLocaleString('en')}${more} ${STATUSES[status].word.toLowerCase()}`
    return count > 0 ? [{ status, label }] : []
  })
  const spent = formatUsage(runs.reduce((total, run) => addUsage(total, run.usage), NO_USAGE))
  // Checks that found nothing are no reason to interrupt.
  if (tallies.every(({ status }) => status === 'quiet')) return undefined
  return { tallies, spent: spent && more ? `over ${spent}` : spent }
}

/** What the tasks did between the user leaving this page and coming back to it. */
export function useAwaySummary(): Ref<Summary | undefined> {
  const { store, clock } = useServices()
  const summary = shallowRef<Summary>()

  async function arrive(): Promise<void> {
    const from = Number(localStorage.getItem(LEFT_AT_KEY))
    localStorage.removeItem(LEFT_AT_KEY)
    if (!from || clock.now() - from < AWAY_MS) return
    const runs = queries.taskRuns({ from, reverse: true, limit: MOST_COUNTED })
    summary.value = summaryOf(await list(store, runs))
  }

  function leave(): void {
    // Closing a window that has long been in the background does not shorten the absence.
    if (!localStorage.getItem(LEFT_AT_KEY)) localStorage.setItem(LEFT_AT_KEY, String(clock.now()))
  }

  useEventListener(window, ['blur', 'pagehide'], leave)
  useEventListener(window, 'focus', arrive)
  void arrive()
  return summary
}
