<script setup lang="ts">
import { FlaskConical } from '@lucide/vue'
import { computed } from 'vue'
import { formatUsage } from '@core/llm/usage'
import { effectiveAccess, exceptPermissions, type Permission } from '@core/policy/access'
import { allowInHost, changeTaskGrants } from '@core/policy/grants'
import { kindOf, type RunView } from '@core/runs/report'
import { plural } from '@core/util/format'
import AskArguments from '../../approvals/AskArguments.vue'
import AccessList from '../../scheduler/AccessList.vue'
import { useData } from '../../state/data'
import { useServices } from '../../state/services'
import StatusMark from '../../ui/StatusMark.vue'
import { useToasts } from '../../ui/toasts'

const props = defineProps<{ view: RunView }>()
const services = useServices()
const data = useData()
const { attempt } = useToasts()

const task = computed(() => data.taskById.get(props.view.run.taskId ?? ''))
const needed = computed(() =>
  (props.view.run.neededGrants ?? []).map((id): Permission => ({ id, source: 'grant' })),
)
const missing = computed(() => {
  const harness = data.harnesses.find(({ id }) => id === task.value?.harnessId)
  return exceptPermissions(needed.value, task.value ? effectiveAccess(task.value, harness) : [])
})

const simulated = computed(() =>
  props.view.report.toolCalls.filter((call) => call.status === 'simulated'),
)

const live = computed(() => props.view.report.toolCalls.filter(({ source }) => source === 'live'))

async function accept(): Promise<void> {
  if (!task.value) return
  const add = missing.value.map(({ id }) => id)
  await allowInHost(services.hostFetch, task.value, add)
  await changeTaskGrants(services, task.value.id, { add })
}
</script>

<template>
  <section :aria-label="kindOf(view.run)" class="frame divide-y bg-canvas *:px-3 *:py-2.5">
    <p class="flex flex-wrap items-center gap-x-2">
      <FlaskConical class="text-info" />
      <span class="flex-1 font-medium">Nothing was changed</span>
      <span class="text-xs text-muted tabular-nums">{{ formatUsage(view.run.usage) }}</span>
    </p>
    <div v-if="simulated.length > 0">
      <p class="section-title">It would have called</p>
      <div v-for="call in simulated" :key="call.stepKey" class="mt-1.5">
        <StatusMark status="simulated" :label="call.name" class="gap-2" />
        <AskArguments :values="call.arguments" class="mt-1" />
      </div>
    </div>
    <p v-else-if="['done', 'quiet'].includes(view.run.status)" class="text-muted">
      It would only have read and answered.
    </p>
    <div v-if="live.length > 0">
      <p class="section-title">Not recorded, so it was read live</p>
      <div v-for="call in live" :key="call.stepKey" class="mt-1.5">
        <StatusMark status="flagged" :label="call.name" class="gap-2" />
        <AskArguments :values="call.arguments" class="mt-1" />
      </div>
    </div>
    <div v-if="needed.length > 0 && task">
      <p class="section-title mb-0.5">To run without asking, it needs to</p>
      <AccessList :permissions="needed" />
      <button
        v-if="missing.length > 0"
        class="btn mt-1.5 btn-primary btn-sm"
        @click="attempt(accept)"
      >
        Accept {{ plural(missing.length, 'grant') }}
      </button>
      <StatusMark v-else status="done" label="Granted" class="mt-1.5" />
    </div>
  </section>
</template>
