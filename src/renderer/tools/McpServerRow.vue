<script setup lang="ts">
import { ChevronRight, LogIn, LogOut, RotateCw, ScrollText, Trash } from '@lucide/vue'
import { computed, ref } from 'vue'
import type { McpServer } from '@core/api/types'
import { plural } from '@core/util/format'
import AppMenu from '../ui/AppMenu.vue'
import type { MenuItem } from '../ui/menu'
import type { Status } from '../ui/status'
import StatusMark from '../ui/StatusMark.vue'
import { useToasts } from '../ui/toasts'
import { useMcp } from './mcp'
import McpLogDialog from './McpLogDialog.vue'
import McpRemoveDialog from './McpRemoveDialog.vue'
import McpSignInDialog from './McpSignInDialog.vue'
import McpToolList from './McpToolList.vue'

const MARKS: Record<McpServer['status'], { status: Status; label: string }> = {
  disabled: { status: 'paused', label: 'Off' },
  idle: { status: 'idle', label: 'Idle' },
  starting: { status: 'running', label: 'Starting' },
  running: { status: 'ok', label: 'Connected' },
  'sign-in needed': { status: 'waiting', label: 'Sign-in needed' },
  failed: { status: 'failed', label: 'Failed' },
}

const { server } = defineProps<{ server: McpServer }>()
const mcp = useMcp()
const { attempt } = useToasts()
const expanded = ref(false)
const dialog = ref<'log' | 'sign-in' | 'remove'>()
const overCap = computed(() => server.tools.filter((tool) => tool.overCap).length)

const ownItem = computed((): MenuItem => {
  if (server.transport === 'stdio')
    return { label: 'Show log', icon: ScrollText, run: () => (dialog.value = 'log') }
  if (server.signedIn)
    return { label: 'Sign out', icon: LogOut, run: () => mcp.change('sign-out', server.name) }
  return { label: 'Sign in', icon: LogIn, run: () => (dialog.value = 'sign-in') }
})
const items = computed((): MenuItem[] => [
  {
    label: 'Restart',
    icon: RotateCw,
    disabled: !server.enabled,
    run: () => mcp.change('restart', server.name),
  },
  ownItem.value,
  { label: 'Remove', icon: Trash, danger: true, run: () => (dialog.value = 'remove') },
])
</script>

<template>
  <div role="group" :aria-label="server.name">
    <div class="flex items-center gap-3 px-4 py-3">
      <button
        type="button"
        class="flex min-w-0 flex-1 cursor-pointer items-center gap-2 text-left"
        :aria-expanded="expanded"
        @click="expanded = !expanded"
      >
        <ChevronRight
          aria-hidden="true"
          class="shrink-0 text-muted"
          :class="{ 'rotate-90': expanded }"
        />
        <span class="min-w-0">
          <span class="block truncate font-medium">
            {{ server.name }}
            <span v-if="server.tools.length > 0" class="ml-1 font-normal text-muted">{{
              plural(server.tools.length, 'tool')
            }}</span>
          </span>
          <span class="block truncate font-mono text-xs text-muted" :title="server.target">{{
            server.target
          }}</span>
        </span>
      </button>
      <StatusMark v-bind="MARKS[server.status]" class="text-xs" />
      <button
        v-if="server.status === 'sign-in needed'"
        type="button"
        class="btn btn-sm"
        @click="dialog = 'sign-in'"
      >
        Sign in
      </button>
      <input
        type="checkbox"
        class="toggle toggle-primary toggle-sm"
        :aria-label="`Use ${server.name}`"
        :checked="server.enabled"
        @change="attempt(() => mcp.change('server', server.name, { enabled: !server.enabled }))"
      />
      <AppMenu :label="`More for ${server.name}`" :items="items" />
    </div>
    <p
      v-if="server.status === 'failed'"
      class="-mt-1 pr-4 pb-3 pl-10 text-xs break-words text-error"
    >
      {{ server.error }}
    </p>
    <p v-if="overCap > 0" class="-mt-1 pr-4 pb-3 pl-10 text-xs text-warning">
      Models take only so many tools, so {{ overCap }} of these are not offered. Switch off those
      that you do not need.
    </p>
    <McpToolList v-if="expanded" :server="server" />
    <McpLogDialog v-if="dialog === 'log'" :name="server.name" @close="dialog = undefined" />
    <McpSignInDialog v-if="dialog === 'sign-in'" :name="server.name" @close="dialog = undefined" />
    <McpRemoveDialog v-if="dialog === 'remove'" :name="server.name" @close="dialog = undefined" />
  </div>
</template>
