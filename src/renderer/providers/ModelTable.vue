<script setup lang="ts">
import type { Target } from '@core/llm/choose'
import type { ModelInfo } from '@core/schema'
import { X } from '@lucide/vue'
import { useId } from 'vue'
import IconButton from '../ui/IconButton.vue'
import EffortPicker from './EffortPicker.vue'
import type { ModelRow } from './provider-form'

const props = defineProps<{ offered: ModelInfo[]; defaults: Target[] }>()
const emit = defineEmits<{ add: [id: string] }>()
const rows = defineModel<ModelRow[]>({ required: true })
const typed = defineModel<string>('typed', { required: true })
const listId = useId()

const COLUMNS = [
  { field: 'context', heading: 'Context', label: 'Context size' },
  { field: 'input', heading: 'Input $', label: 'Input price' },
  { field: 'output', heading: 'Output $', label: 'Output price' },
  { field: 'cached', heading: 'Cached $', label: 'Cached price' },
] as const

function placeholders({ id, input }: ModelRow): Partial<Record<keyof ModelRow, number>> {
  const { contextTokens, prices } = props.defaults.find(({ model }) => model === id) ?? {}
  return {
    context: contextTokens,
    input: prices?.inputPerMillion,
    output: prices?.outputPerMillion,
    // With an input price of the user's, the cached one follows that.
    cached: input === '' ? prices?.cachedPerMillion : undefined,
  }
}

function add(): void {
  emit('add', typed.value.trim())
  typed.value = ''
}

/** A name that is picked from the list needs no press of Add. */
function onChange(): void {
  if (props.offered.some(({ id }) => id === typed.value)) add()
}
</script>

<template>
  <div v-if="rows.length > 0" class="shrink-0 phone:overflow-x-auto">
    <table class="phone:min-w-xl w-full table-fixed">
      <thead class="section-title text-left">
        <tr>
          <th class="font-medium">Model</th>
          <th
            v-for="{ field, heading } in COLUMNS"
            :key="field"
            class="pl-2 font-medium"
            :class="field === 'context' ? 'w-22' : 'w-18'"
          >
            {{ heading }}
          </th>
          <th class="w-26 pl-2 font-medium">Effort</th>
          <td class="w-8" />
        </tr>
      </thead>
      <tbody>
        <tr v-for="row in rows" :key="row.id">
          <th scope="row" class="truncate text-left font-normal" :title="row.id">{{ row.id }}</th>
          <td v-for="{ field, label } in COLUMNS" :key="field" class="py-0.5 pl-2">
            <input
              v-model.trim="row[field]"
              class="input input-sm w-full px-2 tabular-nums"
              :aria-label="`${label} of ${row.id}`"
              :placeholder="placeholders(row)[field]?.toString()"
            />
          </td>
          <td class="pl-2">
            <EffortPicker
              v-model="row.effort"
              class="select-sm w-full"
              :aria-label="`Reasoning effort of ${row.id}`"
            />
          </td>
          <td class="text-right">
            <IconButton
              :icon="X"
              :label="`Remove ${row.id}`"
              @click="rows = rows.filter((other) => other !== row)"
            />
          </td>
        </tr>
      </tbody>
    </table>
  </div>
  <div class="flex gap-2">
    <input
      v-model="typed"
      class="input flex-1"
      aria-label="Model name"
      :placeholder="offered.length > 0 ? 'Pick or type a model' : 'Type a model’s name'"
      :list="listId"
      spellcheck="false"
      autocapitalize="off"
      autocorrect="off"
      @change="onChange"
      @keydown.enter.prevent="add"
    />
    <datalist :id="listId"><option v-for="{ id } in offered" :key="id" :value="id" /></datalist>
    <button type="button" class="btn" :disabled="!typed.trim()" @click="add">Add</button>
    <slot />
  </div>
</template>
