<script setup lang="ts">
import { CloudOff, LoaderCircle } from '@lucide/vue'
import { useEventListener, useTimeout } from '@vueuse/core'
import { onMounted, ref, shallowRef, watch, type Component } from 'vue'
import { messageOf } from '@core/util/errors'
import { registerWorker } from '../background/worker-takeover'
import type { Server } from '../state/server'
import EmptyState from '../ui/EmptyState.vue'
import ConfirmDialog from './ConfirmDialog.vue'
import { connectToServer } from './connect'
import ConnectionBanner from './ConnectionBanner.vue'
import PairScreen from './PairScreen.vue'
import { askPairing, codeIn, guessDeviceName, pair } from './session'

defineProps<{ app: Component }>()

const screen = ref<'connecting' | 'pair' | 'app'>('connecting')
const server = shallowRef<Server>()
const failure = ref('')
const code = ref('')
const isSlow = useTimeout(1_000)

/** The link leaves the address bar and the history at once. `zod web` adds `&now` to its own. */
function takeLink(): { now: boolean } | undefined {
  if (!location.hash.startsWith('#pair=')) return undefined
  const now = location.hash.endsWith('&now')
  code.value = codeIn(location.hash)
  history.replaceState(null, '', '/')
  return { now }
}

async function connect(): Promise<void> {
  screen.value = 'connecting'
  const connected = connectToServer()
  server.value = connected.server
  await connected.loaded
  screen.value = 'app'
}

// Any other link waits for a press, since some link previews run a page's scripts.
async function start(): Promise<void> {
  if (takeLink()?.now) await pair(code.value, guessDeviceName()).catch(() => undefined)
  const pairing = await askPairing()
  if (pairing === 'unpaired' || pairing === 'revoked') screen.value = 'pair'
  else await connect()
}

const fail = (error: unknown): void => void (failure.value = messageOf(error))
onMounted(() => start().catch(fail))
useEventListener('hashchange', () => screen.value === 'pair' && takeLink())
// Plain http has no workers. The app then works all the same, but does not load while offline.
const installWorker = (): unknown =>
  navigator.serviceWorker && registerWorker('/server-sw.js').catch(console.error)
installWorker()
// An install fails if the connection is lost during it, and the browser does not try again.
watch(
  () => server.value?.state.value,
  (state, before) => state === 'open' && before !== 'connecting' && installWorker(),
)
</script>

<template>
  <template v-if="screen === 'app' && server">
    <component :is="app" />
    <ConnectionBanner :server />
    <ConfirmDialog />
  </template>
  <PairScreen v-else-if="screen === 'pair'" v-model:code="code" @paired="connect().catch(fail)" />
  <main v-else class="grid h-dvh place-content-center" aria-live="polite">
    <EmptyState v-if="failure" :icon="CloudOff" title="Zod could not open" :description="failure" />
    <EmptyState
      v-else-if="server?.state.value === 'blocked'"
      :icon="CloudOff"
      title="No live connection gets through"
      description="The server answers, but not on a WebSocket. Check that the proxy in front of it passes those on."
    />
    <EmptyState
      v-else-if="server?.state.value === 'lost'"
      :icon="CloudOff"
      title="The server cannot be reached"
      description="Zod opens by itself as soon as it answers."
    />
    <EmptyState v-else-if="isSlow" :icon="LoaderCircle" title="Connecting…" />
  </main>
</template>
