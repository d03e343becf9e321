<script setup lang="ts">
import type { Attachment } from '@core/schema'
import { FileText } from '@lucide/vue'

defineProps<{ attachment: Attachment }>()
</script>

<template>
  <li class="chip">
    <img
      v-if="attachment.kind === 'image'"
      :src="attachment.dataUrl"
      alt=""
      class="-ml-1.5 size-8 rounded object-cover"
    />
    <FileText v-else class="size-3.5 text-muted" />
    <span class="max-w-56 truncate" :title="attachment.name">{{ attachment.name }}</span>
    <slot />
  </li>
</template>
