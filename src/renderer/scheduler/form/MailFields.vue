<script setup lang="ts">
import MailAccountField from '../../mail/MailAccountField.vue'
import InputField from './InputField.vue'
import { useForm } from './task-form'

const { fields, errors } = useForm()
</script>

<template>
  <div class="flex flex-col gap-3">
    <div class="grid grid-cols-2 gap-3">
      <MailAccountField v-model="fields.mailAccount" label="Account" :error="errors.mailAccount" />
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
  </div>
</template>
