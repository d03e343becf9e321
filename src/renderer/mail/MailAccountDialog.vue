<script setup lang="ts">
import { computed, reactive, ref } from 'vue'
import { MAIL_PRESETS, NEEDS_OAUTH, type MailAccount } from '@core/schema/mail'
import { messageOf } from '@core/util/errors'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'
import { useMailAccounts } from './accounts'

const PLAIN = { spellcheck: false, autocapitalize: 'off', class: 'input w-full' }

const { account } = defineProps<{ account?: MailAccount }>()
const emit = defineEmits<{ close: []; saved: [name: string, problems: string[]] }>()
const accounts = useMailAccounts()
const provider = ref(account ? 'other' : 'gmail')
const form = reactive({
  ...{ name: '', address: '', password: '', imap: '' },
  ...account,
  smtp: account?.smtp ?? '',
})
const problem = ref('')
const busy = ref(false)

const preset = computed(() => MAIL_PRESETS[provider.value])
const usualName = computed(() => (preset.value ? provider.value : 'main'))

async function save(): Promise<void> {
  const name = form.name.trim() || usualName.value
  if (!account && accounts.all.some((each) => each.name === name))
    return void (problem.value = `There is an account named ${name} already. Give another name.`)
  const { imap, smtp } = preset.value ?? form
  problem.value = ''
  busy.value = true
  try {
    emit('saved', name, await accounts.add({ ...form, name, imap, smtp }))
  } catch (error) {
    problem.value = messageOf(error)
  }
  busy.value = false
}
</script>

<template>
  <AppDialog
    open
    :title="account ? `Change ${account.name}` : 'Add a mail account'"
    :description="account && 'Zod never shows the password again, so any change takes it too.'"
    @update:open="emit('close')"
  >
    <form id="mail-account" class="flex flex-col gap-4" novalidate @submit.prevent="save">
      <FormField v-if="!account" v-slot="{ control }" label="Provider">
        <select v-bind="control" v-model="provider" class="select w-full" @change="problem = ''">
          <option v-for="({ label }, id) in MAIL_PRESETS" :key="id" :value="id">{{ label }}</option>
          <option value="microsoft">Outlook or Microsoft 365</option>
          <option value="other">Another server</option>
        </select>
      </FormField>
      <p v-if="provider === 'microsoft'" class="text-muted">{{ NEEDS_OAUTH }}</p>
      <template v-else>
        <FormField v-slot="{ control }" label="Mail address">
          <input v-bind="{ ...control, ...PLAIN }" v-model="form.address" type="email" />
        </FormField>
        <FormField
          v-slot="{ control }"
          :label="preset ? 'App password' : 'Password'"
          :hint="preset?.help"
        >
          <input
            v-bind="control"
            v-model="form.password"
            type="password"
            autocomplete="off"
            class="input w-full"
          />
        </FormField>
        <template v-if="!preset">
          <FormField
            v-slot="{ control }"
            label="IMAP server"
            hint="If the user name is not the address, write imaps://USER@HOST."
          >
            <input
              v-bind="{ ...control, ...PLAIN }"
              v-model="form.imap"
              placeholder="imap.example.com"
            />
          </FormField>
          <FormField
            v-slot="{ control }"
            label="SMTP server"
            hint="Leave it empty, and Zod cannot send from this account."
          >
            <input
              v-bind="{ ...control, ...PLAIN }"
              v-model="form.smtp"
              placeholder="smtp.example.com:465"
            />
          </FormField>
        </template>
        <FormField v-if="!account" v-slot="{ control }" label="Name" hint="Tasks call it by this.">
          <input v-bind="{ ...control, ...PLAIN }" v-model="form.name" :placeholder="usualName" />
        </FormField>
      </template>
    </form>
    <template #actions>
      <div class="flex min-w-0 flex-1 flex-col gap-3">
        <p v-if="problem" role="alert" class="text-xs break-words text-error">{{ problem }}</p>
        <div class="flex justify-end gap-2">
          <button type="button" class="btn" @click="emit('close')">Cancel</button>
          <button
            form="mail-account"
            class="btn btn-primary"
            :disabled="busy || provider === 'microsoft'"
          >
            {{ busy ? 'Logging in…' : 'Test and save' }}
          </button>
        </div>
      </div>
    </template>
  </AppDialog>
</template>
