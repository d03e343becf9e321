<script setup lang="ts">
import { removeProvider } from '@core/llm/providers'
import type { ModelRef, Provider } from '@core/schema'
import { quoteNames } from '@core/util/text'
import { computed } from 'vue'
import { useData } from '../state/data'
import { HOST_MACHINE } from '../state/mode'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import { useToasts } from '../ui/toasts'

const props = defineProps<{ provider: Provider }>()
const emit = defineEmits<{ close: [] }>()
const services = useServices()
const data = useData()
const { attempt } = useToasts()

const isOurs = (ref?: ModelRef | null): boolean => ref?.providerId === props.provider.id
const users = computed(() => [
  ...data.tasks.filter((task) => isOurs(task.model)),
  ...data.harnesses.filter(({ steps }) =>
    steps.some((step) => step.kind === 'agent' && isOurs(step.model)),
  ),
])

async function remove(): Promise<void> {
  await removeProvider(services, props.provider)
  emit('close')
}
</script>

<template>
  <AppDialog
    open
    :title="`Remove ${provider.name}?`"
    :description="`Its key is deleted from ${HOST_MACHINE}.`"
    @update:open="emit('close')"
  >
    <template v-if="users.length > 0" #default>
      <p class="tinted px-3 py-2 text-warning">
        It is used by {{ quoteNames(users) }}, which will need another model.
      </p>
    </template>
    <template #actions>
      <button class="btn btn-ghost" @click="emit('close')">Cancel</button>
      <button class="btn btn-error" @click="attempt(remove)">Remove</button>
    </template>
  </AppDialog>
</template>
