<script setup lang="ts">
import { computed, watch } from 'vue'
import { useData } from '../../state/data'
import { useNavigation } from '../../state/navigation'
import { useTaskActions } from '../task-actions'
import InputDialog from './InputDialog.vue'
import SecretDialog from './SecretDialog.vue'

const data = useData()
const navigation = useNavigation()
const actions = useTaskActions()
const task = computed(() => data.taskById.get(actions.inputFor ?? ''))

// The tray asks for the dialog. The request is taken out, so that Back does not open it again.
watch(
  () => navigation.drawer,
  (place) => {
    if (place?.drawer !== 'task' || !place.withInput) return
    navigation.go({ drawer: 'task', taskId: place.taskId })
    actions.inputFor = place.taskId
  },
  { immediate: true },
)
</script>

<template>
  <SecretDialog
    v-if="actions.newSecret"
    v-bind="actions.newSecret"
    @close="actions.newSecret = undefined"
  />
  <InputDialog v-else-if="task" :key="task.id" :task="task" @close="actions.inputFor = undefined" />
</template>
