<script setup lang="ts">
import { GitCompareArrows } from '@lucide/vue'
import { computed, defineAsyncComponent, nextTick, onMounted, ref, useTemplateRef } from 'vue'
import { tryWatch } from '@core/tasks/try-watch'
import { DEFAULT_COMPARED } from '@core/util/limits'
import { useData } from '../../state/data'
import { useNavigation } from '../../state/navigation'
import { useServices } from '../../state/services'
import EditConflict from '../../ui/EditConflict.vue'
import { isTouch } from '../../ui/screen'
import { useToasts } from '../../ui/toasts'
import WarningLine from '../../ui/WarningLine.vue'
import AlwaysOnOffer from '../AlwaysOnOffer.vue'
import DrawerHeader from '../DrawerHeader.vue'
import { useTaskActions } from '../task-actions'
import BudgetSection from './BudgetSection.vue'
import ChecksSection from './ChecksSection.vue'
import DeliveryFields from './DeliveryFields.vue'
import type { FormStart } from './edits'
import InputField from './InputField.vue'
import NotifySection from './NotifySection.vue'
import { provideForm } from './task-form'
import TimingSection from './TimingSection.vue'
import ToolsSection from './ToolsSection.vue'
import TriggerFields from './TriggerFields.vue'
import WatchSection from './WatchSection.vue'
import WorkField from './WorkField.vue'

const CompareDialog = defineAsyncComponent(() => import('../../review/CompareDialog.vue'))

const props = defineProps<{ start: FormStart }>()
const emit = defineEmits<{ saved: [taskId: string] }>()

const navigation = useNavigation()
const actions = useTaskActions()
const { hostTools } = useServices()
const { attempt, fail } = useToasts()
const data = useData()
const { fields, stored, draft, isResumed, conflicts, errors, validate, save, discard } =
  provideForm(props.start)
const offer = useTemplateRef('offer')
const element = useTemplateRef('element')
const isSaving = ref(false)
const isComparing = ref(false)
const canCompare = computed(
  () => fields.command === undefined && !!data.progress.get(stored.value?.id ?? '')?.lastRun,
)

const focus = (selector: string): void =>
  element.value?.querySelector<HTMLElement>(selector)?.focus()
onMounted(() => isTouch.value || focus('textarea'))

async function submit({ thenTest = false } = {}): Promise<void> {
  if (isSaving.value) return
  isSaving.value = true
  const task = await attempt(save)
  if (task) {
    void tryWatch(hostTools, task).then((warnings) => warnings.forEach(fail))
    await offer.value?.settle()
    if (task.schedule.kind === 'webhook') await actions.makeSecret(task.id, { ifMissing: true })
    if (thenTest) actions.inputFor = task.id
    return emit('saved', task.id)
  }
  isSaving.value = false
  await showProblem()
}

async function showProblem(): Promise<void> {
  await nextTick()
  element.value?.querySelector('[role=alert]')?.scrollIntoView({ block: 'center' })
  focus('[aria-invalid=true]')
}

async function compare(): Promise<void> {
  isComparing.value = validate()
  if (!isComparing.value) await showProblem()
}

async function useEdit(): Promise<void> {
  isComparing.value = false
  await submit()
}

function cancel(): void {
  discard()
  navigation.go({ drawer: 'tasks' })
}
</script>

<template>
  <DrawerHeader :title="start.taskId ? 'Edit task' : 'New task'" :back="{ drawer: 'tasks' }" />
  <form
    ref="element"
    novalidate
    class="flex min-h-0 flex-1 flex-col"
    @submit.prevent="submit()"
    @keydown.ctrl.enter.prevent="submit()"
    @keydown.meta.enter.prevent="submit()"
  >
    <div class="relative flex-1 overflow-y-auto">
      <div class="flex flex-col gap-4 p-4">
        <p v-if="isResumed" role="status" class="text-xs text-warning">
          Your unsaved changes are still here. Cancel drops them.
        </p>
        <WorkField />
        <WarningLine v-if="start.filesLeftOut?.length">
          A task cannot keep attachments, so it will not get {{ start.filesLeftOut.join(', ') }}. To
          have it read a file, allow its folder under Tools, and name the file in the prompt.
        </WarningLine>
        <TriggerFields @test="submit({ thenTest: true })" />
        <InputField
          v-model="fields.name"
          label="Name"
          placeholder="Taken from the first words"
          :error="errors.name"
        />
        <DeliveryFields />
      </div>
      <div class="divide-y border-t">
        <WatchSection />
        <ToolsSection />
        <ChecksSection />
        <NotifySection />
        <BudgetSection />
        <TimingSection />
      </div>
    </div>
    <p v-if="stored && !stored.enabled" role="status" class="border-t px-4 py-2 text-xs text-muted">
      This task is off.
      {{ draft.enabled ? 'Saving turns it on for its new time.' : 'It stays off when you save.' }}
    </p>
    <AlwaysOnOffer ref="offer" />
    <EditConflict :fields="conflicts" class="mx-4 my-3" />
    <div class="flex flex-wrap justify-end gap-2 border-t px-4 py-3">
      <button v-if="canCompare" type="button" class="btn mr-auto phone:w-full" @click="compare">
        <GitCompareArrows />Try on the last {{ DEFAULT_COMPARED }} runs
      </button>
      <button type="button" class="btn btn-ghost" @click="cancel">Cancel</button>
      <button class="btn px-5 btn-primary" :disabled="isSaving">
        {{ conflicts.length > 0 ? 'Save mine' : 'Save' }}
      </button>
    </div>
  </form>
  <CompareDialog
    v-if="isComparing && stored"
    :task="stored"
    :draft
    @close="isComparing = false"
    @use="useEdit"
  />
</template>
