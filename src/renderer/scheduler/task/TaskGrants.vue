<script setup lang="ts">
import type { Grant, Task } from '@core/schema'
import { setGrants } from '@core/tasks/save'
import { useServices } from '../../state/services'
import { useToasts } from '../../ui/toasts'
import DrawerSection from '../DrawerSection.vue'
import GrantList from '../GrantList.vue'

const props = defineProps<{ task: Task }>()
const services = useServices()
const { attempt } = useToasts()

function takeBack(grant: Grant): void {
  const rest = props.task.grants.filter((held) => held !== grant)
  void attempt(() => setGrants(services, props.task.id, rest))
}
</script>

<template>
  <DrawerSection title="Grants">
    <GrantList v-if="task.grants.length > 0" v-slot="{ grant }" :grants="task.grants">
      <button class="btn btn-xs" :aria-label="`Take back ${grant}`" @click="takeBack(grant)">
        Take back
      </button>
    </GrantList>
    <p v-else class="text-muted">None. It asks before it acts outside Zod.</p>
  </DrawerSection>
</template>
