<script setup lang="ts">
import CheckField from './CheckField.vue'
import ChoiceField from './ChoiceField.vue'
import { NOTIFY_CHOICES, WEBHOOK_LABELS } from './choices'
import FoldedSection from './FoldedSection.vue'
import InputField from './InputField.vue'
import { useForm } from './task-form'

const { fields, errors, stored } = useForm()
</script>

<template>
  <FoldedSection
    title="Notifications and webhook"
    :note="fields.webhook !== 'none' && WEBHOOK_LABELS[fields.webhook]"
    :has-error="!!errors.webhookUrl"
  >
    <CheckField
      v-model="fields.onlyIfNews"
      label="Only tell me if there is something to report"
      hint="A run with no news ends quietly, with no session and no notification."
    />
    <div class="grid grid-cols-2 gap-3">
      <ChoiceField v-model="fields.notify" label="Notify me" :choices="NOTIFY_CHOICES" />
      <ChoiceField v-model="fields.webhook" label="Webhook" :choices="WEBHOOK_LABELS" />
    </div>
    <InputField
      v-if="fields.webhook !== 'none'"
      v-model="fields.webhookUrl"
      label="Webhook URL"
      type="url"
      autocomplete="off"
      :placeholder="stored?.webhook ? 'Leave empty to keep the current one' : 'https://'"
      hint="Kept as a secret, and never shown again."
      :error="errors.webhookUrl"
    />
  </FoldedSection>
</template>
