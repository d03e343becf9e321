<script setup lang="ts">
import { computed } from 'vue'

/** A fact with nothing to say is left out. */
const props = defineProps<{ facts: Record<string, string | false | null | undefined> }>()
const shown = computed(() => Object.entries(props.facts).filter(([, value]) => value))
</script>

<template>
  <dl class="grid grid-cols-[6rem_minmax(0,1fr)] gap-x-3 gap-y-1.5">
    <template v-for="[name, value] in shown" :key="name">
      <dt class="text-muted">{{ name }}</dt>
      <dd class="break-words">{{ value }}</dd>
    </template>
  </dl>
</template>
