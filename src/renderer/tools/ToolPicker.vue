<script setup lang="ts">
import { computed, shallowRef } from 'vue'
import { OWN_TOOLS } from '@core/agent/tools'
import { useServices } from '../state/services'
import SegmentedControl from '../ui/SegmentedControl.vue'
import { useToasts } from '../ui/toasts'

const SCOPES = [
  { value: 'all', label: 'All tools' },
  { value: 'some', label: 'Only these' },
] as const

const chosen = defineModel<string[] | null>({ required: true })
const offered = shallowRef(new Map(OWN_TOOLS.map(({ name, description }) => [name, description])))
// A tool that has gone stays listed, so that it can be unticked.
const kept = chosen.value ?? []

void useToasts().attempt(async () => {
  const { tools } = await useServices().hostTools.list(null)
  offered.value = new Map([
    ...tools.map(({ label, description }) => [label, description] as const),
    ...offered.value,
  ])
})

const scope = computed({
  get: () => (chosen.value ? 'some' : 'all'),
  set: (value) => (chosen.value = value === 'all' ? null : [...kept]),
})

/** Labels by their server, built-in tools first. */
const groups = computed(() => {
  const byServer = new Map<string, string[]>([['', []]])
  for (const label of new Set([...offered.value.keys(), ...kept])) {
    const server = label.slice(0, label.indexOf('/') + 1)
    byServer.set(server, [...(byServer.get(server) ?? []), label])
  }
  return byServer
})
</script>

<template>
  <div class="flex min-w-0 flex-col gap-2">
    <SegmentedControl v-model="scope" label="Tools offered" :options="SCOPES" />
    <div v-if="chosen" class="frame flex max-h-64 flex-col gap-3 overflow-y-auto p-3">
      <fieldset v-for="[server, labels] in groups" :key="server" class="min-w-0">
        <legend class="section-title mb-1.5">{{ server.slice(0, -1) || 'Built in' }}</legend>
        <div class="grid grid-cols-2 gap-x-3 gap-y-1.5 touch:gap-y-3">
          <label
            v-for="label in labels"
            :key="label"
            class="flex items-center gap-2"
            :title="offered.get(label) ?? 'Not available now'"
          >
            <input v-model="chosen" type="checkbox" class="checkbox checkbox-xs" :value="label" />
            <span
              class="truncate font-mono text-xs"
              :class="{ 'text-muted': !offered.has(label) }"
              >{{ label.slice(server.length) }}</span
            >
          </label>
        </div>
      </fieldset>
    </div>
  </div>
</template>
