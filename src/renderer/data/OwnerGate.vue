<script setup lang="ts">
import { promiseTimeout } from '@vueuse/core'
import { computed, defineAsyncComponent, ref, watch } from 'vue'
import type { Archive } from '../background/archive'
import { useToasts } from '../ui/toasts'
import { useOwnership } from './ownership'

const OwnerScreen = defineAsyncComponent(() => import('./OwnerScreen.vue'))
const QUICK_LOAD_MS = 2_000

const { archive } = defineProps<{ archive: Archive }>()
const toasts = useToasts()
const ownership = useOwnership(archive)
const barred = computed(() => !['open', 'unknown'].includes(ownership.value.state))

// Saves wait for a load at the start anyway, and a screen that flashed up would swallow keys.
const starting = ref(true)
void Promise.race([archive.settled, promiseTimeout(QUICK_LOAD_MS)]).then(
  () => (starting.value = false),
)

watch(
  () => ownership.value.untold && !barred.value,
  (untold) => {
    if (!untold) return
    const backup = ownership.value.replaced
      ? ' What was here before, with any edits made offline, is a backup in Settings, Data.'
      : ''
    toasts.show(`Your tasks, sessions and runs were loaded from the archive.${backup}`)
    void toasts.attempt(archive.dismissLoadNotice)
  },
  { immediate: true },
)

watch(
  () => !barred.value && ownership.value.problem,
  (problem) => problem && toasts.fail(`The archive is not being kept up to date. ${problem}`),
  { immediate: true },
)
</script>

<template>
  <OwnerScreen v-if="barred && !starting" :archive :ownership />
</template>
