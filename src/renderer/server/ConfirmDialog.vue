<script setup lang="ts">
import { computed } from 'vue'
import { useServer } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import CopyButton from '../ui/CopyButton.vue'
import { useToasts } from '../ui/toasts'

const { confirmations, call } = useServer()
const asked = computed(() => confirmations.value[0])
const command = computed(() => `zod confirm ${asked.value?.code}`)

async function decline(): Promise<void> {
  const [first, ...others] = confirmations.value
  confirmations.value = others
  if (first) await useToasts().attempt(() => call('decline', first.code))
}
</script>

<template>
  <AppDialog
    v-if="asked"
    open
    :title="asked.question"
    description="A browser cannot allow this by itself."
    @update:open="decline"
  >
    <p class="wrap-anywhere whitespace-pre-wrap">{{ asked.detail }}</p>
    <div class="flex flex-col gap-1.5">
      <p class="font-medium">To allow it, run this on the server within ten minutes:</p>
      <p class="frame flex items-center justify-between py-1 pr-1 pl-3">
        <code>{{ command }}</code>
        <CopyButton :text="command" />
      </p>
    </div>
    <template #actions>
      <button class="btn" @click="decline">Cancel</button>
    </template>
  </AppDialog>
</template>
