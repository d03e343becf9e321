<script setup lang="ts">
import { LockKeyhole, Pencil, X } from '@lucide/vue'
import { ref } from 'vue'
import { secretPlaceholder, type NamedSecret } from '@core/schema/secret'
import { messageOf } from '@core/util/errors'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'
import IconButton from '../ui/IconButton.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import { useToasts } from '../ui/toasts'
import { useSecrets } from './secrets'

const secrets = useSecrets()
const { attempt } = useToasts()
const form = ref<{ name: string; hosts: string; value: string }>()
const problem = ref('')
const removing = ref('')
void attempt(secrets.refresh)

function open({ name, hosts, isAddress }: NamedSecret): void {
  form.value = { name, hosts: isAddress ? '' : hosts.join(', '), value: '' }
  problem.value = ''
}

async function save(): Promise<void> {
  if (!form.value) return
  const { name, hosts, value } = form.value
  const saving = secrets.set({ name: name.trim(), hosts: [hosts] }, value)
  problem.value = await saving.then(() => '', messageOf)
  if (!problem.value) form.value = undefined
}

async function remove(): Promise<void> {
  await attempt(() => secrets.remove(removing.value))
  removing.value = ''
}
</script>

<template>
  <SettingGroup
    title="Secrets"
    description="Keys for APIs, and private addresses such as a calendar's. Zod sends each to its own hosts only, and no model sees it."
  >
    <template #actions>
      <button type="button" class="btn" @click="open({ name: '', hosts: [] })">Add secret</button>
    </template>
    <div v-for="secret in secrets.all" :key="secret.name" class="flex items-center gap-2 px-4 py-2">
      <LockKeyhole aria-hidden="true" class="shrink-0 text-muted" />
      <div class="min-w-0 flex-1 wrap-anywhere">
        <p class="font-mono text-xs">{{ secretPlaceholder(secret.name) }}</p>
        <p class="text-xs text-muted">
          {{ secret.isAddress ? 'An address at ' : '' }}{{ secret.hosts.join(', ') }}
        </p>
      </div>
      <IconButton :icon="Pencil" :label="`Replace ${secret.name}`" @click="open(secret)" />
      <IconButton :icon="X" :label="`Remove ${secret.name}`" @click="removing = secret.name" />
    </div>
    <p v-if="secrets.all.length === 0" class="px-4 py-3 text-muted">No secrets yet.</p>
  </SettingGroup>

  <AppDialog
    v-if="form"
    open
    title="Save a secret"
    description="Zod never shows it again, so changing its hosts takes the value too."
    @update:open="form = undefined"
  >
    <form id="secret" class="flex flex-col gap-4" @submit.prevent="save">
      <FormField
        v-slot="{ control }"
        label="Name"
        :hint="`Prompts and headers call it ${secretPlaceholder(form.name.trim() || 'NAME')}.`"
      >
        <input v-bind="control" v-model="form.name" class="input w-full" placeholder="GITHUB" />
      </FormField>
      <FormField
        v-slot="{ control }"
        label="Hosts"
        hint="Separate several with commas. Leave it empty if the value is an address."
      >
        <input
          v-bind="control"
          v-model="form.hosts"
          class="input w-full"
          placeholder="api.github.com"
          spellcheck="false"
          autocapitalize="off"
          autocorrect="off"
        />
      </FormField>
      <FormField v-slot="{ control }" label="Value">
        <input
          v-bind="control"
          v-model="form.value"
          type="password"
          autocomplete="off"
          class="input w-full"
        />
      </FormField>
      <p v-if="problem" role="alert" class="text-xs text-error">{{ problem }}</p>
    </form>
    <template #actions>
      <button type="button" class="btn" @click="form = undefined">Cancel</button>
      <button form="secret" class="btn btn-primary">Save</button>
    </template>
  </AppDialog>

  <AppDialog
    v-if="removing"
    open
    :title="`Remove ${removing}?`"
    description="Its value is deleted, and requests that name it will fail."
    @update:open="removing = ''"
  >
    <template #actions>
      <button type="button" class="btn" @click="removing = ''">Cancel</button>
      <button type="button" class="btn btn-error" @click="remove">Remove</button>
    </template>
  </AppDialog>
</template>
