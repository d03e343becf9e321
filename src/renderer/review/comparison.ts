import { until } from '@vueuse/core'
import { computed, onScopeDispose, ref, shallowRef, type Ref } from 'vue'
import {
  outcomeOf,
  sampleOf,
  summaryRows,
  totalsOf,
  type Outcome,
  type Sample,
  type Totals,
} from '@core/review/compare'
import {
  changesOfDraft,
  describeEstimate,
  estimateReplays,
  queueReplay,
  type ReplayChanges,
} from '@core/review/replay'
import { readRun, type RunView } from '@core/runs/report'
import { isOpen, type Task } from '@core/schema'
import type { TaskDraft } from '@core/tasks/draft'
import { messageOf } from '@core/util/errors'
import { useLiveRow } from '../state/live-query'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'

interface Comparison {
  state: Readonly<Ref<'loading' | 'ready' | 'running' | 'ended'>>
  /** The estimate, or why there is nothing to compare. */
  message: Readonly<Ref<string>>
  pairs: Readonly<Ref<{ old: Outcome; edited?: Outcome; isRunning: boolean }[]>>
  /** Of the pairs that have both sides. */
  summary: Readonly<Ref<string[][]>>
  start(): Promise<void>
  stop(): void
}

/** Replays go one at a time, so that they leave slots for the tasks that are due. */
export function useComparison(task: Task, draft: TaskDraft): Comparison {
  const services = useServices()
  const { store, scheduler } = services
  const { attempt } = useToasts()
  const state = ref<Comparison['state']['value']>('loading')
  const message = ref('Working out the cost…')
  const sample = shallowRef<Sample>({ originals: [], monthlyRuns: { old: 0, edited: 0 } })
  const replays = shallowRef<RunView[]>([])
  const isStopped = ref(false)
  const activeId = ref<string>()
  const active = useLiveRow('runs', activeId)
  let changes: ReplayChanges = {}

  async function load(): Promise<string> {
    changes = await changesOfDraft(store, task, draft)
    const found = await sampleOf(services, task, draft)
    const count = found.originals.length
    if (count === 0) return 'This task has no run that can be replayed yet.'
    const estimate = await estimateReplays(services, found.originals, changes)
    sample.value = found
    return describeEstimate(estimate, count)
  }
  void load()
    .catch(messageOf)
    .then((text) => {
      message.value = text
      state.value = 'ready'
    })

  async function replayRest(): Promise<void> {
    for (const original of sample.value.originals.slice(replays.value.length)) {
      const { id } = await queueReplay(services, original, changes)
      activeId.value = id
      const hasEnded = (): boolean => active.value?.id === id && !isOpen(active.value.status)
      await until(() => hasEnded() || isStopped.value).toBe(true)
      if (isStopped.value) return scheduler.stop(id)
      const view = await readRun(store, id)
      if (!view) return
      replays.value = [...replays.value, view]
    }
  }

  async function start(): Promise<void> {
    state.value = 'running'
    isStopped.value = false
    await attempt(replayRest)
    state.value = replays.value.length < sample.value.originals.length ? 'ready' : 'ended'
  }

  const stop = (): void => void (isStopped.value = true)
  onScopeDispose(stop)

  const pairs = computed(() =>
    sample.value.originals.map((original, index) => {
      const replay = replays.value[index]
      return {
        old: outcomeOf(original, draft.checks),
        edited: replay && outcomeOf(replay, draft.checks),
        isRunning: state.value === 'running' && index === replays.value.length,
      }
    }),
  )

  const summary = computed(() => {
    const { monthlyRuns } = sample.value
    const whole = pairs.value.flatMap(({ old, edited }) => (edited ? { old, edited } : []))
    const totals = (side: 'old' | 'edited'): Totals =>
      totalsOf(
        whole.map((pair) => pair[side]),
        monthlyRuns[side],
      )
    return whole.length > 0 ? summaryRows([totals('old'), totals('edited')], !!draft.checks) : []
  })

  return { state, message, pairs, summary, start, stop }
}
