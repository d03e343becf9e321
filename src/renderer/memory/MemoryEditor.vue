<script setup lang="ts">
import { onMounted, ref, useTemplateRef } from 'vue'
import { messageOf } from '@core/util/errors'
import type { Memory } from '@core/schema'
import { saveMemory } from '@core/agent/tools/memory'
import { useServices } from '../state/services'
import FormField from '../ui/FormField.vue'

const { memory } = defineProps<{ memory?: Memory }>()
const emit = defineEmits<{ close: [] }>()
const services = useServices()
const text = ref(memory?.text ?? '')
const problem = ref('')
const saving = ref(false)
const field = useTemplateRef<HTMLTextAreaElement>('field')
onMounted(() => field.value?.focus())

async function save(): Promise<void> {
  saving.value = true
  problem.value = await saveMemory(services, { id: memory?.id, text: text.value }).then(
    () => '',
    messageOf,
  )
  saving.value = false
  if (!problem.value) emit('close')
}
</script>

<template>
  <form class="flex flex-col gap-2" @submit.prevent="save" @keydown.esc.stop="emit('close')">
    <FormField v-slot="{ control }" label="Memory" hide-label :error="problem">
      <textarea
        ref="field"
        v-bind="control"
        v-model="text"
        class="textarea field-sizing-content max-h-64 w-full"
        placeholder="I prefer metric units."
      />
    </FormField>
    <div class="flex justify-end gap-2">
      <button type="button" class="btn btn-sm" @click="emit('close')">Cancel</button>
      <button class="btn btn-primary btn-sm" :disabled="saving">Save</button>
    </div>
  </form>
</template>
