<script setup lang="ts">
import { ChevronDown, ChevronRight } from '@lucide/vue'
import { computed, ref, watch } from 'vue'
import { queries } from '@core/store/queries'
import { MINUTE_MS } from '@core/util/clock'
import { formatDate } from '@core/util/format'
import { useData } from '../state/data'
import { useLiveScan } from '../state/live-query'
import { useNavigation } from '../state/navigation'
import SessionRow from './SessionRow.vue'
import SideRow from './SideRow.vue'

const props = defineProps<{ taskId: string; name: string }>()
const data = useData()
const navigation = useNavigation()
const open = ref(false)
const limit = ref(8)

const recent = computed(() => data.sessions.filter(({ taskId }) => taskId === props.taskId))
const unread = computed(() => recent.value.filter((session) => session.unread).length)
const sessions = useLiveScan(() =>
  open.value ? queries.sessionsOfTask(props.taskId, { reverse: true, limit: limit.value }) : null,
)

/** Runs that share a minute are told apart by their seconds. */
function timeOf(at: number): string {
  const minutes = new Set(sessions.value.map(({ updatedAt }) => Math.floor(updatedAt / MINUTE_MS)))
  const seconds = `:${String(new Date(at).getSeconds()).padStart(2, '0')}`
  return formatDate(at, Date.now()) + (minutes.size < sessions.value.length ? seconds : '')
}

watch(
  () => recent.value.some(({ id, pinned }) => id === navigation.sessionId && !pinned),
  (holdsCurrent) => (open.value ||= holdsCurrent),
  { immediate: true },
)
</script>

<template>
  <SideRow
    :label="name"
    :icon="open ? ChevronDown : ChevronRight"
    :aria-expanded="open"
    @click="open = !open"
  >
    <span v-if="unread" class="text-xs font-medium text-primary tabular-nums">
      {{ unread }}<span class="sr-only"> unread</span>
    </span>
  </SideRow>
  <div v-if="open" role="group" :aria-label="name" class="ml-4 border-l pl-2">
    <SessionRow
      v-for="session in sessions"
      :key="session.id"
      :session="session"
      :label="session.title === name ? timeOf(session.updatedAt) : undefined"
    />
    <SideRow
      v-if="sessions.length >= limit"
      label="Older runs"
      class="text-muted"
      @click="limit += 30"
    />
  </div>
</template>
