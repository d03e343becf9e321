<script setup lang="ts">
import { plural } from '@core/util/format'
import { newId } from '@core/util/ids'
import type { Harness } from '@core/schema'
import { Play, Plus, Workflow } from '@lucide/vue'
import { computed, shallowRef } from 'vue'
import { useData } from '../state/data'
import { useNavigation } from '../state/navigation'
import ImportButton from '../transfer/ImportButton.vue'
import StarterList from '../transfer/StarterList.vue'
import AppMenu from '../ui/AppMenu.vue'
import EmptyState from '../ui/EmptyState.vue'
import IconButton from '../ui/IconButton.vue'
import PageFrame from '../ui/PageFrame.vue'
import { STEP_KINDS } from './kinds'
import { useHarnesses } from './store'
import TestRun from './TestRun.vue'

const data = useData()
const harnesses = useHarnesses()
const navigation = useNavigation()
const testing = shallowRef<Harness>()

const rows = computed(() => {
  const saved = new Map(data.harnesses.map((harness) => [harness.id, harness]))
  const neverSaved = [...harnesses.unsaved.values()]
    .map(({ form }) => form)
    .filter(({ id }) => !saved.has(id))
  return [...neverSaved, ...data.harnesses.toSorted((a, b) => a.name.localeCompare(b.name))].map(
    (row) => ({
      ...row,
      harness: saved.get(row.id),
      taskCount: data.tasks.filter(({ harnessId }) => harnessId === row.id).length,
    }),
  )
})
</script>

<template>
  <PageFrame title="Harnesses" description="Workflows of several steps, by hand or on a schedule.">
    <template #actions>
      <ImportButton />
      <button class="btn btn-primary" @click="harnesses.open(newId())"><Plus />New harness</button>
    </template>
    <ul v-if="rows.length > 0" aria-label="Harnesses" class="frame divide-y">
      <li
        v-for="{ id, name, description, steps, harness, taskCount } in rows"
        :key="id"
        class="flex items-center gap-1 pr-3 hover:bg-hover"
      >
        <button
          class="flex min-w-0 flex-1 flex-col px-4 py-3 text-left"
          @click="harnesses.open(id)"
        >
          <span class="flex w-full items-baseline gap-2">
            <span class="truncate font-medium">{{ name || 'New harness' }}</span>
            <span v-if="harnesses.unsaved.has(id)" class="text-xs text-warning">Unsaved</span>
            <span v-if="taskCount > 0" class="shrink-0 text-xs text-muted">
              Used by {{ plural(taskCount, 'task') }}
            </span>
          </span>
          <span class="w-full truncate text-muted">{{ description }}</span>
          <span class="mt-1.5 flex flex-wrap gap-1">
            <span
              v-for="(step, place) in steps"
              :key="place"
              class="flex items-center gap-1 rounded-field border px-1.5 py-0.5 text-xs text-muted"
            >
              <component :is="STEP_KINDS[step.kind].icon" class="size-3" aria-hidden="true" />
              {{ step.name }}
            </span>
          </span>
        </button>
        <template v-if="harness">
          <IconButton :icon="Play" :label="`Run ${name}`" @click="testing = harness" />
          <AppMenu :label="`More for ${name}`" :items="harnesses.menuOf(harness)" />
        </template>
      </li>
    </ul>
    <EmptyState
      v-else
      :icon="Workflow"
      title="No harnesses yet"
      description="A harness passes work from step to step: agents, tool calls and approvals. Make your own, or begin with a starter."
    />
    <StarterList />
    <TestRun
      v-if="testing"
      :harness="testing"
      @close="testing = undefined"
      @started="navigation.go({ page: 'chat', sessionId: $event.sessionId ?? undefined })"
    />
  </PageFrame>
</template>
