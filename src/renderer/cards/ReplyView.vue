<script setup lang="ts">
import { computed } from 'vue'
import type { ReplyActions } from './actions'
import { usePacedSections } from './paced-sections'
import ReplyCard from './ReplyCard.vue'

const PAGE = 16
const INTERACTIVE = ['suggestions', 'todos', 'confirmation']

const props = defineProps<{
  text: string
  streaming?: boolean
  actions?: ReplyActions
  cardState?: Record<string, unknown>
}>()

const paced = usePacedSections(
  () => props.text,
  () => props.streaming,
)

/** In a long reply, neither Vue nor the browser looks again at a page that is full and unseen. */
const pages = computed(() => {
  const { sections, open } = paced.value
  return Array.from({ length: Math.ceil(sections.length / PAGE) }, (_, page) => {
    const [start, end] = [page * PAGE, (page + 1) * PAGE]
    const isLast = end >= sections.length
    return { start, isLast, open: open && isLast, sections: sections.slice(start, end) }
  })
})
</script>

<template>
  <div class="min-w-0 space-y-3 wrap-anywhere empty:hidden">
    <div
      v-for="{ start, isLast, open, sections } in pages"
      :key="start"
      v-memo="[sections.at(-1), isLast, open, actions, cardState]"
      class="space-y-3 [contain-intrinsic-height:auto_1200px]"
      :class="{ '[content-visibility:auto]': !isLast }"
    >
      <ReplyCard
        v-for="(section, index) in sections"
        :key="index"
        :section="section"
        :place="String(start + index)"
        :open="open && index === sections.length - 1"
        :actions="INTERACTIVE.includes(section.kind) ? actions : undefined"
        :saved="cardState?.[start + index]"
      />
    </div>
  </div>
</template>
