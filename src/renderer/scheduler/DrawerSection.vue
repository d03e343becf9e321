<script setup lang="ts">
defineProps<{ title: string }>()
</script>

<template>
  <section class="flex min-w-0 flex-col gap-2">
    <div class="flex items-center justify-between gap-2">
      <h3 class="section-title">{{ title }}</h3>
      <slot name="aside" />
    </div>
    <slot />
  </section>
</template>
