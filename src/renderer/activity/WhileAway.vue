<script setup lang="ts">
import { X } from '@lucide/vue'
import { useNavigation } from '../state/navigation'
import IconButton from '../ui/IconButton.vue'
import StatusMark from '../ui/StatusMark.vue'
import { useAwaySummary } from './away'

const navigation = useNavigation()
const summary = useAwaySummary()

function open(): void {
  summary.value = undefined
  navigation.go({ page: 'activity' })
}
</script>

<template>
  <section
    v-if="summary"
    aria-label="While you were away"
    class="flex shrink-0 animate-appear items-center gap-1 border-b bg-surface py-1.5 pr-2 pl-4 phone:flex-wrap phone:justify-between"
  >
    <p
      class="flex min-w-0 flex-1 flex-wrap items-center gap-x-4 gap-y-1 tabular-nums phone:basis-full phone:pt-1"
    >
      <span class="font-medium">While you were away</span>
      <StatusMark v-for="tally in summary.tallies" :key="tally.status" v-bind="tally" />
      <span class="text-muted">{{ summary.spent }}</span>
    </p>
    <button class="btn btn-ghost text-primary btn-sm phone:-ml-2.5" @click="open">
      See what happened
    </button>
    <IconButton :icon="X" label="Dismiss" @click="summary = undefined" />
  </section>
</template>
