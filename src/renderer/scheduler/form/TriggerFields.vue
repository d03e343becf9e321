<script setup lang="ts">
import { Send } from '@lucide/vue'
import { computed, type Component } from 'vue'
import SegmentedControl from '../../ui/SegmentedControl.vue'
import TaskEvents from '../events/TaskEvents.vue'
import { TRIGGERS } from './choices'
import FileFields from './FileFields.vue'
import MailFields from './MailFields.vue'
import SchedulePreview from './SchedulePreview.vue'
import { useForm } from './task-form'
import WebhookFields from './WebhookFields.vue'
import WhenFields from './WhenFields.vue'
import WordsField from './WordsField.vue'

type Choice = (typeof TRIGGERS)[number]['value']

const EVENT_FIELDS: Partial<Record<Choice, Component>> = {
  webhook: WebhookFields,
  file: FileFields,
  mail: MailFields,
}

defineEmits<{ test: [] }>()
const { fields, stored } = useForm()

// Kept while another trigger is shown, so switching loses nothing.
let scheduleMode: typeof fields.mode = 'every'
const trigger = computed<Choice>({
  get: () => TRIGGERS.find(({ value }) => value === fields.mode)?.value ?? 'schedule',
  set(choice) {
    if (trigger.value === 'schedule') scheduleMode = fields.mode
    fields.words = ''
    fields.mode = choice === 'schedule' ? scheduleMode : choice
  },
})
</script>

<template>
  <div class="flex flex-col gap-3">
    <div class="flex flex-col gap-1.5">
      <p class="font-medium" aria-hidden="true">When</p>
      <SegmentedControl v-model="trigger" label="Trigger" :options="TRIGGERS" />
    </div>
    <template v-if="trigger === 'schedule'">
      <WordsField />
      <WhenFields />
      <SchedulePreview class="mt-1" />
    </template>
    <template v-else>
      <component :is="EVENT_FIELDS[trigger]" v-if="trigger !== 'manual'" />
      <p v-else class="text-muted">
        You start it, here or with <code>zod task run</code>, and can give it text and files.
        <code v-text="'{{input}}'" /> in the prompt stands for that text.
      </p>
      <TaskEvents
        v-if="stored?.schedule.kind === trigger"
        :task="stored"
        :most="3"
        test-label="Save and test"
        @test="$emit('test')"
      />
      <div v-else class="flex flex-wrap items-center justify-end gap-x-3 gap-y-1">
        <p v-if="trigger === 'webhook'" class="min-w-40 flex-1 text-xs text-muted">
          Saving shows its address and its secret.
        </p>
        <button type="button" class="btn btn-xs" @click="$emit('test')">
          <Send class="size-3" />Save and test
        </button>
      </div>
    </template>
  </div>
</template>
