<script setup lang="ts">
defineProps<{ fields: string[] }>()
</script>

<template>
  <p v-if="fields.length > 0" role="alert" class="tinted p-3 text-warning">
    While you were editing, the {{ new Intl.ListFormat('en').format(fields) }} changed somewhere
    else too. Saving replaces that change with yours.
  </p>
</template>
