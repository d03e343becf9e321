<script setup lang="ts">
import { KeyRound } from '@lucide/vue'
import { computed, ref } from 'vue'
import { chatAccess, withMail } from '@core/policy/access'
import { changeSessionGrants } from '@core/policy/grants'
import type { Grant, Session } from '@core/schema'
import { plural } from '@core/util/format'
import { useMailAccounts } from '../mail/accounts'
import AccessList from '../scheduler/AccessList.vue'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import { useToasts } from '../ui/toasts'

const props = defineProps<{ session: Session }>()
const open = ref(false)
const accounts = useMailAccounts()
const access = computed(() => withMail(chatAccess(props.session), accounts.all))
const { attempt } = useToasts()
void attempt(accounts.refresh)

const takeBack = (grant: Grant): Promise<unknown> =>
  attempt(() => changeSessionGrants(useServices(), props.session.id, { remove: [grant] }))
</script>

<template>
  <button class="btn btn-ghost btn-sm text-muted" @click="open = true">
    <KeyRound />{{ plural(session.grants.length, 'grant') }}
  </button>
  <AppDialog
    v-model:open="open"
    title="Grants"
    description="What the agent may do in this session without asking."
  >
    <AccessList v-slot="{ permission: { id, source } }" :permissions="access">
      <button v-if="source === 'grant'" class="btn btn-xs" @click="takeBack(id)">Take back</button>
    </AccessList>
  </AppDialog>
</template>
