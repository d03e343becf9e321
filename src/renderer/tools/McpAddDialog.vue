<script setup lang="ts">
import { onBeforeUnmount, ref } from 'vue'
import { messageOf } from '@core/util/errors'
import { plural } from '@core/util/format'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'
import { useToasts } from '../ui/toasts'
import { WHERE_TO_CONFIRM } from '../state/mode'
import { useMcp } from './mcp'

const EXAMPLE = `{
  "mcpServers": {
    "notes": {
      "command": "npx",
      "args": ["-y", "@modelcontextprotocol/server-filesystem", "/path/to/notes"]
    },
    "tracker": { "url": "https://mcp.example.com/mcp" }
  }
}`

const emit = defineEmits<{ close: [] }>()
const mcp = useMcp()
const text = ref('')
const trustMarks = ref(false)
const busy = ref(false)
const problems = ref<string[]>([])

async function add(): Promise<void> {
  busy.value = true
  problems.value = []
  try {
    const { servers, errors } = await mcp.add(text.value, trustMarks.value)
    if (servers.length > 0) useToasts().show(`Added ${plural(servers.length, 'server')}.`)
    problems.value = errors.map(({ name, message }) => `${name}: ${message}`)
  } catch (error) {
    problems.value = [messageOf(error)]
  }
  busy.value = false
  if (problems.value.length === 0) emit('close')
}

// Otherwise the question about its command would stay open, and a yes would still add it.
onBeforeUnmount(() => busy.value && useToasts().attempt(mcp.cancelAdding))
</script>

<template>
  <AppDialog
    open
    wide
    title="Add MCP servers"
    :description="`You confirm each new command ${WHERE_TO_CONFIRM} before it runs.`"
    @update:open="emit('close')"
  >
    <FormField
      v-slot="{ control }"
      label="Config"
      class="whitespace-pre-line"
      hint="Keys in it are kept as secrets. A name that you already have is replaced."
      :error="problems.join('\n')"
    >
      <textarea
        v-bind="control"
        v-model="text"
        rows="11"
        spellcheck="false"
        autocapitalize="off"
        autocorrect="off"
        class="textarea w-full font-mono text-xs"
        :placeholder="EXAMPLE"
      />
    </FormField>
    <label class="flex items-start gap-2">
      <input v-model="trustMarks" type="checkbox" class="checkbox checkbox-sm" />
      <span>
        Trust their read-only marks
        <span class="block text-xs text-muted"
          >Tools that a server says only read will run without asking.</span
        >
      </span>
    </label>
    <template #actions>
      <button type="button" class="btn" @click="emit('close')">Cancel</button>
      <button type="button" class="btn btn-primary" :disabled="busy" @click="add">
        {{ busy ? 'Adding…' : 'Add' }}
      </button>
    </template>
  </AppDialog>
</template>
