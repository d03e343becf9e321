<script setup lang="ts">
import { reactive, ref } from 'vue'
import { MCP_REDIRECT_URL } from '@core/api/types'
import { messageOf } from '@core/util/errors'
import SignInRelay from '../server/SignInRelay.vue'
import { serverBuild } from '../state/mode'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'
import { useMcp } from './mcp'

const { name } = defineProps<{ name: string }>()
const emit = defineEmits<{ close: [] }>()
const mcp = useMcp()
const client = reactive({ clientId: '', clientSecret: '' })
const waiting = ref(false)
const problem = ref('')

async function signIn(): Promise<void> {
  waiting.value = true
  problem.value = ''
  problem.value = await mcp.change('sign-in', name, client).then(() => '', messageOf)
  waiting.value = false
  if (!problem.value) emit('close')
}
</script>

<template>
  <AppDialog
    open
    :title="`Sign in to ${name}`"
    description="Its sign-in page opens in your browser."
    @update:open="emit('close')"
  >
    <details>
      <summary class="cursor-pointer text-muted">Use a client that I registered</summary>
      <div class="mt-3 flex flex-col gap-3">
        <FormField
          v-slot="{ control }"
          label="Client ID"
          :hint="`Its redirect URL must be ${MCP_REDIRECT_URL}`"
        >
          <input v-bind="control" v-model="client.clientId" class="input w-full" />
        </FormField>
        <FormField v-slot="{ control }" label="Client secret">
          <input
            v-bind="control"
            v-model="client.clientSecret"
            type="password"
            autocomplete="off"
            class="input w-full"
          />
        </FormField>
      </div>
    </details>
    <SignInRelay v-if="serverBuild && waiting" />
    <p v-if="problem" role="alert" class="break-words text-error">{{ problem }}</p>
    <template #actions>
      <button type="button" class="btn" @click="emit('close')">Cancel</button>
      <button type="button" class="btn btn-primary" :disabled="waiting" @click="signIn">
        {{ waiting ? 'Waiting for the browser…' : 'Sign in' }}
      </button>
    </template>
  </AppDialog>
</template>
