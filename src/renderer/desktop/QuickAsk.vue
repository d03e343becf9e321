<script setup lang="ts">
import { messageOf } from '@core/util/errors'
import { useEventListener } from '@vueuse/core'
import { onMounted, ref, useTemplateRef } from 'vue'
import { isComposing, onEnter } from '../chat/keys'

const field = useTemplateRef('field')
const text = ref('')
const problem = ref('')
const sending = ref(false)

async function ask(): Promise<void> {
  if (sending.value || !text.value.trim()) return
  sending.value = true
  try {
    await window.zod?.quickAsk(text.value)
    window.close()
  } catch (error) {
    problem.value = messageOf(error)
    sending.value = false
  }
}

onMounted(() => field.value?.focus())
useEventListener('keydown', (event) => {
  if (event.key === 'Escape' && !isComposing(event)) window.close()
})
// What has been typed stays, since the user may have gone to copy something.
useEventListener('blur', () => {
  if (!text.value) window.close()
})
</script>

<template>
  <main class="flex h-screen flex-col border bg-surface">
    <textarea
      ref="field"
      v-model="text"
      aria-label="Message"
      placeholder="Ask Zod anything"
      class="min-h-0 flex-1 resize-none px-4 pt-4 text-base outline-none placeholder:text-muted"
      @input="problem = ''"
      @keydown="onEnter(ask)($event)"
    />
    <footer class="flex items-center gap-3 border-t bg-canvas py-2 pr-2 pl-4 text-xs">
      <p v-if="problem" role="alert" class="flex-1 text-error">{{ problem }}</p>
      <p v-else class="flex-1 text-muted [app-region:drag]">The answer opens in a new chat</p>
      <span class="text-muted"><kbd class="kbd font-sans kbd-sm">Esc</kbd> to close</span>
      <button class="btn btn-primary btn-sm" :disabled="sending || !text.trim()" @click="ask">
        Ask
      </button>
    </footer>
  </main>
</template>
