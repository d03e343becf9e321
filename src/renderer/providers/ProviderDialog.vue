<script setup lang="ts">
import { formatDay } from '@core/util/format'
import { ENVIRONMENT_ID } from '@core/llm/presets'
import { PRICE_TABLE } from '@core/llm/proxy'
import type { Provider } from '@core/schema'
import AppDialog from '../ui/AppDialog.vue'
import ConnectionFields from './ConnectionFields.vue'
import ModelTable from './ModelTable.vue'
import { useProviderForm } from './provider-form'

const props = defineProps<{ provider?: Provider }>()
const emit = defineEmits<{ close: [] }>()
const { state, addModel, getModels, test, save } = useProviderForm(props.provider)
const { fields } = state
const tableDate = formatDay(Date.parse(`${PRICE_TABLE.date}T12:00`), 0)

async function submit(): Promise<void> {
  if (await save()) emit('close')
}
</script>

<template>
  <AppDialog open wide :title="provider?.name ?? 'Add a provider'" @update:open="emit('close')">
    <form id="provider" class="flex flex-col gap-4" novalidate @submit.prevent="submit">
      <p v-if="fields.id === ENVIRONMENT_ID" class="text-muted">
        Its address, key and protocol come from OPENAI_BASE_URL, OPENAI_API_KEY and ZOD_PROTOCOL.
      </p>
      <ConnectionFields
        v-else
        :model-value="fields"
        :key-state="state.keyState"
        :detected="state.defaults[0]?.facts"
        :error="state.error"
      />
      <fieldset class="flex min-w-0 flex-col gap-1.5">
        <legend class="mb-1.5 font-medium">Models</legend>
        <ModelTable
          v-model="state.rows"
          v-model:typed="state.typedModel"
          :offered="state.offered"
          :defaults="state.defaults"
          @add="addModel"
        >
          <button type="button" class="btn" :disabled="state.busy" @click="getModels">
            Get models
          </button>
        </ModelTable>
        <p class="text-xs text-muted">
          Context is in tokens, and prices are US dollars for a million. Grey figures are the
          server's, learned from its bills, or else Zod's own from {{ tableDate }}. Type over them
          to use yours.
        </p>
      </fieldset>
    </form>
    <template #actions>
      <div class="flex min-w-0 flex-1 flex-col gap-3">
        <p
          v-if="state.error && (state.error.field ?? 'models') === 'models'"
          role="alert"
          class="break-words text-error"
        >
          {{ state.error.message }}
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
