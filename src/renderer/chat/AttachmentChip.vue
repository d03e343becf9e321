<script setup lang="ts">
import type { Attachment } from '@core/schema'
import { plural } from '@core/util/format'
import { FileText, TriangleAlert } from '@lucide/vue'

const { attachment } = defineProps<{ attachment: Attachment }>()

/** The name is on the line above. */
const withoutName = (note: string): string =>
  note.replace(`${attachment.name}: `, '').replace(`${attachment.name} `, 'It ')
</script>

<template>
  <li class="chip flex-col items-stretch gap-0">
    <div class="flex items-center gap-1.5">
      <img
        v-if="attachment.kind === 'image'"
        :src="attachment.dataUrl"
        alt=""
        class="-ml-1.5 size-8 shrink-0 rounded object-cover"
      />
      <FileText v-else class="size-3.5 shrink-0 text-muted" />
      <span class="mr-auto max-w-56 truncate" :title="attachment.name">{{ attachment.name }}</span>
      <span
        v-if="attachment.kind === 'text' && attachment.images"
        class="shrink-0 text-xs text-muted"
      >
        {{ plural(attachment.images.length, 'image') }}
      </span>
      <slot />
    </div>
    <p
      v-for="note in attachment.notes"
      :key="note"
      class="flex max-w-96 gap-1.5 pb-0.5 text-xs text-warning wrap-anywhere"
    >
      <TriangleAlert class="mt-0.5 size-3 shrink-0" />{{ withoutName(note) }}
    </p>
  </li>
</template>
