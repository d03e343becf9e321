<script setup lang="ts">
import type { ReplyActions } from './actions'
import { usePacedSections } from './paced-sections'
import ReplyCard from './ReplyCard.vue'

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
const isOpen = (place: number): boolean =>
  paced.value.open && place === paced.value.sections.length - 1
</script>

<template>
  <div class="min-w-0 space-y-3 wrap-anywhere empty:hidden">
    <ReplyCard
      v-for="(section, place) in paced.sections"
      :key="place"
      v-memo="[section, isOpen(place), actions, cardState?.[place]]"
      :section="section"
      :place="String(place)"
      :open="isOpen(place)"
      :actions="actions"
      :saved="cardState?.[place]"
    />
  </div>
</template>
