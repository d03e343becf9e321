<script setup lang="ts">
import { Star } from '@lucide/vue'
import { computed } from 'vue'
import { formatUsage } from '@core/llm/usage'
import { previewOf } from '@core/runs/finish'
import { kindOf } from '@core/runs/report'
import type { Run } from '@core/schema'
import { MINUTE_MS } from '@core/util/clock'
import { formatClock, formatDate, formatExact, plural } from '@core/util/format'
import { useNavigation } from '../state/navigation'
import { STATUSES } from '../ui/status'
import StatusMark from '../ui/StatusMark.vue'
import { statusOf } from './run-status'

/** `untitled` is for a list of one task's runs, where the name would only repeat. `dated` is for one with no headings for the days. */
const props = defineProps<{ run: Run; untitled?: boolean; dated?: boolean }>()
const navigation = useNavigation()

const status = computed(() => statusOf(props.run))
const isShown = computed(
  () => navigation.drawer?.drawer === 'run' && navigation.drawer.runId === props.run.id,
)
/** Runs that were made up or skipped after a break all have the time of the return. */
const lateFor = computed(() => {
  const { trigger, dueAt, createdAt } = props.run
  return trigger === 'schedule' && createdAt - dueAt > MINUTE_MS && formatDate(dueAt, Date.now())
})
const preview = computed(() => {
  const { waiting, status, retries } = props.run
  const reason = status === 'queued' && retries.at(-1)?.reason
  return waiting?.asks[0]?.text ?? (reason ? `Will try again. ${reason}` : previewOf(props.run))
})
</script>

<template>
  <button
    class="flex w-full gap-2.5 rounded-box px-2.5 py-2 text-left hover:bg-hover"
    :class="{ 'bg-hover': isShown }"
    @click="navigation.go({ drawer: 'run', runId: run.id })"
  >
    <StatusMark :status="status" icon-only class="h-5" />
    <span class="min-w-0 flex-1">
      <span class="flex items-center gap-2">
        <span class="truncate font-medium">{{
          untitled ? (run.event?.summary ?? STATUSES[status].word) : run.title
        }}</span>
        <span v-if="run.rehearsal" class="text-xs text-info">{{ kindOf(run) }}</span>
        <Star
          v-if="run.example"
          role="img"
          aria-label="Example"
          :aria-hidden="false"
          class="size-3 fill-current text-warning"
        />
        <span v-if="run.count > 1" class="shrink-0 text-xs text-muted">
          {{ plural(run.count, 'due time') }}
        </span>
        <span
          v-if="run.unread"
          role="img"
          aria-label="Unread"
          class="size-1.5 shrink-0 rounded-full bg-primary"
        />
        <span class="ml-auto shrink-0 text-xs text-muted tabular-nums phone:hidden">
          {{ formatUsage({ ...run.usage, cachedTokens: 0 }) }}
        </span>
        <time
          class="min-w-10 shrink-0 text-right text-xs text-muted phone:ml-auto"
          :title="formatExact(run.createdAt)"
        >
          {{ dated ? formatDate(run.createdAt, Date.now()) : formatClock(run.createdAt) }}
        </time>
      </span>
      <span
        v-if="preview || lateFor || !untitled"
        class="block truncate text-xs"
        :class="run.status === 'failed' ? 'text-error' : 'text-muted'"
      >
        <template v-if="lateFor">Due {{ lateFor }} · </template
        >{{ preview || STATUSES[status].word }}
      </span>
    </span>
  </button>
</template>
