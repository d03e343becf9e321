<script setup lang="ts">
import { computed } from 'vue'
import { UNTIL_RESUMED, type Settings } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { HOUR_MS } from '@core/util/clock'
import { formatClock } from '@core/util/format'
import { useData } from '../state/data'
import { useNow } from '../state/now'
import { useServices } from '../state/services'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'

const MOST_AT_ONCE = 6

const { store, clock } = useServices()
const data = useData()
const now = useNow()
const toasts = useToasts()

const save = (change: Partial<Settings>): void =>
  void toasts.attempt(() => updateSettings(store, change))

const atOnce = computed({
  get: () => data.settings.maxActiveRuns,
  set: (maxActiveRuns) => save({ maxActiveRuns }),
})

const pause = computed(() => {
  const until = data.settings.pausedUntil
  if (until === null || until <= now.value) return undefined
  return `Paused until ${until === UNTIL_RESUMED ? 'you resume' : formatClock(until)}.`
})
</script>

<template>
  <SettingGroup title="Runs">
    <SettingRow
      v-slot="{ control }"
      label="Runs at once"
      hint="Further runs wait their turn. Chats never wait."
    >
      <select v-bind="control" v-model="atOnce" class="select w-20">
        <option v-for="count in Math.max(MOST_AT_ONCE, atOnce)" :key="count" :value="count">
          {{ count }}
        </option>
      </select>
    </SettingRow>
    <SettingRow label="Pause all" :hint="pause ?? 'No task starts by itself. Run now still works.'">
      <button v-if="pause" class="btn" @click="save({ pausedUntil: null })">Resume all</button>
      <template v-else>
        <button class="btn" @click="save({ pausedUntil: clock.now() + HOUR_MS })">
          For an hour
        </button>
        <button class="btn" @click="save({ pausedUntil: UNTIL_RESUMED })">Until resumed</button>
      </template>
    </SettingRow>
  </SettingGroup>
</template>
