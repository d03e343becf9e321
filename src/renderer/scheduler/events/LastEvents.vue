<script setup lang="ts">
import { lastEvents, type EventLine } from '@core/actions/events'
import { formatDate, formatExact } from '@core/util/format'
import { usePolled } from '../../desktop/polled'
import { useNavigation } from '../../state/navigation'
import { useNow } from '../../state/now'
import { useServices } from '../../state/services'
import { STATUSES, type Status } from '../../ui/status'
import StatusMark from '../../ui/StatusMark.vue'

const { taskId, most } = defineProps<{ taskId: string; most: number }>()
const services = useServices()
const navigation = useNavigation()
const now = useNow()
const { value: view } = usePolled(() => lastEvents(services, taskId))

function markOf({ status }: EventLine): { status: Status; label: string } {
  if (status === 'filtered') return { status: 'quiet', label: 'Filtered out' }
  if (status === 'refused') return { status: 'rejected', label: 'Refused' }
  return { status, label: STATUSES[status].word }
}
</script>

<template>
  <p v-if="view?.events.length === 0" class="text-muted">None so far.</p>
  <div v-else-if="view">
    <p v-if="view.queued > 1" class="mb-1 text-xs text-muted tabular-nums">
      {{ view.queued.toLocaleString('en') }} are in the queue.
    </p>
    <ul aria-label="Last events" class="-mx-2.5">
      <li v-for="(event, place) in view.events.slice(0, most)" :key="event.runId ?? place">
        <component
          :is="event.runId ? 'button' : 'div'"
          :type="event.runId ? 'button' : undefined"
          class="flex w-full gap-2.5 rounded-box px-2.5 py-1.5 text-left"
          :class="{ 'hover:bg-hover': event.runId }"
          @click="event.runId && navigation.go({ drawer: 'run', runId: event.runId })"
        >
          <StatusMark :status="markOf(event).status" icon-only aria-hidden="true" class="h-5" />
          <span class="min-w-0 flex-1">
            <span class="flex items-baseline gap-3">
              <span class="min-w-0 flex-1 truncate">{{ event.summary }}</span>
              <time class="text-xs text-muted tabular-nums" :title="formatExact(event.at)">
                {{ formatDate(event.at, now) }}
              </time>
            </span>
            <span class="line-clamp-2 text-xs break-words text-muted">
              {{ [markOf(event).label, event.reason].filter(Boolean).join(' · ') }}
            </span>
          </span>
        </component>
      </li>
    </ul>
  </div>
</template>
