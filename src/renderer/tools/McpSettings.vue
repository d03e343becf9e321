<script setup lang="ts">
import { Plug, Plus } from '@lucide/vue'
import { useTimeoutPoll } from '@vueuse/core'
import { ref } from 'vue'
import { messageOf } from '@core/util/errors'
import EmptyState from '../ui/EmptyState.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import { useMcp } from './mcp'
import McpAddDialog from './McpAddDialog.vue'
import McpServerRow from './McpServerRow.vue'

const mcp = useMcp()
const adding = ref(false)
const problem = ref('')

// Servers start and stop by themselves.
useTimeoutPoll(
  async () => {
    problem.value = await mcp.refresh().then(() => '', messageOf)
  },
  1_500,
  { immediateCallback: true },
)
</script>

<template>
  <SettingGroup
    title="MCP servers"
    description="Each starts when it is needed and stops when idle."
  >
    <template #actions>
      <button type="button" class="btn btn-sm" @click="adding = true">
        <Plus aria-hidden="true" /> Add servers
      </button>
    </template>
    <p v-if="problem" role="alert" class="px-4 py-3 text-error">{{ problem }}</p>
    <p v-else-if="!mcp.servers" class="px-4 py-3 text-muted">Loading…</p>
    <EmptyState
      v-else-if="mcp.servers.length === 0"
      :icon="Plug"
      title="No servers yet"
      description="Give the agent your calendar, repositories or databases by pasting a config from Claude Desktop, Cursor or VS Code."
    />
    <McpServerRow v-for="server in mcp.servers" :key="server.name" :server="server" />
  </SettingGroup>
  <McpAddDialog v-if="adding" @close="adding = false" />
</template>
