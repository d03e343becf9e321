<script setup lang="ts">
import type { Harness, HarnessStep, Run } from '@core/schema'
import { sameValue } from '@core/util/json'
import { ArrowLeft, Play, Plus } from '@lucide/vue'
import { computed, nextTick, ref, shallowRef, useTemplateRef } from 'vue'
import VersionsButton from '../review/VersionsButton.vue'
import { useRunView } from '../state/run-view'
import AppMenu from '../ui/AppMenu.vue'
import EditConflict from '../ui/EditConflict.vue'
import FormField from '../ui/FormField.vue'
import PageFrame from '../ui/PageFrame.vue'
import { followRename, harnessOf, newStep } from './draft'
import { useEditor } from './editor'
import HarnessGraph from './HarnessGraph.vue'
import { STEP_KINDS } from './kinds'
import StepCard from './StepCard.vue'
import { useHarnesses } from './store'
import TestResult from './TestResult.vue'
import TestRun from './TestRun.vue'

const props = defineProps<{ id: string }>()
const harnesses = useHarnesses()
const { form, saved, changed, conflicts, nameError, problemsAt, save, discard } = useEditor(
  props.id,
)
const testing = shallowRef<Harness>()
const body = useTemplateRef('body')
const draft = computed(() => harnessOf(form.value).steps)
const faulty = computed(() =>
  [...draft.value.keys()].filter((index) => problemsAt(index).length > 0),
)
const testRunId = ref<string>()
const tested = useRunView(testRunId)

async function submit(): Promise<Harness | undefined> {
  const harness = await save()
  await nextTick()
  body.value?.querySelector('[role=alert]')?.scrollIntoView({ block: 'center' })
  return harness
}

async function testRun(): Promise<void> {
  testing.value = saved.value && !changed.value ? saved.value : await submit()
}

function showTest({ id }: Run): void {
  testing.value = undefined
  testRunId.value = id
  body.value?.scrollIntoView()
}

function goToStep(index: number): void {
  const card = body.value?.querySelectorAll('[aria-label=Steps] > li')[index]
  card?.scrollIntoView({ block: 'center' })
  card?.querySelector('textarea')?.focus({ preventScroll: true })
}

function add(kind: HarnessStep['kind']): void {
  form.value.steps.push(newStep(kind, form.value.steps))
}

function move(from: number, by: number): void {
  form.value.steps.splice(from + by, 0, ...form.value.steps.splice(from, 1))
}
</script>

<template>
  <PageFrame :title="saved?.name ?? 'New harness'">
    <template #actions>
      <button class="btn btn-ghost" @click="harnesses.open()"><ArrowLeft />All harnesses</button>
      <VersionsButton v-if="saved" table="harnesses" :row="saved" class="btn-ghost" />
      <AppMenu v-if="saved" label="More" :items="harnesses.menuOf(saved)" />
    </template>
    <div ref="body" class="flex scroll-mt-6 flex-col gap-6">
      <div class="grid gap-3 @lg:grid-cols-[1fr_2fr]">
        <FormField v-slot="{ control }" label="Name" :error="nameError">
          <input v-model="form.name" v-bind="control" class="input w-full" />
        </FormField>
        <FormField v-slot="{ control }" label="Description">
          <input v-model="form.description" v-bind="control" class="input w-full" />
        </FormField>
      </div>
      <TestResult
        v-if="tested && testRunId"
        :view="tested"
        :is-outdated="!sameValue(tested.run.plan?.harness?.steps ?? draft, draft)"
        @close="testRunId = undefined"
      />
      <HarnessGraph
        v-else-if="draft.length > 0"
        :steps="draft"
        :faulty
        class="frame bg-canvas"
        @pick="goToStep"
      />
      <ol aria-label="Steps" class="flex flex-col gap-3 empty:hidden">
        <StepCard
          v-for="(step, index) in form.steps"
          :key="step.key"
          :model-value="step"
          :steps="form.steps"
          :draft
          :problems="problemsAt(index)"
          @rename="followRename(form.steps, step)"
          @move="move(index, $event)"
          @remove="form.steps.splice(index, 1)"
        />
      </ol>
      <p v-for="problem in problemsAt(null)" :key="problem" role="alert" class="text-error">
        {{ problem }}
      </p>
      <div role="group" aria-label="Add a step" class="-mt-3 flex flex-wrap gap-2">
        <button v-for="({ label }, kind) in STEP_KINDS" :key="kind" class="btn" @click="add(kind)">
          <Plus />{{ label }}
        </button>
      </div>
    </div>
    <div class="sticky bottom-0 -mb-8 flex flex-wrap items-center gap-2 border-t bg-canvas py-3">
      <EditConflict :fields="conflicts" class="w-full" />
      <p role="status" class="flex-1 text-muted">
        {{ changed ? 'Unsaved changes' : saved ? 'Saved' : '' }}
      </p>
      <button v-if="changed" class="btn btn-ghost" @click="discard">Discard</button>
      <button class="btn" @click="testRun">
        <Play />{{ changed ? 'Save and test' : 'Test run' }}
      </button>
      <button class="btn btn-primary" :disabled="saved && !changed" @click="submit">
        {{ conflicts.length > 0 ? 'Save mine' : 'Save' }}
      </button>
    </div>
    <TestRun v-if="testing" :harness="testing" @close="testing = undefined" @started="showTest" />
  </PageFrame>
</template>
