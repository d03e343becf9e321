<script setup lang="ts">
defineProps<{ title: string; description?: string }>()
</script>

<template>
  <section class="flex flex-col gap-2.5">
    <div class="flex flex-wrap items-end gap-2">
      <div class="min-w-48 flex-1">
        <h2 class="font-semibold">{{ title }}</h2>
        <p v-if="description" class="text-muted">{{ description }}</p>
      </div>
      <slot name="actions" />
    </div>
    <div class="frame divide-y"><slot /></div>
  </section>
</template>
