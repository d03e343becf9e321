<script setup lang="ts">
import type { Destination } from '@core/schema/destination'
import type { RunError } from '@core/schema'
import AlertCard from '../cards/AlertCard.vue'
import { useNavigation } from '../state/navigation'

const FIXES: Record<NonNullable<RunError['fix']>, { label: string; place: Destination }> = {
  providers: { label: 'Open model settings', place: { page: 'settings', section: 'providers' } },
  tools: { label: 'Open tool settings', place: { page: 'settings', section: 'tools' } },
  budget: { label: 'Open usage', place: { page: 'usage' } },
}

defineProps<{ error: RunError }>()
const navigation = useNavigation()
</script>

<template>
  <AlertCard title="Failed">
    <p class="whitespace-pre-wrap">{{ error.message }}</p>
    <div class="mt-2 flex flex-wrap gap-2 empty:hidden">
      <button v-if="error.fix" class="btn btn-sm" @click="navigation.go(FIXES[error.fix].place)">
        {{ FIXES[error.fix].label }}
      </button>
      <slot />
    </div>
  </AlertCard>
</template>
