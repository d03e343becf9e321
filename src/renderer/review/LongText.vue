<script setup lang="ts">
import { ref } from 'vue'
import { plural } from '@core/util/format'

/** Laying out much more than this at once would stall the page. */
const FIRST_CHARS = 20_000

defineProps<{ text: string }>()
const isWhole = ref(false)
</script>

<template>
  <pre
    tabindex="0"
    class="frame max-h-56 overflow-y-auto bg-canvas p-2 text-xs wrap-anywhere whitespace-pre-wrap"
    v-text="isWhole ? text : text.slice(0, FIRST_CHARS)"
  />
  <button
    v-if="!isWhole && text.length > FIRST_CHARS"
    class="btn mt-1 btn-xs"
    @click="isWhole = true"
  >
    Show {{ plural(text.length - FIRST_CHARS, 'more character') }}
  </button>
</template>
