<script setup lang="ts">
import { ref } from 'vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'

const props = defineProps<{
  label: string
  hint: string
  /** Undefined until it is known. */
  on: boolean | undefined
  save(on: boolean): Promise<unknown>
}>()

const toasts = useToasts()
/** Shown while it is being saved, so that the switch goes back if saving fails. */
const wanted = ref<boolean>()

async function toggle(): Promise<void> {
  const on = !(wanted.value ?? props.on)
  wanted.value = on
  await toasts.attempt(() => props.save(on))
  wanted.value = undefined
}
</script>

<template>
  <SettingRow v-slot="{ control }" :label="label" :hint="hint">
    <input
      v-bind="control"
      type="checkbox"
      class="toggle toggle-primary"
      :checked="wanted ?? on"
      :disabled="on === undefined"
      @change="toggle"
    />
  </SettingRow>
</template>
