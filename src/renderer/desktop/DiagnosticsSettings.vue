<script setup lang="ts">
import { computed } from 'vue'
import { useServices } from '../state/services'
import CopyButton from '../ui/CopyButton.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import { useDiagnostics } from './diagnostics'

const { desktop } = useServices()
const facts = useDiagnostics()
const report = computed(() =>
  Object.entries(facts.value)
    .map((fact) => fact.join(': '))
    .join('\n'),
)
</script>

<template>
  <SettingGroup title="Right now" description="Look here first when a task did not run.">
    <template #actions>
      <button v-if="desktop" class="btn btn-sm" @click="desktop.showLog()">Show log file</button>
      <CopyButton :text="report" />
    </template>
    <dl class="divide-y">
      <div v-for="(fact, name) in facts" :key="name" class="flex gap-6 px-4 py-2.5">
        <dt class="w-28 shrink-0 text-muted">{{ name }}</dt>
        <dd class="min-w-0 wrap-anywhere tabular-nums">{{ fact }}</dd>
      </div>
    </dl>
  </SettingGroup>
</template>
