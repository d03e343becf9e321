<script setup lang="ts">
import { commandGrant } from '@core/policy/commands'
import { typedHosts } from '@core/policy/hosts'
import { isMailAddress, recipientGrant, SEND_MAIL } from '@core/policy/mail'
import type { Grant } from '@core/schema'
import { requestGrant } from '@core/schema/grant'
import { computedAsync } from '@vueuse/core'
import { computed, reactive, ref } from 'vue'
import { useServices } from '../../state/services'
import { useSecrets } from '../../tools/secrets'
import { useToasts } from '../../ui/toasts'
import { grantLabel } from '../grant-words'
import { useForm } from './task-form'

const grants = defineModel<Grant[]>({ required: true })
const { hostTools } = useServices()

async function listGuarded(): Promise<Grant[]> {
  const { tools } = await hostTools.list(null)
  return tools.filter((tool) => tool.effect !== 'read').map((tool) => tool.label)
}
const guarded = computedAsync(listGuarded, [], { onError: useToasts().fail })

const { fields } = useForm()
const secrets = useSecrets()
void useToasts().attempt(secrets.refresh)

/** The APIs that it may mean: the prompt's sites without their `www.` twins, and the secrets' hosts. */
const apis = computed(() => {
  const named = typedHosts(fields.prompt)
  return [
    ...named.filter((host) => !named.some((bare) => host === `www.${bare}`)),
    ...secrets.all.flatMap(({ hosts }) => hosts.map((host) => host.replace('http://', ''))),
  ].map(requestGrant)
})

/** The mail addresses in the prompt, once an account can send. */
const recipients = computed(() => {
  const words = guarded.value.includes(SEND_MAIL) ? fields.prompt.match(/[\w.+-]+@[\w.-]*\w/g) : []
  return words?.filter(isMailAddress).map((address) => recipientGrant([address])) ?? []
})

// A grant for one site stays listed when unticked, as nothing else here could bring it back.
const held = reactive([...grants.value])
const offered = computed(
  () => new Set([...held, ...guarded.value, ...apis.value, ...recipients.value, ...grants.value]),
)

const command = ref('')
function grantCommand(): void {
  if (!command.value.trim()) return
  const grant = commandGrant(command.value)
  held.unshift(grant)
  grants.value = [...new Set([...grants.value, grant])]
  command.value = ''
}
</script>

<template>
  <fieldset class="min-w-0">
    <legend class="mb-1.5 font-medium">Grants</legend>
    <div class="max-h-64 overflow-y-auto">
      <label v-for="grant in offered" :key="grant" class="flex min-h-7 items-center gap-2.5">
        <input
          v-model="grants"
          type="checkbox"
          class="checkbox checkbox-sm checked:checkbox-primary"
          :value="grant"
        />
        <span class="min-w-0 break-words">{{ grantLabel(grant) }}</span>
      </label>
    </div>
    <div class="mt-1.5 flex gap-2">
      <input
        v-model="command"
        aria-label="A command to grant, word for word"
        placeholder="One command, such as npm test"
        class="input min-w-0 flex-1 input-sm"
        spellcheck="false"
        autocapitalize="off"
        @keydown.enter.exact.prevent="grantCommand"
        @blur="grantCommand"
      />
      <button type="button" class="btn btn-sm" @click="grantCommand">Grant</button>
    </div>
    <p class="mt-1 text-xs text-muted">Without a grant, the run waits for your approval.</p>
  </fieldset>
</template>
