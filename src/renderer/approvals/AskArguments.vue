<script setup lang="ts">
import { computed } from 'vue'
import { plural } from '@core/util/format'
import type { JsonObject } from '@core/util/json'
import { visibleText } from './visible-text'

const { values } = defineProps<{ values: JsonObject }>()
const shown = computed(() =>
  Object.entries(values).map(([name, value]) => [name, exactly(value)] as const),
)

/** Its length is then given, since a hidden scroll bar would not show that there is more. */
const mayScroll = (text: string): boolean => text.length > 300 || text.split('\n').length > 8

function exactly(value: unknown): string {
  return visibleText(typeof value === 'string' && value ? value : JSON.stringify(value, null, 2))
}
</script>

<template>
  <dl
    v-if="shown.length > 0"
    class="frame grid grid-cols-[fit-content(33%)_minmax(0,1fr)] gap-x-4 gap-y-1.5 px-3 py-2 font-mono text-xs"
  >
    <template v-for="[name, text] in shown" :key="name">
      <dt class="wrap-anywhere text-muted">
        {{ name }}
        <span v-if="mayScroll(text)" class="block font-sans">{{
          plural(text.length, 'character')
        }}</span>
      </dt>
      <dd tabindex="0" class="max-h-48 overflow-y-auto wrap-anywhere whitespace-pre-wrap">
        {{ text }}
      </dd>
    </template>
  </dl>
</template>
