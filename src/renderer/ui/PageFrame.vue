<script setup lang="ts">
defineProps<{ title: string; description?: string }>()
</script>

<template>
  <div class="@container relative h-full overflow-y-auto">
    <div class="mx-auto flex flex-col gap-6 px-6 py-8 max-w-3xl phone:gap-5 phone:px-4 phone:py-5">
      <div class="flex flex-wrap items-start gap-3">
        <div class="min-w-48 flex-1">
          <h1 class="text-xl font-semibold tracking-tight break-words">{{ title }}</h1>
          <p v-if="description" class="mt-1 text-muted">{{ description }}</p>
        </div>
        <div class="flex flex-wrap items-center gap-2"><slot name="actions" /></div>
      </div>
      <slot />
    </div>
  </div>
</template>
