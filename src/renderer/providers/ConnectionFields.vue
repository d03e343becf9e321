<script setup lang="ts">
import { computed } from 'vue'
import type { ModelFacts } from '@core/api/types'
import { protocolOf } from '@core/llm/choose'
import { presetOf, PRESETS } from '@core/llm/presets'
import { PROTOCOLS } from '@core/llm/protocols'
import FormField from '../ui/FormField.vue'
import type { FormState } from './provider-form'

const props = defineProps<Pick<FormState, 'keyState' | 'error'> & { detected?: ModelFacts }>()
const fields = defineModel<FormState['fields']>({ required: true })

const keysUrl = computed(() => presetOf(fields.value.preset).keysUrl)
const automatic = computed(() => {
  const { preset, baseUrl } = fields.value
  if (!URL.canParse(baseUrl)) return 'Automatic'
  // Until the server has been asked, take an address that looks like Ollama's for one.
  const id = protocolOf({ preset, baseUrl }, props.detected ?? { ollama: {} })
  return `Automatic (${PROTOCOLS[id].name})`
})
const hasKey = computed(() => props.keyState?.saved && !fields.value.forgetKey)
const keepsKey = computed(() => hasKey.value && !props.keyState?.isForOtherHost)
const keyHint = computed(() => {
  if (hasKey.value && !keepsKey.value && !fields.value.key)
    return 'The saved key is for the old address, and is not sent here. Enter the key for this one.'
  return props.keyState?.storage === 'keyring'
    ? 'Encrypted with the system keyring, and sent only to this address.'
    : 'Kept unencrypted in a file that only you can read, and sent only to this address.'
})
const errorOf = (field: string): string | undefined =>
  props.error?.field === field ? props.error.message : undefined
</script>

<template>
  <div class="grid grid-cols-2 gap-3 phone:grid-cols-1">
    <FormField v-slot="{ control }" label="Provider">
      <select v-model="fields.preset" v-bind="control" class="select w-full">
        <option v-for="{ id, name } in PRESETS" :key="id" :value="id">{{ name }}</option>
      </select>
    </FormField>
    <FormField v-slot="{ control }" label="Name" :error="errorOf('name')">
      <input v-model="fields.name" v-bind="control" class="input w-full" />
    </FormField>
  </div>
  <div class="grid grid-cols-2 gap-3 phone:grid-cols-1">
    <FormField v-slot="{ control }" label="Base URL" :error="errorOf('baseUrl')">
      <input
        v-model="fields.baseUrl"
        v-bind="control"
        class="input w-full"
        placeholder="https://api.example.com/v1"
        spellcheck="false"
        autocapitalize="off"
        autocorrect="off"
      />
    </FormField>
    <FormField v-slot="{ control }" label="Protocol">
      <select v-model="fields.protocol" v-bind="control" class="select w-full">
        <option :value="undefined">{{ automatic }}</option>
        <option v-for="({ name }, id) in PROTOCOLS" :key="id" :value="id">{{ name }}</option>
      </select>
    </FormField>
  </div>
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
</template>
