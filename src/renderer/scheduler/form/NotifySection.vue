<script setup lang="ts">
import { computed, ref, watch } from 'vue'
import { describeDuration } from '@core/schedule/describe'
import { parseDuration } from '@core/schedule/words'
import ChannelsField from '../../channels/ChannelsField.vue'
import { useData } from '../../state/data'
import CheckField from './CheckField.vue'
import ChoiceField from './ChoiceField.vue'
import { NOTIFY_CHOICES, WEBHOOK_LABELS } from './choices'
import FoldedSection from './FoldedSection.vue'
import InputField from './InputField.vue'
import { useForm } from './task-form'

const { fields, errors, stored } = useForm()
const data = useData()

/** Text that is not a length gives 0, which saving refuses. */
function lengthOf(text: string): number | null {
  try {
    return text.trim() ? parseDuration(text) : null
  } catch {
    return 0
  }
}

const urgent = computed({
  get: () => fields.urgent ?? false,
  set: (on) => (fields.urgent = on || undefined),
})
const hasQuietHours = computed(() => data.settings.quietHours !== null)

const alertAfter = ref('')
watch(alertAfter, (text) => (fields.alertAfterMs = lengthOf(text)))
watch(
  () => fields.alertAfterMs ?? null,
  (ms) => {
    if (ms !== lengthOf(alertAfter.value)) alertAfter.value = ms ? describeDuration(ms) : ''
  },
  { immediate: true },
)
</script>

<template>
  <FoldedSection
    title="Notifications and webhook"
    :note="fields.webhook !== 'none' && WEBHOOK_LABELS[fields.webhook]"
    :has-error="!!(errors.webhookUrl || errors.alertAfter || errors.send)"
  >
    <CheckField
      v-model="fields.onlyIfNews"
      label="Only tell me if there is something to report"
      hint="A run with no news ends quietly, with no session and no notification."
    />
    <div class="grid grid-cols-2 gap-3">
      <ChoiceField v-model="fields.notify" label="Notify me" :choices="NOTIFY_CHOICES" />
      <ChoiceField v-model="fields.webhook" label="Post results as" :choices="WEBHOOK_LABELS" />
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
    <CheckField
      v-if="fields.webhook === 'json'"
      v-model="fields.webhookAll"
      label="Send every kind of message"
      hint="The webhook also gets approvals, reminders and alerts."
    />
    <ChannelsField v-model="fields.send" :error="errors.send" />
    <CheckField
      v-if="hasQuietHours || urgent"
      v-model="urgent"
      label="Urgent"
      hint="Its messages go out during quiet hours too."
    />
    <InputField
      v-model="alertAfter"
      label="Alert me if it has not succeeded for"
      placeholder="Such as 2 days"
      hint="Once for each silence, even with notifications set to never."
      :error="errors.alertAfter"
    />
  </FoldedSection>
</template>
