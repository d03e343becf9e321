<script setup lang="ts">
import { parseObject } from '@core/util/json'
import { Plus, X } from '@lucide/vue'
import { computed, nextTick, ref, useTemplateRef, watch } from 'vue'
import IconButton from '../ui/IconButton.vue'
import SegmentedControl from '../ui/SegmentedControl.vue'
import {
  FIELD_TYPES,
  fieldsIn,
  isRepeated,
  typeNameOf,
  withFields,
  withType,
  type Field,
} from './output-fields'

type View = 'text' | 'fields' | 'schema'

defineProps<{ isAgent: boolean }>()
/** The JSON Schema as typed. Empty for a step that gives text. */
const json = defineModel<string>({ required: true })
const list = useTemplateRef('list')

const newField = (): Field => ({ name: '', schema: FIELD_TYPES.Text, isRequired: true })
const saved = computed(() => fieldsIn(parseObject(json.value)))
const fields = ref(saved.value ?? [newField()])
const view = ref<View>(!json.value ? 'text' : saved.value ? 'fields' : 'schema')
const views = computed(() => [
  { value: 'text' as const, label: 'Text' },
  ...(saved.value || !json.value ? [{ value: 'fields' as const, label: 'Fields' }] : []),
  { value: 'schema' as const, label: 'JSON Schema' },
])

/** Comes back when the user returns from "Text", so that a slip loses nothing. */
let setAside = ''

function writeFields(): void {
  if (view.value !== 'fields') return
  json.value = JSON.stringify(withFields(parseObject(json.value), fields.value), null, 2)
}
watch(fields, writeFields, { deep: true })
watch(view, async (chosen, before) => {
  if (chosen === 'text') return void ([setAside, json.value] = [json.value, ''])
  if (before === 'text') json.value = setAside
  await nextTick()
  if (chosen !== 'fields') return
  if (json.value && !saved.value) view.value = 'schema'
  else fields.value = saved.value ?? [newField()]
})

async function add(): Promise<void> {
  fields.value.push(newField())
  await nextTick()
  list.value?.querySelector<HTMLElement>(':scope > :last-of-type input')?.focus()
}
</script>

<template>
  <div class="flex flex-col gap-2">
    <div class="flex flex-wrap items-center justify-between gap-2">
      <span class="font-medium">Gives</span>
      <SegmentedControl v-model="view" label="Gives" :options="views" />
    </div>
    <div v-if="view === 'fields'" ref="list" class="flex flex-col gap-2">
      <div
        v-for="(field, index) in fields"
        :key="index"
        role="group"
        :aria-label="`Field ${index + 1}`"
        class="flex flex-wrap items-center gap-2"
      >
        <input
          v-model="field.name"
          aria-label="Field name"
          placeholder="A name, such as total"
          class="input min-w-40 flex-1 font-mono phone:basis-full"
          :aria-invalid="isRepeated(fields, index) || undefined"
          spellcheck="false"
          autocapitalize="off"
        />
        <select
          :value="typeNameOf(field.schema) ?? ''"
          aria-label="Type"
          class="select w-36 phone:flex-1"
          @change="
            field.schema = withType(field.schema, ($event.target as HTMLSelectElement).value)
          "
        >
          <option v-if="!typeNameOf(field.schema)" value="">As in the schema</option>
          <option v-for="(_, name) in FIELD_TYPES" :key="name">{{ name }}</option>
        </select>
        <label class="flex items-center gap-1.5">
          <input v-model="field.isRequired" type="checkbox" class="checkbox checkbox-xs" />
          Required
        </label>
        <IconButton :icon="X" label="Remove field" @click="fields.splice(index, 1)" />
      </div>
      <button class="btn self-start btn-ghost btn-sm" @click="add"><Plus />Add a field</button>
    </div>
    <textarea
      v-else-if="view === 'schema'"
      v-model="json"
      aria-label="Output schema"
      placeholder='{ "type": "array", "items": { "type": "string" } }'
      class="textarea field-sizing-content max-h-72 min-h-20 w-full font-mono text-xs"
      spellcheck="false"
      autocapitalize="off"
    />
    <p v-if="view !== 'text'" class="text-xs text-muted">
      {{
        isAgent
          ? 'An answer that does not fit is asked for again, twice at most.'
          : 'The step fails if its output is not JSON that fits.'
      }}
    </p>
  </div>
</template>
