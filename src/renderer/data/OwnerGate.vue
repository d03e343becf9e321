<script setup lang="ts">
import { computed, defineAsyncComponent, watch } from 'vue'
import { useWorld } from '../state/world'
import { useToasts } from '../ui/toasts'
import { useStanding } from './standing'

const OwnerScreen = defineAsyncComponent(() => import('./OwnerScreen.vue'))

const { archive } = useWorld()
const toasts = useToasts()
const standing = useStanding()
const barred = computed(() => !['open', 'unknown'].includes(standing.value.state))

watch(
  () => standing.value.untold && !barred.value,
  (untold) => {
    if (!untold) return
    toasts.show('Your tasks, sessions and runs were loaded from the archive.')
    void toasts.attempt(archive.markTold)
  },
  { immediate: true },
)

watch(
  () => !barred.value && standing.value.problem,
  (problem) => problem && toasts.fail(`The archive is not being kept up to date. ${problem}`),
  { immediate: true },
)
</script>

<template>
  <OwnerScreen v-if="barred" :standing />
</template>
