<script setup lang="ts">
import { ref } from 'vue'
import { messageOf } from '@core/util/errors'
import { isDesktop } from '../background/services'
import FormField from '../ui/FormField.vue'
import { useFolders } from './folders'

const emit = defineEmits<{ added: [path: string] }>()
const folders = useFolders()
const typed = ref('')
const problem = ref('')
const isAsking = ref(false)

async function add(adding: Promise<string | null>): Promise<void> {
  isAsking.value = true
  try {
    const path = await adding
    typed.value = problem.value = ''
    if (path) emit('added', path)
  } catch (error) {
    problem.value = messageOf(error)
  }
  isAsking.value = false
}
</script>

<template>
  <FormField
    v-slot="{ control }"
    label="Folder path"
    hide-label
    :hint="isAsking && !isDesktop ? 'Confirm it in the terminal that runs zod web.' : undefined"
    :error="isAsking ? '' : problem"
    class="wrap-anywhere"
  >
    <div class="flex gap-2">
      <input
        v-bind="control"
        v-model="typed"
        class="input min-w-0 flex-1"
        placeholder="~/Documents/notes"
        spellcheck="false"
        @keydown.enter.prevent="add(folders.allow(typed))"
      />
      <button
        v-if="folders.settings?.canPick && !typed"
        type="button"
        class="btn"
        @click="add(folders.pick())"
      >
        Choose folder…
      </button>
      <button v-else type="button" class="btn" @click="add(folders.allow(typed))">
        Add folder
      </button>
    </div>
  </FormField>
</template>
