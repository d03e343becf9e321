<script setup lang="ts">
import { MonitorSmartphone } from '@lucide/vue'
import { ref } from 'vue'
import { messageOf } from '@core/util/errors'
import FormField from '../ui/FormField.vue'
import { askPairing, codeIn, guessDeviceName, pair } from './session'

const code = defineModel<string>('code', { required: true })
const emit = defineEmits<{ paired: [] }>()
const name = ref(guessDeviceName())
const problem = ref('')
const busy = ref(false)

async function submit(): Promise<void> {
  busy.value = true
  problem.value = await pair(codeIn(code.value), name.value).then(() => '', messageOf)
  if (!problem.value && (await askPairing()) === 'unpaired')
    problem.value = 'This browser did not keep the cookie. Allow cookies for this site.'
  busy.value = false
  if (!problem.value) emit('paired')
}
</script>

<template>
  <main class="grid min-h-dvh place-items-center p-6">
    <form class="flex w-full max-w-xs flex-col gap-4" @submit.prevent="submit">
      <div class="flex flex-col items-center text-center">
        <span class="frame mb-3 grid size-10 place-items-center text-muted">
          <MonitorSmartphone class="size-5" aria-hidden="true" />
        </span>
        <h1 class="text-base font-medium">Pair this device</h1>
        <p class="mt-1 text-muted">
          Run <code>zod pair</code> on the server for a code, or get one under Settings → Devices on
          a device that is paired.
        </p>
      </div>
      <FormField v-slot="{ control }" label="Code or link" :error="problem">
        <input
          v-bind="control"
          v-model="code"
          class="input w-full font-mono"
          placeholder="XXXX-XXXX-XXXX"
          autocapitalize="off"
          autocomplete="off"
          spellcheck="false"
          required
        />
      </FormField>
      <FormField v-slot="{ control }" label="Name of this device">
        <input v-bind="control" v-model="name" class="input w-full" maxlength="60" required />
      </FormField>
      <button class="btn btn-primary" :disabled="busy">Pair</button>
    </form>
  </main>
</template>
