<script setup lang="ts">
import { forgetEvents } from '@core/actions/events'
import { setWebhook } from '@core/api/calls'
import type { Task } from '@core/schema'
import { deleteTask } from '@core/tasks/save'
import { useNavigation } from '../state/navigation'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import { useToasts } from '../ui/toasts'
import { useTaskActions } from './task-actions'

const services = useServices()
const actions = useTaskActions()
const navigation = useNavigation()
const { attempt } = useToasts()

function remove(task: Task): void {
  actions.deleting = undefined
  void attempt(async () => {
    await deleteTask(services, task.id)
    navigation.go({ drawer: 'tasks' })
    await forgetEvents(services, task)
    if (task.webhook) await setWebhook(services.hostFetch, task.id, null)
  })
}
</script>

<template>
  <AppDialog
    v-if="actions.deleting"
    open
    :title="`Delete “${actions.deleting.name}”?`"
    description="It will not run again, a run under way is stopped, and queued ones are dropped. Its sessions stay."
    @update:open="actions.deleting = undefined"
  >
    <template #actions>
      <button class="btn" @click="actions.deleting = undefined">Keep it</button>
      <button class="btn btn-error" @click="remove(actions.deleting)">Delete</button>
    </template>
  </AppDialog>
</template>
