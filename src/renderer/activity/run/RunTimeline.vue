<script setup lang="ts">
import { formatDuration } from '@core/util/format'
import type { RunView } from '@core/runs/report'
import { computed } from 'vue'
import DrawerSection from '../../scheduler/DrawerSection.vue'
import { useLiveText } from '../../state/live-text'
import { useNow } from '../../state/now'
import { endOf, roundsOf } from './timeline'
import TimelineEntry from './TimelineEntry.vue'

const props = defineProps<{ view: RunView }>()
const now = useNow()
const live = useLiveText(() => props.view.run.id)

const rounds = computed(() => roundsOf(props.view, live.value))

const scale = computed(() => {
  const { startedAt, createdAt, finishedAt, status } = props.view.run
  const entries = rounds.value.flatMap((round) => round.entries)
  const starts = entries.map((entry) => entry.startedAt)
  const ends = entries.map(endOf)
  const to = Math.max(status === 'running' ? now.value : (finishedAt ?? 0), ...ends)
  return { from: Math.min(startedAt ?? createdAt, ...starts), to }
})
</script>

<template>
  <DrawerSection v-if="rounds.length > 0" title="Timeline">
    <template #aside>
      <span class="text-xs text-muted tabular-nums">{{
        formatDuration(scale.to - scale.from)
      }}</span>
    </template>
    <div v-for="round in rounds" :key="round.title">
      <p class="truncate text-xs font-medium">{{ round.title }}</p>
      <ol :aria-label="round.title">
        <TimelineEntry
          v-for="entry in round.entries"
          :key="entry.key"
          :entry="entry"
          :run-id="view.run.id"
          v-bind="scale"
        />
      </ol>
    </div>
  </DrawerSection>
</template>
