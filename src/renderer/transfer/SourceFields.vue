<script setup lang="ts">
import { computed } from 'vue'
import { useMailAccounts } from '../mail/accounts'
import ChoiceField from '../scheduler/form/ChoiceField.vue'
import { useSecrets } from '../tools/secrets'
import { useToasts } from '../ui/toasts'

const calendar = defineModel<string>('calendar', { required: true })
const mail = defineModel<string>('mail', { required: true })

const secrets = useSecrets()
const accounts = useMailAccounts()
void useToasts().attempt(() => Promise.all([secrets.refresh(), accounts.refresh()]))

const calendars = computed(() => secrets.all.filter(({ isAddress }) => isAddress))
const choicesOf = (rows: { name: string }[]): Record<string, string> => ({
  '': 'None',
  ...Object.fromEntries(rows.map(({ name }) => [name, name])),
})
</script>

<template>
  <div class="grid gap-3 sm:grid-cols-2">
    <ChoiceField
      v-model="calendar"
      label="Calendar"
      :choices="choicesOf(calendars)"
      :hint="calendars.length > 0 ? 'Today’s events.' : 'Add its address as a secret in Settings.'"
    />
    <ChoiceField
      v-model="mail"
      label="Mail"
      :choices="choicesOf(accounts.all)"
      :hint="
        accounts.all.length > 0 ? 'Unread senders and subjects.' : 'Add an account in Settings.'
      "
    />
  </div>
</template>
