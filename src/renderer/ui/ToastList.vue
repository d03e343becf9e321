<script setup lang="ts">
import { CircleX, X } from '@lucide/vue'
import IconButton from './IconButton.vue'
import { useToasts } from './toasts'

const { toasts, dismiss, attempt } = useToasts()
</script>

<template>
  <div
    aria-live="polite"
    class="pointer-events-none fixed inset-x-0 top-14 z-60 flex flex-col items-center gap-2 px-3"
  >
    <div
      v-for="(toast, index) in toasts"
      :key="index"
      :role="toast.tone === 'error' ? 'alert' : 'status'"
      class="floating pointer-events-auto flex max-w-[min(28rem,100%)] items-center gap-2 py-1.5 pr-1.5 pl-3"
    >
      <CircleX v-if="toast.tone === 'error'" class="text-error" />
      <p class="line-clamp-6 min-w-0 break-words">{{ toast.text }}</p>
      <button
        v-if="toast.undo"
        class="btn btn-ghost btn-sm text-primary"
        @click="(dismiss(toast), attempt(toast.undo))"
      >
        Undo
      </button>
      <IconButton :icon="X" label="Dismiss" @click="dismiss(toast)" />
    </div>
  </div>
</template>
