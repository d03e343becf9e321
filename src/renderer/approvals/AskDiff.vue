<script setup lang="ts">
import { computed } from 'vue'
import { visibleText } from './visible-text'

const TINTS: Record<string, string> = {
  '+': 'bg-success/10',
  '-': 'bg-error/10',
  '@': 'text-muted',
  '\\': 'text-muted',
}

const { diff } = defineProps<{ diff: string }>()
const lines = computed(() => visibleText(diff).split('\n'))
const count = (sign: string): number => lines.value.filter((line) => line[0] === sign).length
</script>

<template>
  <figure class="frame overflow-hidden text-xs">
    <div
      tabindex="0"
      role="group"
      aria-label="Diff"
      class="max-h-72 overflow-y-auto py-1.5 font-mono"
    >
      <p
        v-for="(line, place) in lines"
        :key="place"
        class="pr-3 pl-6 -indent-3 wrap-anywhere whitespace-pre-wrap"
        :class="TINTS[line.charAt(0)]"
        v-text="line"
      />
    </div>
    <!-- A hidden scroll bar would not show that there is more. -->
    <figcaption v-if="lines.length > 12 || diff.length > 600" class="border-t px-3 py-1 text-muted">
      Lines: {{ count('+') }} added, {{ count('-') }} removed
    </figcaption>
  </figure>
</template>
