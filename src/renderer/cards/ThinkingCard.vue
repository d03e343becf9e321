<script setup lang="ts">
import { plural } from '@core/util/format'
import { Lightbulb } from '@lucide/vue'
import QuietLine from '../ui/QuietLine.vue'
import InlineMarkdown from './InlineMarkdown.vue'

defineProps<{ items: string[]; open?: boolean }>()
</script>

<template>
  <QuietLine>
    <template #summary>
      <Lightbulb :class="{ 'animate-pulse': open }" />
      <span class="shrink-0 font-medium">Thinking</span>
      <span class="truncate">{{
        open ? items.at(-1)?.slice(0, 200) : plural(items.length, 'step')
      }}</span>
    </template>
    <ol class="space-y-1.5 text-muted">
      <li v-for="(step, index) in items" :key="index"><InlineMarkdown :text="step" /></li>
    </ol>
  </QuietLine>
</template>
