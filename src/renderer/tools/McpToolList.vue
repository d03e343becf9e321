<script setup lang="ts">
import type { McpServer } from '@core/api/types'
import type { JsonObject } from '@core/util/json'
import { useToasts } from '../ui/toasts'
import { useMcp } from './mcp'

const { server } = defineProps<{ server: McpServer }>()
const mcp = useMcp()
const { attempt } = useToasts()

const change = (what: 'server' | 'tool', details: JsonObject): unknown =>
  attempt(() => mcp.change(what, server.name, details))
</script>

<template>
  <div class="border-t pr-4 pl-10">
    <label class="flex items-center gap-2 py-3">
      <input
        type="checkbox"
        class="checkbox checkbox-sm"
        :checked="server.trustMarks"
        @change="change('server', { trustMarks: !server.trustMarks })"
      />
      <span
        >Trust its read-only marks.
        <span class="text-muted">Read-only tools run without asking.</span></span
      >
    </label>
    <p v-if="server.tools.length === 0" class="pb-3 text-muted">It has not listed any tools.</p>
    <ul class="divide-y">
      <li
        v-for="tool in server.tools"
        :key="tool.name"
        class="flex items-center gap-4 py-2 first:border-t"
      >
        <div class="min-w-0 flex-1">
          <p class="truncate font-mono text-xs">
            {{ tool.name }}
            <span v-if="tool.overCap" class="ml-1 font-sans text-warning">Not offered</span>
          </p>
          <p class="truncate text-xs text-muted" :title="tool.description">
            {{ tool.description }}
          </p>
        </div>
        <label class="flex shrink-0 items-center gap-1.5 text-xs text-muted">
          <input
            type="checkbox"
            class="checkbox checkbox-xs"
            :aria-label="`Read-only: ${tool.name}`"
            :checked="tool.readOnly"
            @change="change('tool', { tool: tool.name, readOnly: !tool.readOnly })"
          />
          Read-only
        </label>
        <input
          type="checkbox"
          class="toggle toggle-primary toggle-xs"
          :aria-label="`Use ${tool.name}`"
          :checked="tool.enabled"
          @change="change('tool', { tool: tool.name, enabled: !tool.enabled })"
        />
      </li>
    </ul>
  </div>
</template>
