<script setup lang="ts">
import { Inbox } from '@lucide/vue'
import { computed } from 'vue'
import { formatRelative } from '@core/util/format'
import type { Run } from '@core/schema'
import { useNavigation } from '../state/navigation'
import { useData } from '../state/data'
import { useNow } from '../state/now'
import EmptyState from '../ui/EmptyState.vue'
import PageFrame from '../ui/PageFrame.vue'
import ApprovalCard from './ApprovalCard.vue'

const data = useData()
const navigation = useNavigation()
const now = useNow()
const waiting = computed(() => data.openRuns.filter((run) => run.waiting))

function open({ id, trigger, sessionId }: Run): void {
  navigation.go(
    trigger === 'chat' && sessionId ? { page: 'chat', sessionId } : { drawer: 'run', runId: id },
  )
}
</script>

<template>
  <PageFrame
    title="Inbox"
    description="Runs that wait for you. One that gets no answer in a day is cancelled."
  >
    <EmptyState
      v-if="waiting.length === 0"
      :icon="Inbox"
      title="Nothing is waiting"
      description="When an agent wants to write a file, reach a new site or act through an MCP server, it asks here first."
    />
    <article v-for="run in waiting" :key="run.id" class="flex flex-col gap-2">
      <div class="flex items-center gap-3">
        <h2 class="min-w-0 truncate font-semibold">{{ run.title }}</h2>
        <span class="flex-1 text-xs whitespace-nowrap text-muted">{{
          formatRelative(run.startedAt ?? run.createdAt, now)
        }}</span>
        <button type="button" class="btn btn-ghost btn-sm" @click="open(run)">
          {{ run.trigger === 'chat' ? 'Open chat' : 'Open run' }}
        </button>
      </div>
      <ApprovalCard :run="run" />
    </article>
  </PageFrame>
</template>
