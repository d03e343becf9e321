<script setup lang="ts">
import { ref } from 'vue'
import { messageOf } from '@core/util/errors'
import { useServer } from '../state/services'
import FormField from '../ui/FormField.vue'

const { signInUrl, call } = useServer()
const address = ref('')
const problem = ref('')
// It is mounted as a sign-in begins, so the last one's page is of no use.
signInUrl.value = undefined

async function finish(): Promise<void> {
  problem.value = await call('finishSignIn', address.value).then(() => '', messageOf)
}
</script>

<template>
  <form v-if="signInUrl" class="flex flex-col gap-4" @submit.prevent="finish">
    <a :href="signInUrl" target="_blank" rel="noreferrer" class="btn">Open the sign-in page</a>
    <FormField
      v-slot="{ control }"
      label="The address that it ends on"
      hint="Away from the server, it ends on a page at 127.0.0.1 that does not load. Paste that page's address here."
      :error="problem"
    >
      <div class="flex gap-2">
        <input
          v-bind="control"
          v-model="address"
          class="input min-w-0 flex-1"
          autocapitalize="off"
          spellcheck="false"
          required
        />
        <button class="btn">Finish</button>
      </div>
    </FormField>
  </form>
</template>
