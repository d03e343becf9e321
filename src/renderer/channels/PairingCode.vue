<script setup lang="ts">
import { renderSVG } from 'uqr'
import { computed } from 'vue'
import CopyButton from '../ui/CopyButton.vue'

const { code, link } = defineProps<{ code: string; link: string }>()
const image = computed(
  () => `data:image/svg+xml,${encodeURIComponent(renderSVG(link, { border: 3 }))}`,
)
</script>

<template>
  <div class="flex flex-wrap items-center gap-4">
    <img :src="image" alt="QR code of the link" class="size-32 rounded-lg border phone:hidden" />
    <div class="flex min-w-0 flex-1 flex-col items-start gap-2">
      <p class="frame flex items-center gap-2 py-1 pr-1 pl-3">
        <code class="select-text">/start {{ code }}</code>
        <CopyButton :text="`/start ${code}`" />
      </p>
      <a :href="link" target="_blank" rel="noreferrer" class="btn">Open in Telegram</a>
      <p class="text-xs text-muted">The code works once, and is shown only now.</p>
    </div>
  </div>
</template>
