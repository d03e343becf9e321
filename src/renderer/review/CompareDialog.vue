<script setup lang="ts">
import { Star } from '@lucide/vue'
import { describeVersion } from '@core/runs/report'
import type { Task } from '@core/schema'
import type { TaskDraft } from '@core/tasks/draft'
import { formatDate, plural } from '@core/util/format'
import { useNow } from '../state/now'
import AppDialog from '../ui/AppDialog.vue'
import StatusMark from '../ui/StatusMark.vue'
import { useComparison } from './comparison'
import OutcomeCard from './OutcomeCard.vue'

const props = defineProps<{ task: Task; draft: TaskDraft }>()
const emit = defineEmits<{ close: []; use: [] }>()
const now = useNow()
const { state, message, pairs, summary, start, stop } = useComparison(props.task, props.draft)
</script>

<template>
  <AppDialog
    title="Try on past runs"
    description="Your edit gets what each run read. Changes are only simulated, and nothing is delivered."
    wide="extra"
    open
    @update:open="emit('close')"
  >
    <table
      v-if="summary.length > 0"
      aria-label="Summary"
      class="table table-fixed tabular-nums **:[td,th]:pr-2 **:[td,th]:pl-0 **:[td,th]:py-1.5"
    >
      <thead>
        <tr class="text-xs">
          <td />
          <th>Old</th>
          <th>New</th>
        </tr>
      </thead>
      <tbody>
        <tr v-for="[label, old, edited] in summary" :key="label">
          <th class="font-normal text-muted">{{ label }}</th>
          <td>{{ old }}</td>
          <td :class="{ 'font-medium': old !== edited }">{{ edited }}</td>
        </tr>
      </tbody>
    </table>
    <p v-else role="status" class="min-h-5">{{ message }}</p>
    <article v-for="{ old, edited, isRunning } in pairs" :key="old.run.id">
      <h3 class="section-title mb-1.5 flex items-center gap-1.5">
        {{ [formatDate(old.run.dueAt, now), old.run.event?.summary].filter(Boolean).join(' · ') }}
        <template v-if="old.run.example"
          ><Star class="size-3 fill-current text-warning" />Example</template
        >
      </h3>
      <div
        class="frame grid grid-cols-2 divide-x *:min-w-0 *:p-3 phone:grid-cols-1 phone:divide-x-0 phone:divide-y"
      >
        <section aria-label="Old">
          <p class="section-title mb-1">
            {{ ['Old', describeVersion(old.run)].filter(Boolean).join(' · ') }}
          </p>
          <OutcomeCard :outcome="old" />
        </section>
        <section aria-label="New">
          <p class="section-title mb-1">New</p>
          <OutcomeCard v-if="edited" :outcome="edited" />
          <StatusMark
            v-else
            :status="isRunning ? 'running' : 'pending'"
            :label="isRunning ? undefined : 'Not tried yet'"
          />
        </section>
      </div>
    </article>
    <template #actions>
      <button class="btn btn-ghost" @click="emit('close')">Keep editing</button>
      <button v-if="state === 'running'" class="btn" @click="stop">Stop</button>
      <button
        v-else-if="state === 'ready' && pairs.length > 0"
        class="btn btn-primary"
        @click="start"
      >
        Replay {{ plural(pairs.filter(({ edited }) => !edited).length, 'run') }}
      </button>
      <button
        v-if="summary.length > 0"
        class="btn"
        :class="{ 'btn-primary': state === 'ended' }"
        @click="emit('use')"
      >
        Use this version
      </button>
    </template>
  </AppDialog>
</template>
