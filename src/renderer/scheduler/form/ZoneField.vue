<script setup lang="ts">
import ChoiceField from './ChoiceField.vue'
import { sameAs } from './choices'
import { useForm } from './task-form'

/** Chromium lists these zones under names that their cities no longer have. */
const RENAMED: Record<string, string> = {
  'Africa/Asmera': 'Africa/Asmara',
  'America/Godthab': 'America/Nuuk',
  'Asia/Calcutta': 'Asia/Kolkata',
  'Asia/Katmandu': 'Asia/Kathmandu',
  'Asia/Rangoon': 'Asia/Yangon',
  'Asia/Saigon': 'Asia/Ho_Chi_Minh',
  'Atlantic/Faeroe': 'Atlantic/Faroe',
  'Europe/Kiev': 'Europe/Kyiv',
  'Pacific/Enderbury': 'Pacific/Kanton',
  'Pacific/Ponape': 'Pacific/Pohnpei',
  'Pacific/Truk': 'Pacific/Chuuk',
}

const { fields, errors } = useForm()
const nameOf = (zone: string): string => RENAMED[zone] ?? zone
const others = ['UTC', ...Intl.supportedValuesOf('timeZone').map(nameOf).sort()]
const current = nameOf(fields.timeZone)
const zones = { [fields.timeZone]: current, ...sameAs(others.filter((zone) => zone !== current)) }
</script>

<template>
  <!-- The words stay and are read again in the new zone, so "in 20 minutes" does not move. -->
  <div class="min-w-0" @change.stop>
    <ChoiceField v-model="fields.timeZone" label="Zone" :choices="zones" :error="errors.timeZone" />
  </div>
</template>
