<script setup lang="ts">
import { History, Star, Undo2 } from '@lucide/vue'
import { computed, defineAsyncComponent, ref } from 'vue'
import { setExample } from '@core/actions/runs'
import { whyNoReplay } from '@core/runs/recording'
import type { RunView } from '@core/runs/report'
import { useNavigation } from '../state/navigation'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'

const ReplayDialog = defineAsyncComponent(() => import('./ReplayDialog.vue'))

const props = defineProps<{ view: RunView }>()
const services = useServices()
const navigation = useNavigation()
const { attempt } = useToasts()

const run = computed(() => props.view.run)
const isReplaying = ref(false)
</script>

<template>
  <div v-if="!whyNoReplay(run, view.steps)" class="flex flex-wrap gap-2">
    <button class="btn btn-sm" @click="isReplaying = true"><History />Replay</button>
    <button
      v-if="run.replay"
      class="btn btn-sm"
      @click="navigation.go({ drawer: 'run', runId: run.replay.of })"
    >
      <Undo2 />Open the original
    </button>
    <button
      v-if="run.taskId && !run.rehearsal"
      class="btn btn-sm"
      title="An example is never deleted, and every comparison replays it."
      @click="attempt(() => setExample(services, run.id, !run.example))"
    >
      <Star :class="{ 'fill-current text-warning': run.example }" />
      {{ run.example ? 'Stop keeping as an example' : 'Keep as an example' }}
    </button>
    <ReplayDialog v-if="isReplaying" :view @close="isReplaying = false" />
  </div>
</template>
