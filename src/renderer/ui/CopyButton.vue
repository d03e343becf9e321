<script setup lang="ts">
import { Check, Copy } from '@lucide/vue'
import { refAutoReset } from '@vueuse/core'
import { toValue } from 'vue'
import IconButton from './IconButton.vue'
import { useToasts } from './toasts'

const props = defineProps<{ text: string | (() => string) }>()
const copied = refAutoReset(false, 1500)
const { attempt } = useToasts()

async function copy(): Promise<void> {
  await navigator.clipboard.writeText(toValue(props.text))
  copied.value = true
}
</script>

<template>
  <IconButton
    :icon="copied ? Check : Copy"
    :label="copied ? 'Copied' : 'Copy'"
    @click="attempt(copy)"
  />
</template>
