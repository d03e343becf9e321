<script setup lang="ts">
import { MONDAY_FIRST, WEEKDAYS } from '@core/schedule/units'
import { computed } from 'vue'
import { useData } from '../../state/data'
import SegmentedControl from '../../ui/SegmentedControl.vue'
import ChoiceField from './ChoiceField.vue'
import { MODES, sameAs } from './choices'
import InputField from './InputField.vue'
import { useForm } from './task-form'
import { UNIT_MS } from './timing-fields'
import ZoneField from './ZoneField.vue'

const { fields, errors, draft } = useForm()
const data = useData()

const units = sameAs(Object.keys(UNIT_MS))
const others = computed(() =>
  Object.fromEntries(
    data.tasks.filter((task) => task.id !== draft.value.id).map((task) => [task.id, task.name]),
  ),
)
</script>

<template>
  <!-- Words that no longer say what the fields do would mislead. -->
  <div class="flex flex-col gap-3" @change="fields.words = ''">
    <SegmentedControl v-model="fields.mode" label="Schedule" :options="MODES" />

    <fieldset v-if="fields.mode === 'weekly'" aria-label="Days">
      <div class="flex gap-1">
        <input
          v-for="day in MONDAY_FIRST"
          :key="day"
          v-model="fields.days"
          type="checkbox"
          class="btn flex-1 px-0 btn-sm"
          :value="day"
          :aria-label="WEEKDAYS[day]?.slice(0, 3)"
          :aria-invalid="!!errors.days"
        />
      </div>
      <p v-if="errors.days" role="alert" class="mt-1.5 text-xs text-error">{{ errors.days }}</p>
    </fieldset>

    <div v-if="fields.mode === 'every'" class="grid grid-cols-2 gap-3">
      <InputField v-model="fields.every" label="Every" inputmode="decimal" :error="errors.every" />
      <ChoiceField v-model="fields.unit" label="Unit" :choices="units" />
    </div>
    <ChoiceField
      v-else-if="fields.mode === 'after'"
      v-model="fields.after"
      label="Task to follow"
      hint="Its result is this task's input."
      :choices="others"
      :error="errors.after"
    />
    <div
      v-else
      class="grid gap-3"
      :class="fields.mode === 'once' ? 'grid-cols-[3fr_2fr] phone:grid-cols-1' : 'grid-cols-2'"
    >
      <InputField
        v-if="fields.mode === 'once'"
        v-model="fields.at"
        label="Date and time"
        type="datetime-local"
        :error="errors.at"
      />
      <InputField
        v-else-if="fields.mode === 'cron'"
        v-model="fields.cron"
        label="Expression"
        class="font-mono"
        hint="minute hour day month weekday"
        spellcheck="false"
        autocapitalize="off"
        autocorrect="off"
        :error="errors.cron"
      />
      <InputField v-else v-model="fields.time" label="Time" type="time" :error="errors.time" />
      <ZoneField />
    </div>
  </div>
</template>
