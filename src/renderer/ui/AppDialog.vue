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

defineProps<{ title: string; description?: string; wide?: boolean }>()
const open = defineModel<boolean>('open', { required: true })
</script>

<template>
  <DialogRoot v-model:open="open">
    <DialogPortal>
      <DialogOverlay class="fixed inset-0 z-40 grid place-items-center bg-black/40 p-6">
        <DialogContent
          class="floating relative flex max-h-[85vh] w-full min-w-0 flex-col outline-none"
          :class="wide ? 'max-w-2xl' : 'max-w-md'"
        >
          <div class="px-5 pt-4 pr-12">
            <DialogTitle class="text-base font-semibold break-words">{{ title }}</DialogTitle>
            <DialogDescription class="text-muted">{{ description }}</DialogDescription>
          </div>
          <div v-if="$slots.default" class="flex flex-col gap-4 overflow-y-auto px-5 pt-4 pb-1">
            <slot />
          </div>
          <div class="flex justify-end gap-2 px-5 pt-4" :class="{ 'pb-4': $slots.actions }">
            <slot name="actions" />
          </div>
          <IconButton
            :icon="X"
            label="Close"
            class="absolute top-3 right-3"
            @click="open = false"
          />
        </DialogContent>
      </DialogOverlay>
    </DialogPortal>
  </DialogRoot>
</template>
