<script setup lang="ts">
import { computed } from 'vue'
import { plural } from '@core/util/format'
import { updateSettings } from '@core/store/settings'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'

const { setting } = defineProps<{
  setting: 'keepRunsDays' | 'keepRunSessionsDays'
  label: string
  hint: string
}>()

const { store } = useServices()
const data = useData()

const days = computed({
  get: () => data.settings[setting],
  set: (value) => useToasts().attempt(() => updateSettings(store, { [setting]: value })),
})

// An imported profile may hold a number that is not on offer.
const choices = computed(() =>
  [...new Set([7, 30, 90, 365, days.value ?? 90])].sort((a, b) => a - b),
)
</script>

<template>
  <SettingRow v-slot="{ control }" :label :hint>
    <select v-model="days" v-bind="control" class="select w-32">
      <option v-for="choice in choices" :key="choice" :value="choice">
        {{ plural(choice, 'day') }}
      </option>
      <option :value="null">For ever</option>
    </select>
  </SettingRow>
</template>
