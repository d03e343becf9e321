<script setup lang="ts">
import { computed } from 'vue'
import CodeCard from './CodeCard.vue'
import { createMarkdownReader } from './markdown'
import './maths-element'

const props = defineProps<{ text: string; open?: boolean }>()
const read = createMarkdownReader()
const blocks = computed(() => read(props.text))
</script>

<template>
  <div class="space-y-3">
    <div
      v-for="(block, index) in blocks"
      :key="index"
      v-memo="[block, open && index === blocks.length - 1]"
    >
      <div
        v-if="'html' in block"
        class="markdown"
        :class="{ '-mt-2': block.continues }"
        v-html="block.html"
      />
      <CodeCard
        v-else
        :text="block.code"
        :language="block.language"
        :open="open && index === blocks.length - 1"
      />
    </div>
  </div>
</template>
