<script setup lang="ts">
import { Check, Copy } from '@lucide/vue'
import { refAutoReset } from '@vueuse/core'
import { toValue } from 'vue'
import IconButton from './IconButton.vue'
import { useToasts } from './toasts'

const props = defineProps<{ text: string | (() => string) }>()
const copied = refAutoReset(false, 1500)
const { attempt } = useToasts()

function copyBySelecting(text: string): void {
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text)
    event.preventDefault()
  }
  document.addEventListener('copy', fill)
  const isCopied = document.execCommand('copy')
  document.removeEventListener('copy', fill)
  if (!isCopied) throw new Error('This browser lets a page copy only over https.')
}

async function copy(): Promise<void> {
  const text = toValue(props.text)
  // A page on plain http has no `navigator.clipboard`.
  await (navigator.clipboard?.writeText(text) ?? copyBySelecting(text))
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
