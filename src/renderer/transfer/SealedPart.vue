<script setup lang="ts">
import { ref } from 'vue'
import type { ImportPlan } from '@core/transfer/plan'
import { messageOf } from '@core/util/errors'
import FormField from '../ui/FormField.vue'

const { sealed } = defineProps<{ sealed: NonNullable<ImportPlan['sealed']> }>()
const emit = defineEmits<{ unlocked: [plan: ImportPlan] }>()

const passphrase = ref('')
const error = ref<string>()
const busy = ref(false)

async function unlock(): Promise<void> {
  busy.value = true
  error.value = undefined
  try {
    emit('unlocked', await sealed.unlock(passphrase.value))
  } catch (cause) {
    error.value = messageOf(cause)
  }
  busy.value = false
}
</script>

<template>
  <form @submit.prevent="unlock">
    <FormField v-slot="{ control }" label="Passphrase" hint="This file has secrets in it." :error>
      <div class="flex gap-2">
        <input
          v-model="passphrase"
          v-bind="control"
          type="password"
          autocomplete="off"
          class="input min-w-0 flex-1"
        />
        <button class="btn" :disabled="busy || !passphrase">Unlock</button>
      </div>
    </FormField>
  </form>
</template>
