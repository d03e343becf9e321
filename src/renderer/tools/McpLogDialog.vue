<script setup lang="ts">
import { useTimeoutPoll } from '@vueuse/core'
import { ref } from 'vue'
import { messageOf } from '@core/util/errors'
import AppDialog from '../ui/AppDialog.vue'
import { useMcp } from './mcp'

const { name } = defineProps<{ name: string }>()
defineEmits<{ close: [] }>()
const mcp = useMcp()
const log = ref('')

useTimeoutPoll(
  async () => {
    log.value =
      (await mcp.logOf(name).catch(messageOf)) || 'It has written nothing since Zod started.'
  },
  1_000,
  { immediateCallback: true },
)
</script>

<template>
  <AppDialog
    open
    wide
    :title="`Log of ${name}`"
    description="The end of its output, with secrets hidden."
    @update:open="$emit('close')"
  >
    <!-- A reversed column starts scrolled to the end, and stays there as lines arrive. -->
    <div
      tabindex="0"
      class="flex max-h-96 flex-col-reverse overflow-y-auto rounded-field bg-hover p-3"
    >
      <pre class="font-mono text-xs wrap-anywhere whitespace-pre-wrap">{{ log }}</pre>
    </div>
  </AppDialog>
</template>
