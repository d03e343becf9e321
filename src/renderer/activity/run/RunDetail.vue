<script setup lang="ts">
import { Activity } from '@lucide/vue'
import { computed, watchEffect } from 'vue'
import { markRunsRead } from '@core/actions/runs'
import { isCommandOutput } from '@core/runs/report'
import { isOpen } from '@core/schema'
import type { Destination } from '@core/schema/destination'
import ApprovalCard from '../../approvals/ApprovalCard.vue'
import RunGraph from '../../harnesses/RunGraph.vue'
import RunReview from '../../review/RunReview.vue'
import DrawerHeader from '../../scheduler/DrawerHeader.vue'
import { useData } from '../../state/data'
import { useLiveRow } from '../../state/live-query'
import { useRunView } from '../../state/run-view'
import { useServices } from '../../state/services'
import ChangedFiles from '../../tools/ChangedFiles.vue'
import EmptyState from '../../ui/EmptyState.vue'
import { useToasts } from '../../ui/toasts'
import RehearsalSummary from './RehearsalSummary.vue'
import RunEvent from './RunEvent.vue'
import RunFacts from './RunFacts.vue'
import RunOutcome from './RunOutcome.vue'
import RunResult from './RunResult.vue'
import RunTimeline from './RunTimeline.vue'
import RunWatch from './RunWatch.vue'

const props = defineProps<{ runId: string }>()
const services = useServices()
const data = useData()
const { attempt } = useToasts()

const view = useRunView(() => props.runId)
const { loading } = useLiveRow('runs', () => props.runId)

const back = computed((): Destination => {
  const taskId = view.value?.run.taskId ?? ''
  return data.taskById.has(taskId) ? { drawer: 'task', taskId } : { drawer: 'tasks' }
})

watchEffect(() => {
  if (view.value?.run.unread) void attempt(() => markRunsRead(services, [props.runId]))
})
</script>

<template>
  <DrawerHeader :title="view?.run.title ?? 'Run'" :back="back" />
  <div v-if="view" class="relative flex flex-col gap-5 overflow-y-auto p-4">
    <RunOutcome :run="view.run" />
    <ApprovalCard v-if="view.run.waiting" :run="view.run" />
    <RehearsalSummary v-if="view.run.rehearsal && !isOpen(view.run.status)" :view="view" />
    <RunReview :view />
    <RunGraph :view />
    <RunFacts :view="view" />
    <RunEvent v-if="view.run.event" :run-id="runId" />
    <RunWatch v-if="view.run.plan?.watch" :view="view" />
    <ChangedFiles v-if="view.report.changedFiles" :report="view.report" class="shrink-0" />
    <RunTimeline :view="view" />
    <RunResult v-if="view.run.reply" :run="view.run" :is-output="isCommandOutput(view.report)" />
  </div>
  <EmptyState v-else-if="!loading" :icon="Activity" title="This run is no longer kept" />
</template>
