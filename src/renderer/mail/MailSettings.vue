<script setup lang="ts">
import { Mail, Pencil, X } from '@lucide/vue'
import { reactive, ref } from 'vue'
import type { MailAccount } from '@core/schema/mail'
import { messageOf } from '@core/util/errors'
import AppDialog from '../ui/AppDialog.vue'
import IconButton from '../ui/IconButton.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import { useToasts } from '../ui/toasts'
import WarningLine from '../ui/WarningLine.vue'
import { useMailAccounts } from './accounts'
import MailAccountDialog from './MailAccountDialog.vue'

const accounts = useMailAccounts()
const { attempt } = useToasts()
const editing = ref<{ account?: MailAccount }>()
const removing = ref('')
/** The problems that each account's last test found. */
const tests = reactive(new Map<string, string[] | 'running'>())
void attempt(accounts.refresh)

function problemsOf(name: string): string[] | undefined {
  const test = tests.get(name)
  return test === 'running' ? undefined : test
}

function saved(name: string, problems: string[]): void {
  tests.set(name, problems)
  editing.value = undefined
}

async function test(name: string): Promise<void> {
  tests.set(name, 'running')
  tests.set(name, await accounts.test(name).catch((error) => [messageOf(error)]))
}

async function remove(): Promise<void> {
  await attempt(() => accounts.remove(removing.value))
  removing.value = ''
}
</script>

<template>
  <SettingGroup
    title="Mail accounts"
    description="Chats and tasks can read them. Sending takes your approval or a grant."
  >
    <template #actions>
      <button type="button" class="btn" @click="editing = {}">Add account</button>
    </template>
    <div
      v-for="account in accounts.all"
      :key="account.name"
      role="group"
      :aria-label="account.name"
      class="flex flex-col gap-2 px-4 py-2.5"
    >
      <div class="flex items-center gap-2.5">
        <Mail aria-hidden="true" class="shrink-0 text-muted" />
        <div class="min-w-0 flex-1 wrap-anywhere">
          <p class="font-medium">{{ account.name }}</p>
          <p class="text-xs text-muted">
            {{ account.address }} · {{ account.smtp ? 'Reads and sends' : 'Reads only' }}
            <span role="status" class="text-success">{{
              problemsOf(account.name)?.length === 0 ? '· Connected' : ''
            }}</span>
          </p>
        </div>
        <button
          type="button"
          class="btn btn-sm"
          :disabled="tests.get(account.name) === 'running'"
          @click="test(account.name)"
        >
          Test
        </button>
        <IconButton
          :icon="Pencil"
          :label="`Change ${account.name}`"
          @click="editing = { account }"
        />
        <IconButton :icon="X" :label="`Remove ${account.name}`" @click="removing = account.name" />
      </div>
      <WarningLine v-for="problem in problemsOf(account.name)" :key="problem">{{
        problem
      }}</WarningLine>
    </div>
    <p v-if="accounts.all.length === 0" class="px-4 py-3 text-muted">No mail accounts yet.</p>
  </SettingGroup>

  <MailAccountDialog
    v-if="editing"
    :account="editing.account"
    @close="editing = undefined"
    @saved="saved"
  />

  <AppDialog
    v-if="removing"
    open
    :title="`Remove ${removing}?`"
    description="Its password is deleted, and the tasks and channels that use it stop working. The mail stays on its server."
    @update:open="removing = ''"
  >
    <template #actions>
      <button type="button" class="btn" @click="removing = ''">Cancel</button>
      <button type="button" class="btn btn-error" @click="remove">Remove</button>
    </template>
  </AppDialog>
</template>
