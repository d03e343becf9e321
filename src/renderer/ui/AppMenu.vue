<script setup lang="ts">
import { Ellipsis } from '@lucide/vue'
import {
  DropdownMenuContent,
  DropdownMenuItem,
  DropdownMenuPortal,
  DropdownMenuRoot,
  DropdownMenuTrigger,
} from 'reka-ui'
import IconButton from './IconButton.vue'
import type { MenuItem } from './menu'
import { useToasts } from './toasts'

defineOptions({ inheritAttrs: false })
defineProps<{ label: string; items: MenuItem[] }>()
const { attempt } = useToasts()
</script>

<template>
  <DropdownMenuRoot :modal="false">
    <DropdownMenuTrigger as-child v-bind="$attrs">
      <slot><IconButton :icon="Ellipsis" :label="label" /></slot>
    </DropdownMenuTrigger>
    <DropdownMenuPortal>
      <DropdownMenuContent
        align="end"
        :side-offset="4"
        :collision-padding="8"
        class="floating z-50 max-h-80 max-w-80 min-w-44 overflow-y-auto p-1 outline-none touch:max-h-(--reka-popper-available-height)"
      >
        <DropdownMenuItem
          v-for="item in items"
          :key="item.label"
          :disabled="item.disabled"
          class="flex h-8 cursor-pointer items-center gap-2 rounded-field px-2 outline-none data-disabled:opacity-50 data-highlighted:bg-hover touch:h-11"
          :class="{ 'text-error': item.danger }"
          @select="attempt(item.run)"
        >
          <component :is="item.icon" v-if="item.icon" :class="{ 'text-muted': !item.danger }" />
          <span class="truncate">{{ item.label }}</span>
        </DropdownMenuItem>
      </DropdownMenuContent>
    </DropdownMenuPortal>
  </DropdownMenuRoot>
</template>
