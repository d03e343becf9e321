<script setup lang="ts">
import { Trash } from '@lucide/vue'
import { computed, ref, shallowRef } from 'vue'
import type { OnDeviceModel } from '@core/api/types'
import { addModelFile, isInProgress, pickModelFile, usersOf } from '@core/llm/on-device'
import { messageOf } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import { quoteNames } from '@core/util/text'
import { useData } from '../state/data'
import { HOST_MACHINE } from '../state/mode'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'
import IconButton from '../ui/IconButton.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import { useToasts } from '../ui/toasts'
import { useOnDevice } from './on-device'
import OnDeviceRow from './OnDeviceRow.vue'

const { hostFetch } = useServices()
const data = useData()
const onDevice = useOnDevice()
const { show } = useToasts()
void onDevice.refresh()

const typed = ref('')
const fileProblem = ref('')
const checking = ref(false)
const removing = shallowRef<OnDeviceModel>()
const users = computed(() => usersOf(removing.value?.name ?? '', data.tasks, data.harnesses))
const picks = computed(() => onDevice.status?.canPickFile && !typed.value)

async function addFile(): Promise<void> {
  if (checking.value) return
  checking.value = true
  fileProblem.value = ''
  try {
    const file = picks.value ? (await pickModelFile(hostFetch)).file : typed.value
    if (file === undefined) return
    show(`${(await addModelFile(hostFetch, file)).name} is ready.`)
    typed.value = ''
    await onDevice.refresh()
  } catch (error) {
    fileProblem.value = messageOf(error)
  } finally {
    checking.value = false
  }
}

function consequence({ listed, receivedBytes }: OnDeviceModel): string {
  if (!listed) return 'Zod stops using it. The file itself is not deleted.'
  if (receivedBytes === 0) return 'Zod stops offering it as a model.'
  return `Its file is deleted, which frees ${formatBytes(receivedBytes)}.`
}

function remove({ name }: OnDeviceModel): void {
  removing.value = undefined
  void onDevice.change('remove', name)
}
</script>

<template>
  <SettingGroup
    :title="`On ${HOST_MACHINE}`"
    description="Free and private, with no key. Downloaded once, from Hugging Face."
  >
    <p v-if="onDevice.problem" role="alert" class="px-4 py-3 text-error">{{ onDevice.problem }}</p>
    <OnDeviceRow v-for="model in onDevice.models" :key="model.name" :model class="px-4 py-3">
      <p class="font-medium">
        {{ model.title }}
        <span v-if="model.listed?.recommended" class="ml-1 text-xs font-normal text-primary">
          Suits {{ HOST_MACHINE }}
        </span>
      </p>
      <p v-if="model.listed" class="text-xs text-muted">
        {{ model.listed.about }}<br />
        Needs {{ formatBytes(model.listed.memoryBytes) }} of memory · {{ model.listed.license }}
      </p>
      <p v-else class="text-xs text-muted">{{ model.file }}</p>
      <template #actions>
        <IconButton
          v-if="model.state !== 'available' && !isInProgress(model)"
          :icon="Trash"
          :label="`Remove ${model.title}`"
          @click="removing = model"
        />
      </template>
    </OnDeviceRow>
    <FormField
      v-slot="{ control }"
      label="Your own GGUF file"
      :error="fileProblem"
      class="px-4 py-3 wrap-anywhere"
    >
      <div class="flex gap-2">
        <input
          v-bind="control"
          v-model="typed"
          class="input min-w-0 flex-1"
          placeholder="~/Models/model.gguf"
          spellcheck="false"
          autocapitalize="off"
          autocorrect="off"
          @keydown.enter.prevent="addFile"
        />
        <button class="btn" :disabled="checking" @click="addFile">
          {{ checking ? 'Checking…' : picks ? 'Choose file…' : 'Add file' }}
        </button>
      </div>
    </FormField>
  </SettingGroup>

  <AppDialog
    v-if="removing"
    open
    :title="`Remove ${removing.title}?`"
    :description="consequence(removing)"
    @update:open="removing = undefined"
  >
    <template v-if="users.length > 0" #default>
      <p class="tinted px-3 py-2 text-warning">
        It is used by {{ quoteNames(users) }}, which will need another model.
      </p>
    </template>
    <template #actions>
      <button class="btn btn-ghost" @click="removing = undefined">Cancel</button>
      <button class="btn btn-error" @click="remove(removing)">Remove</button>
    </template>
  </AppDialog>
</template>
