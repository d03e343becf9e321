<script setup lang="ts">
import type { ItemOf } from '@core/reply/cards'
import { ref, watchEffect } from 'vue'
import InlineMarkdown from './InlineMarkdown.vue'

const props = defineProps<{ items: ItemOf<'todos'>[]; ticks?: boolean[]; readonly: boolean }>()
const emit = defineEmits<{ tick: [ticks: boolean[]] }>()

// Kept here as well, so that a second tick does not undo one that is still being saved.
const done = ref<boolean[]>([])
let touched = false
watchEffect(() => {
  const saved = props.items.map((item, index) => props.ticks?.[index] ?? item.done)
  if (!touched) done.value = saved
})

function save(): void {
  touched = true
  emit('tick', [...done.value])
}
</script>

<template>
  <ul class="frame px-3.5 py-2 text-sm empty:hidden">
    <li v-for="({ text }, index) in items" :key="index">
      <label class="flex gap-2.5 py-1">
        <input
          v-model="done[index]"
          type="checkbox"
          class="checkbox mt-0.5 size-4 p-0.5 checked:checkbox-primary"
          :disabled="readonly"
          @change="save"
        />
        <InlineMarkdown :text="text" :class="{ 'text-muted line-through': done[index] }" />
      </label>
    </li>
  </ul>
</template>
