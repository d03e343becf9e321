<script setup lang="ts" generic="T">
import { ref } from 'vue'
import { messageOf } from '@core/util/errors'
import { isDesktop } from '../background/services'
import { WHERE_TO_CONFIRM } from '../state/mode'
import FormField from '../ui/FormField.vue'
import { useFolders } from './folders'

/** `source.pick` gives null when the user closes the system's dialog. */
defineProps<{
  label: string
  noun: string
  placeholder: string
  source: { add(path: string): Promise<T>; pick(): Promise<T | null> }
}>()
const emit = defineEmits<{ added: [result: T] }>()
const folders = useFolders()
const typed = ref('')
const problem = ref('')
const isAsking = ref(false)

async function finish(adding: Promise<T | null>): Promise<void> {
  isAsking.value = true
  try {
    const result = await adding
    typed.value = problem.value = ''
    if (result) emit('added', result)
  } catch (error) {
    problem.value = messageOf(error)
  }
  isAsking.value = false
}
</script>

<template>
  <FormField
    v-slot="{ control }"
    :label
    hide-label
    :hint="isAsking && !isDesktop ? `Confirm it ${WHERE_TO_CONFIRM}.` : undefined"
    :error="isAsking ? '' : problem"
    class="wrap-anywhere"
  >
    <div class="flex gap-2">
      <input
        v-bind="control"
        v-model="typed"
        class="input min-w-0 flex-1"
        :placeholder
        spellcheck="false"
        autocapitalize="off"
        autocorrect="off"
        @keydown.enter.prevent="finish(source.add(typed))"
      />
      <button
        v-if="folders.settings?.canPick && !typed"
        type="button"
        class="btn"
        @click="finish(source.pick())"
      >
        Choose {{ noun }}…
      </button>
      <button v-else type="button" class="btn" @click="finish(source.add(typed))">
        Add {{ noun }}
      </button>
    </div>
  </FormField>
</template>
