<script setup lang="ts">
import { isCommandOutput, type RunView } from '@core/runs/report'
import { X } from '@lucide/vue'
import RunOutcome from '../activity/run/RunOutcome.vue'
import RunResult from '../activity/run/RunResult.vue'
import ApprovalCard from '../approvals/ApprovalCard.vue'
import ChangedFiles from '../tools/ChangedFiles.vue'
import IconButton from '../ui/IconButton.vue'
import RunGraph from './RunGraph.vue'

/** `isOutdated`: the steps have been edited since. */
defineProps<{ view: RunView; isOutdated: boolean }>()
defineEmits<{ close: [] }>()
</script>

<template>
  <section aria-label="Test run" class="flex flex-col gap-3">
    <div class="-mb-1 flex items-center justify-between">
      <h2 class="section-title">Test run{{ isOutdated ? ', before your changes' : '' }}</h2>
      <IconButton :icon="X" label="Close the test run" @click="$emit('close')" />
    </div>
    <RunGraph :view />
    <RunOutcome :run="view.run" />
    <ApprovalCard :run="view.run" />
    <ChangedFiles v-if="view.report.changedFiles" :report="view.report" />
    <RunResult v-if="view.run.reply" :run="view.run" :is-output="isCommandOutput(view.report)" />
  </section>
</template>
