<script setup lang="ts">
import { computed } from 'vue'
import { isEventSchedule } from '@core/schema'
import ChoiceField from './ChoiceField.vue'
import { CATCH_UPS, OVERLAPS } from './choices'
import EventLimits from './EventLimits.vue'
import FoldedSection from './FoldedSection.vue'
import InputField from './InputField.vue'
import { useForm } from './task-form'
import ZoneField from './ZoneField.vue'

const { fields, errors, draft } = useForm()
const takesEvents = computed(() => isEventSchedule(draft.value.schedule))
const hasZoneAbove = computed(() => ['once', 'daily', 'weekly', 'cron'].includes(fields.mode))
</script>

<template>
  <FoldedSection
    v-if="fields.mode !== 'manual' || errors.activeHours || errors.endsAt"
    :title="takesEvents ? 'Hours and limits' : 'Hours and missed runs'"
    :has-error="
      !!(errors.activeHours ?? errors.endsAt ?? errors.eventsPerMinute ?? errors.maxQueued)
    "
  >
    <div class="grid grid-cols-2 gap-x-3 gap-y-4">
      <InputField
        v-model="fields.activeFrom"
        label="Active from"
        type="time"
        :error="errors.activeHours"
      />
      <InputField v-model="fields.activeTo" label="Active until" type="time" />
      <InputField v-model="fields.endDate" label="End date" type="date" :error="errors.endsAt" />
      <ZoneField v-if="!hasZoneAbove" />
      <p class="self-end text-xs text-muted" :class="{ 'col-span-2': !hasZoneAbove }">
        Hours and date are in {{ fields.timeZone }}. Empty means no limit.
      </p>
      <EventLimits v-if="takesEvents" />
      <template v-else>
        <ChoiceField
          v-model="fields.catchUp"
          label="Catch-up"
          hint="When due times were missed"
          :choices="CATCH_UPS"
        />
        <ChoiceField
          v-model="fields.overlap"
          label="Overlap"
          hint="When a run is still going"
          :choices="OVERLAPS"
        />
      </template>
    </div>
  </FoldedSection>
</template>
