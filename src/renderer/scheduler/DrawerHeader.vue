<script setup lang="ts">
import type { Destination } from '@core/schema/destination'
import { ChevronLeft, X } from '@lucide/vue'
import { useNavigation } from '../state/navigation'
import IconButton from '../ui/IconButton.vue'
import { isPhone } from '../ui/screen'

defineProps<{ title: string; back?: Destination }>()
const navigation = useNavigation()
</script>

<template>
  <div
    class="flex h-12 shrink-0 items-center gap-1 border-b pr-2 touch:h-13"
    :class="back ? 'pl-2' : 'pl-4'"
  >
    <IconButton
      v-if="back"
      :icon="ChevronLeft"
      label="Back"
      @click="isPhone ? navigation.back() : navigation.go(back)"
    />
    <h2
      class="min-w-0 flex-1 truncate text-base font-semibold phone:line-clamp-2 phone:leading-5 phone:wrap-anywhere phone:whitespace-normal"
      :title="title"
    >
      {{ title }}
    </h2>
    <slot />
    <IconButton v-if="!isPhone" :icon="X" label="Close" @click="navigation.closeDrawer()" />
  </div>
</template>
