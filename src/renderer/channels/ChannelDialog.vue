<script setup lang="ts">
import { computed, ref, watch } from 'vue'
import type { ChannelInput } from '@core/api/channels'
import { KIND_INFO } from '@core/delivery/channels/kinds'
import { addChannel } from '@core/delivery/channels/manage'
import { CHANNEL_KINDS, type Channel, type ChannelKindId } from '@core/schema'
import { messageOf } from '@core/util/errors'
import type { JsonObject } from '@core/util/json'
import MailAccountField from '../mail/MailAccountField.vue'
import CheckField from '../scheduler/form/CheckField.vue'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'

const props = defineProps<{ replaced?: Channel; isFirst: boolean }>()
const emit = defineEmits<{ saved: [channel: Channel, extra?: JsonObject]; close: [] }>()
const services = useServices()

const kind = ref<ChannelKindId>(props.replaced?.kind ?? 'telegram')
const name = ref(props.replaced?.name ?? '')
const isDefault = ref(props.replaced?.isDefault ?? props.isFirst)
const input = ref<ChannelInput>({})
const problem = ref('')
const isSaving = ref(false)
const info = computed(() => KIND_INFO[kind.value])

watch(kind, () => {
  input.value = {}
  problem.value = ''
})

async function save(): Promise<void> {
  const given = Object.entries(input.value).filter(([, value]) => value !== '')
  isSaving.value = true
  try {
    const { channel, extra } = await addChannel(services, {
      ...{ kind: kind.value, name: name.value, isDefault: isDefault.value },
      replace: props.replaced !== undefined,
      input: Object.fromEntries(given),
    })
    emit('saved', channel, extra)
  } catch (error) {
    problem.value = messageOf(error)
  } finally {
    isSaving.value = false
  }
}
</script>

<template>
  <AppDialog
    open
    :title="replaced ? `Change the address of ${replaced.name}` : 'Add a channel'"
    description="Its address and its token are kept as secrets, and never shown again."
    @update:open="emit('close')"
  >
    <form id="channel" class="flex flex-col gap-4" @submit.prevent="save">
      <FormField v-if="!replaced" v-slot="{ control }" label="Kind" :hint="`${info.summary}.`">
        <select v-bind="control" v-model="kind" class="select w-full">
          <option v-for="id in CHANNEL_KINDS" :key="id" :value="id">
            {{ KIND_INFO[id].label }}
          </option>
        </select>
      </FormField>
      <template v-for="field in info.fields" :key="`${kind} ${field.name}`">
        <MailAccountField
          v-if="field.isMailAccount"
          v-model="input[field.name]"
          :label="field.label"
          to-send
        />
        <FormField v-else v-slot="{ control }" :label="field.label" :hint="field.hint">
          <input
            v-bind="control"
            v-model.trim="input[field.name]"
            :type="field.from === 'stdin' ? 'password' : 'text'"
            :placeholder="field.placeholder"
            :required="!field.optional"
            autocomplete="off"
            autocapitalize="off"
            spellcheck="false"
            class="input w-full"
          />
        </FormField>
      </template>
      <template v-if="!replaced">
        <FormField v-slot="{ control }" label="Name" hint="Tasks choose it by this name.">
          <input v-bind="control" v-model="name" class="input w-full" :placeholder="kind" />
        </FormField>
        <CheckField
          v-model="isDefault"
          label="Use by default"
          hint="For reminders, alerts and every task that names no channel."
        />
      </template>
      <p v-if="problem" role="alert" class="text-xs text-error">{{ problem }}</p>
    </form>
    <template #actions>
      <button type="button" class="btn" @click="emit('close')">Cancel</button>
      <button form="channel" class="btn btn-primary" :disabled="isSaving">
        {{ kind === 'telegram' ? 'Save and pair' : 'Save and test' }}
      </button>
    </template>
  </AppDialog>
</template>
