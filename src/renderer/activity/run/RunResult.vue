<script setup lang="ts">
import type { Run } from '@core/schema'
import { defineAsyncComponent, ref } from 'vue'
import ReplyView from '../../cards/ReplyView.vue'
import DrawerSection from '../../scheduler/DrawerSection.vue'
import { useLiveRow } from '../../state/live-query'
import CommandOutput from '../../ui/CommandOutput.vue'

const ResultDiff = defineAsyncComponent(() => import('./ResultDiff.vue'))

const props = defineProps<{ run: Run; isOutput: boolean }>()
const previous = useLiveRow('runs', () => props.run.previousRunId)
const isComparing = ref(false)
</script>

<template>
  <DrawerSection
    :title="isOutput ? 'Output' : run.status === 'failed' ? 'Its answer so far' : 'Result'"
  >
    <template v-if="previous?.reply" #aside>
      <label class="flex items-center gap-2 text-xs text-muted">
        Compare with the {{ run.replay ? 'original' : 'previous' }}
        <input v-model="isComparing" type="checkbox" class="toggle toggle-primary toggle-xs" />
      </label>
    </template>
    <ResultDiff v-if="isComparing && previous" :before="previous.reply" :after="run.reply" />
    <CommandOutput v-else-if="isOutput" :text="run.reply" />
    <ReplyView v-else :text="run.reply" />
  </DrawerSection>
</template>
