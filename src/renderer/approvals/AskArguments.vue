<script setup lang="ts">
import type { JsonObject } from '@core/records'

defineProps<{ values: JsonObject }>()

/** Characters that are invisible, or that reorder their neighbours, are spelled out. */
function exactly(value: unknown): string {
  const text = typeof value === 'string' && value ? value : JSON.stringify(value, null, 2)
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}]/gu,
    (unseen) => `\\u{${unseen.codePointAt(0)?.toString(16)}}`,
  )
}
</script>

<template>
  <dl
    v-if="Object.keys(values).length > 0"
    class="frame grid grid-cols-[fit-content(33%)_minmax(0,1fr)] gap-x-4 gap-y-1.5 px-3 py-2 font-mono text-xs"
  >
    <template v-for="(value, name) in values" :key="name">
      <dt class="wrap-anywhere text-muted">{{ name }}</dt>
      <dd tabindex="0" class="max-h-48 overflow-y-auto wrap-anywhere whitespace-pre-wrap">
        {{ exactly(value) }}
      </dd>
    </template>
  </dl>
</template>
