<script setup lang="ts">
import { Activity, CheckCheck } from '@lucide/vue'
import { ref } from 'vue'
import { markRunsRead } from '@core/actions/runs'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import { useLiveScan } from '../state/live-query'
import { useServices } from '../state/services'
import EmptyState from '../ui/EmptyState.vue'
import PageFrame from '../ui/PageFrame.vue'
import SegmentedControl from '../ui/SegmentedControl.vue'
import { useToasts } from '../ui/toasts'
import RunList from './RunList.vue'
import UpcomingWeek from './UpcomingWeek.vue'

const VIEWS = [
  { value: 'activity', label: 'Recent' },
  { value: 'unread', label: 'Unread' },
  { value: 'failed', label: 'Failed' },
  { value: 'upcoming', label: 'Upcoming' },
] as const

const NOTHING = { activity: 'No task has run yet', unread: 'All read', failed: 'No run has failed' }

const services = useServices()
const { attempt } = useToasts()
const view = ref<(typeof VIEWS)[number]['value']>('activity')
const unread = useLiveScan(() => queries.unreadRuns({ limit: 1 }))

/** In batches, because months of unread runs would not fit in one commit. */
async function markAllRead(): Promise<void> {
  const to = services.clock.now()
  for (;;) {
    const runs = await list(services.store, queries.unreadRuns({ to, limit: 200 }))
    if (runs.length === 0) return
    await markRunsRead(
      services,
      runs.map((run) => run.id),
    )
  }
}
</script>

<template>
  <PageFrame title="Activity" description="What your tasks did, and what they will do next.">
    <template #actions>
      <button v-if="unread.length > 0" class="btn btn-ghost" @click="attempt(markAllRead)">
        <CheckCheck />Mark all read
      </button>
    </template>
    <SegmentedControl v-model="view" label="Show" :options="VIEWS" class="self-start" />
    <UpcomingWeek v-if="view === 'upcoming'" class="-mx-2.5" />
    <RunList v-else :key="view" :filter="view" class="-mx-2.5">
      <EmptyState :icon="Activity" :title="NOTHING[view]" />
    </RunList>
  </PageFrame>
</template>
