<script setup lang="ts">
import { computedAsync } from '@vueuse/core'
import { computed } from 'vue'
import {
  effectiveAccess,
  withheldAccess,
  withMail,
  withSandboxStatus,
  withSecrets,
} from '@core/policy/access'
import { whyNoSandbox } from '@core/policy/commands'
import { allowInHost, changeTaskGrants } from '@core/policy/grants'
import type { Task } from '@core/schema'
import { useMailAccounts } from '../../mail/accounts'
import { useData } from '../../state/data'
import { useServices } from '../../state/services'
import { useSecrets } from '../../tools/secrets'
import { useToasts } from '../../ui/toasts'
import AccessList from '../AccessList.vue'
import DrawerSection from '../DrawerSection.vue'

const { task } = defineProps<{ task: Task }>()
const services = useServices()
const data = useData()
const { attempt } = useToasts()
const secrets = useSecrets()
const accounts = useMailAccounts()
void attempt(secrets.refresh)
void attempt(accounts.refresh)

const harness = computed(() => data.harnesses.find(({ id }) => id === task.harnessId))
const own = computed(() => withSecrets(effectiveAccess(task, harness.value), secrets.all))
const noSandbox = computedAsync(() => whyNoSandbox(services.hostFetch, own.value), null, {
  onError: useToasts().fail,
})
const access = computed(() => withSandboxStatus(withMail(own.value, accounts.all), noSandbox.value))
const withheld = computed(() => withheldAccess(task, harness.value))

const takeBack = (id: string): Promise<Task> =>
  changeTaskGrants(services, task.id, { remove: [id] })

async function allow(id: string): Promise<void> {
  await allowInHost(services.hostFetch, task, [id])
  await changeTaskGrants(services, task.id, { add: [id] })
}
</script>

<template>
  <DrawerSection title="Without asking, it may">
    <AccessList v-slot="{ permission: { id, source } }" :permissions="access">
      <button
        v-if="source === 'grant'"
        class="btn btn-xs"
        :aria-label="`Take back ${id}`"
        @click="attempt(() => takeBack(id))"
      >
        Take back
      </button>
    </AccessList>
    <p v-if="!task.command" class="text-xs text-muted">
      It can also use tools that only read. It asks before anything else.
    </p>
  </DrawerSection>
  <DrawerSection v-if="withheld.length > 0" title="Declined on import">
    <AccessList v-slot="{ permission: { id } }" :permissions="withheld">
      <button class="btn btn-xs" :aria-label="`Allow ${id}`" @click="attempt(() => allow(id))">
        Allow
      </button>
    </AccessList>
  </DrawerSection>
</template>
