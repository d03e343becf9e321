<script setup lang="ts">
import { computed, ref } from 'vue'
import { useMailAccounts } from '../../mail/accounts'
import MailAccountDialog from '../../mail/MailAccountDialog.vue'
import { useToasts } from '../../ui/toasts'
import ChoiceField from './ChoiceField.vue'
import { sameAs } from './choices'
import InputField from './InputField.vue'
import { useForm } from './task-form'

const { fields, errors } = useForm()
const accounts = useMailAccounts()
const { attempt, show } = useToasts()
const adding = ref(false)

const choices = computed(() => sameAs(accounts.all.map(({ name }) => name)))

void attempt(async () => {
  await accounts.refresh()
  if (accounts.all.length === 1) fields.mailAccount ||= accounts.all[0]?.name ?? ''
})

function added(name: string, problems: string[]): void {
  fields.mailAccount = name
  adding.value = false
  for (const problem of problems) show(problem)
}
</script>

<template>
  <div class="flex flex-col gap-3">
    <div v-if="accounts.all.length === 0">
      <button type="button" class="btn" @click="adding = true">Add a mail account</button>
      <p v-if="errors.mailAccount" role="alert" class="mt-1.5 text-xs text-error">
        {{ errors.mailAccount }}
      </p>
    </div>
    <div v-else class="grid grid-cols-2 gap-3">
      <ChoiceField
        v-model="fields.mailAccount"
        label="Account"
        :choices="choices"
        :error="errors.mailAccount"
      />
      <InputField
        v-model="fields.mailbox"
        label="Mailbox"
        placeholder="INBOX"
        :error="errors.mailbox"
      />
    </div>
    <InputField
      v-model="fields.mailFrom"
      label="Only from"
      placeholder="Anyone"
      hint="Addresses, @domains or names, with commas between."
      spellcheck="false"
      autocapitalize="off"
    />
    <InputField
      v-model="fields.mailSubject"
      label="Only if the subject contains"
      placeholder="Anything"
      hint="Other mail costs no tokens, and nothing is marked as read."
    />
    <MailAccountDialog v-if="adding" @close="adding = false" @saved="added" />
  </div>
</template>
