<script setup lang="ts">
import { renderSVG } from 'uqr'
import { computed } from 'vue'
import type { Invitation } from '@core/runner/thin-client'
import { formatClock } from '@core/util/format'
import { useNow } from '../state/now'
import AppDialog from '../ui/AppDialog.vue'
import CopyButton from '../ui/CopyButton.vue'

const { invitation } = defineProps<{ invitation: Invitation }>()
const emit = defineEmits<{ renew: []; close: [] }>()
const now = useNow()
const image = computed(
  () => `data:image/svg+xml,${encodeURIComponent(renderSVG(invitation.url, { border: 3 }))}`,
)
</script>

<template>
  <AppDialog
    open
    title="Pair a device"
    :description="`Scan this, open the link or type its code. It works once, until ${formatClock(invitation.expiresAt)}.`"
    @update:open="emit('close')"
  >
    <template v-if="now < invitation.expiresAt">
      <img :src="image" alt="QR code of the link" class="mx-auto size-52 rounded-lg border" />
      <p class="text-center font-mono text-base font-medium">{{ invitation.code }}</p>
      <p class="frame flex items-center justify-between gap-2 py-1 pr-1 pl-3">
        <span class="min-w-0 text-xs wrap-anywhere text-muted">{{ invitation.url }}</span>
        <CopyButton :text="invitation.url" />
      </p>
    </template>
    <button v-else class="btn" @click="emit('renew')">It has expired. Make a new one</button>
    <template #actions>
      <button class="btn" @click="emit('close')">Done</button>
    </template>
  </AppDialog>
</template>
