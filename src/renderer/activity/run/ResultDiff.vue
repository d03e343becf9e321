<script setup lang="ts">
import { plainText } from '@core/reply/plain'
import { diffWordsWithSpace } from 'diff'
import { computed } from 'vue'

/** Comparing takes time with the square of the edits, and past this many it shows nothing useful. */
const MOST_EDITS = 1_000

const props = defineProps<{ before: string; after: string }>()

const parts = computed(() =>
  diffWordsWithSpace(plainText(props.before), plainText(props.after), {
    maxEditLength: MOST_EDITS,
  }),
)
</script>

<template>
  <p v-if="!parts" class="text-muted">The two results are too different to compare.</p>
  <p v-else-if="!parts.some((part) => part.added || part.removed)" class="text-muted">
    It is the same as the previous result.
  </p>
  <p v-else class="break-words whitespace-pre-wrap">
    <template v-for="({ added, removed, value }, place) in parts" :key="place">
      <ins v-if="added" class="rounded-xs bg-success/10 text-success" v-text="value" />
      <del v-else-if="removed" class="rounded-xs bg-error/10 text-error" v-text="value" />
      <span v-else v-text="value" />
    </template>
  </p>
</template>
