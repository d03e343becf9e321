<script setup lang="ts">
import { ref, shallowRef } from 'vue'
import { callHost } from '@core/api/client'
import type { FoundProvider } from '@core/api/types'
import { saveProvider } from '@core/llm/providers'
import { plural } from '@core/util/format'
import { newId } from '@core/util/ids'
import { useData } from '../state/data'
import { HOST_MACHINE } from '../state/mode'
import { useServices } from '../state/services'
import { singleFlight } from '../ui/press-once'
import { useToasts } from '../ui/toasts'

const services = useServices()
const data = useData()
const { attempt, show } = useToasts()
const looking = ref(false)
const found = shallowRef<FoundProvider[]>()

async function look(): Promise<void> {
  looking.value = true
  found.value = await attempt(() => callHost(services.hostFetch, 'POST /api/providers/local'))
  looking.value = false
}

const isAdded = ({ baseUrl }: FoundProvider): boolean =>
  data.providers.some((provider) => provider.baseUrl === baseUrl)

const use = singleFlight(async (server: FoundProvider): Promise<void> => {
  // A saved size would count as the user's own, and outlast a change on the server.
  const models = server.models.map(({ id }) => ({ id }))
  await saveProvider(services, { id: newId(), ...server, models })
  show(`${server.name} is connected.`)
})
</script>

<template>
  <div class="flex flex-col gap-2.5">
    <div class="flex flex-wrap items-center gap-2">
      <slot><p class="min-w-48 flex-1 text-muted">Running Ollama or LM Studio?</p></slot>
      <div class="flex gap-2">
        <button class="btn btn-sm" :disabled="looking" @click="look">
          Look on {{ HOST_MACHINE }}
        </button>
        <slot name="actions" />
      </div>
    </div>
    <div role="status" class="flex flex-col gap-2 empty:hidden">
      <p v-if="found?.length === 0" class="text-muted">
        Neither Ollama nor LM Studio answered. Start its server and look again.
      </p>
      <div v-for="server in found" :key="server.preset" class="flex items-center gap-2">
        <p class="min-w-0 flex-1 truncate">
          <span class="font-medium">{{ server.name }}</span>
          has {{ plural(server.models.length, 'model') }}
          <span class="text-muted">
            {{ server.models.map(({ id }) => id).join(', ') || 'Download one, then look again.' }}
          </span>
        </p>
        <span v-if="isAdded(server)" class="text-muted">Added</span>
        <button
          v-else-if="server.models.length > 0"
          class="btn btn-sm"
          @click="attempt(() => use(server))"
        >
          Use {{ server.name }}
        </button>
      </div>
    </div>
  </div>
</template>
