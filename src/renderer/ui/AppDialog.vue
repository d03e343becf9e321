<script setup lang="ts">
import { X } from '@lucide/vue'
import {
  DialogContent,
  DialogDescription,
  DialogOverlay,
  DialogPortal,
  DialogRoot,
  DialogTitle,
} from 'reka-ui'
import IconButton from './IconButton.vue'
import { useBackToClose } from './screen'

defineProps<{ title: string; description?: string; wide?: boolean | 'extra' }>()
const open = defineModel<boolean>('open', { required: true })
useBackToClose(
  () => open.value,
  () => (open.value = false),
)
</script>

<template>
  <DialogRoot v-model:open="open">
    <DialogPortal>
      <DialogOverlay
        class="visible-area z-40 flex items-center justify-center bg-black/40 p-6 phone:items-end phone:px-0 phone:pb-0"
      >
        <DialogContent
          class="floating relative flex max-h-[85vh] w-full min-w-0 flex-col outline-none phone:max-h-full phone:max-w-2xl phone:rounded-b-none phone:border-b-0 phone:pb-(--safe-bottom)"
          :class="wide === 'extra' ? 'max-w-5xl' : wide ? 'max-w-2xl' : 'max-w-md'"
        >
          <div class="px-5 pt-4 pr-12">
            <DialogTitle class="text-base font-semibold break-words">{{ title }}</DialogTitle>
            <DialogDescription class="text-muted">{{ description }}</DialogDescription>
          </div>
          <div v-if="$slots.default" class="flex flex-col gap-4 overflow-y-auto px-5 pt-4 pb-1">
            <slot />
          </div>
          <div
            class="flex justify-end gap-2 px-5 pt-4 phone:flex-wrap phone:*:grow"
            :class="{ 'pb-4': $slots.actions }"
          >
            <slot name="actions" />
          </div>
          <IconButton
            :icon="X"
            label="Close"
            class="absolute top-3 right-3 touch:top-2 touch:right-2"
            @click="open = false"
          />
        </DialogContent>
      </DialogOverlay>
    </DialogPortal>
  </DialogRoot>
</template>
