<script setup lang="ts">
import { assumedContext } from '@core/models/choose'
import { PRESETS, presetOf } from '@core/models/presets'
import type { Provider } from '@core/records'
import { computed } from 'vue'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'
import ModelTable from './ModelTable.vue'
import { useProviderForm } from './provider-form'

const props = defineProps<{ provider?: Provider }>()
const emit = defineEmits<{ close: [] }>()
const { state, addModel, getModels, test, save } = useProviderForm(props.provider)
const { fields } = state

const keysUrl = computed(() => presetOf(fields.preset).keysUrl)
const keepsKey = computed(() => state.keyState?.saved && !fields.forgetKey)
const keyHint = computed(() =>
  state.keyState?.storage === 'keyring'
    ? 'Encrypted with the system keyring, and sent only to this address.'
    : 'Kept unencrypted in a file that only you can read, and sent only to this address.',
)
const errorOf = (...names: (string | undefined)[]): string | undefined =>
  names.includes(state.error?.field) ? state.error?.message : undefined

async function submit(): Promise<void> {
  if (await save()) emit('close')
}
</script>

<template>
  <AppDialog open wide :title="provider?.name ?? 'Add a provider'" @update:open="emit('close')">
    <form id="provider" class="flex flex-col gap-4" novalidate @submit.prevent="submit">
      <div class="grid grid-cols-2 gap-3">
        <FormField v-slot="{ control }" label="Provider">
          <select v-model="fields.preset" v-bind="control" class="select w-full">
            <option v-for="{ id, name } in PRESETS" :key="id" :value="id">{{ name }}</option>
          </select>
        </FormField>
        <FormField v-slot="{ control }" label="Name" :error="errorOf('name')">
          <input v-model="fields.name" v-bind="control" class="input w-full" />
        </FormField>
      </div>
      <FormField v-slot="{ control }" label="Base URL" :error="errorOf('baseUrl')">
        <input
          v-model="fields.baseUrl"
          v-bind="control"
          class="input w-full"
          placeholder="https://api.example.com/v1"
          spellcheck="false"
        />
      </FormField>
      <FormField v-slot="{ control }" label="API key" :hint="keyHint">
        <div class="flex gap-2">
          <input
            v-model="fields.key"
            v-bind="control"
            type="password"
            autocomplete="off"
            class="input flex-1"
            :placeholder="keepsKey ? 'Saved. Type to replace it.' : keysUrl ? '' : 'Optional'"
          />
          <button v-if="keepsKey" type="button" class="btn" @click="fields.forgetKey = true">
            Remove key
          </button>
          <a v-else-if="keysUrl" :href="keysUrl" target="_blank" rel="noreferrer" class="btn">
            Get a key
          </a>
        </div>
      </FormField>
      <fieldset class="flex min-w-0 flex-col gap-1.5">
        <legend class="mb-1.5 font-medium">Models</legend>
        <ModelTable
          v-model="state.rows"
          :offered="state.offered"
          :assumed-context="assumedContext(fields)"
          @add="addModel"
        >
          <button type="button" class="btn" :disabled="state.busy" @click="getModels">
            Get models
          </button>
        </ModelTable>
        <p class="text-xs text-muted">
          Context is in tokens. Prices are US dollars for a million tokens, and let Zod count costs.
        </p>
      </fieldset>
    </form>
    <template #actions>
      <div class="flex min-w-0 flex-1 flex-col gap-3">
        <p v-if="errorOf('models', undefined)" role="alert" class="break-words text-error">
          {{ state.error?.message }}
        </p>
        <p role="status" class="text-muted empty:hidden">
          {{ state.busy ? 'Asking the server…' : state.outcome }}
        </p>
        <div class="flex gap-2">
          <button class="btn mr-auto" :disabled="state.busy" @click="test">Test connection</button>
          <button class="btn btn-ghost" @click="emit('close')">Cancel</button>
          <button form="provider" class="btn btn-primary" :disabled="state.busy">Save</button>
        </div>
      </div>
    </template>
  </AppDialog>
</template>
