<script setup lang="ts" generic="T extends string">
import { useId } from 'vue'

defineProps<{ label: string; options: readonly { value: T; label: string }[] }>()
const chosen = defineModel<T>({ required: true })
const name = useId()
</script>

<template>
  <div
    role="radiogroup"
    :aria-label="label"
    class="flex gap-0.5 rounded-lg bg-hover p-0.5 phone:w-full phone:min-w-56 phone:flex-wrap"
  >
    <label
      v-for="option in options"
      :key="option.value"
      class="relative grid h-7 flex-1 place-items-center rounded-field border border-transparent px-2.5 font-medium whitespace-nowrap text-muted outline-primary hover:text-base-content has-checked:border-line has-checked:bg-surface has-checked:text-base-content has-focus-visible:outline-2 touch:h-9 phone:flex-auto phone:px-1"
    >
      <input
        v-model="chosen"
        type="radio"
        class="absolute inset-0 size-full cursor-pointer opacity-0"
        :name="name"
        :value="option.value"
      />
      {{ option.label }}
    </label>
  </div>
</template>
