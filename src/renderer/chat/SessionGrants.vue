<script setup lang="ts">
import { plural } from '@core/util/format'
import type { Grant, Session } from '@core/schema'
import { updateSession } from '@core/actions/sessions'
import { KeyRound } from '@lucide/vue'
import { ref } from 'vue'
import GrantList from '../scheduler/GrantList.vue'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import { useToasts } from '../ui/toasts'

const props = defineProps<{ session: Session }>()
const open = ref(false)
const { attempt } = useToasts()

function takeBack(grant: Grant): Promise<void> {
  const { id, grants } = props.session
  return attempt(() =>
    updateSession(useServices(), id, { grants: grants.filter((kept) => kept !== grant) }),
  )
}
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
    <GrantList v-slot="{ grant }" :grants="session.grants">
      <button class="btn btn-xs" @click="takeBack(grant)">Take back</button>
    </GrantList>
  </AppDialog>
</template>
