<script setup lang="ts">
import { CalendarClock, Workflow } from '@lucide/vue'
import { describePlan, type ImportPlan } from '@core/transfer/plan'

defineProps<{ plan: ImportPlan; locked?: boolean }>()
const withAccess = defineModel<boolean>('withAccess', { required: true })

const MOST_LISTED = 100
</script>

<template>
  <p class="font-medium">{{ describePlan(plan) || 'Nothing in this file is new.' }}</p>
  <ul
    v-if="plan.items.length > 0"
    class="frame shrink-0 divide-y overflow-y-auto"
    :class="plan.differences?.length ? 'max-h-40' : 'max-h-64'"
    tabindex="0"
    aria-label="Tasks and harnesses"
  >
    <li
      v-for="(item, index) in plan.items.slice(0, MOST_LISTED)"
      :key="index"
      class="flex gap-2.5 px-3 py-2"
    >
      <component
        :is="item.kind === 'task' ? CalendarClock : Workflow"
        class="mt-0.5 shrink-0 text-muted"
      />
      <div class="min-w-0 flex-1">
        <p class="truncate font-medium">{{ item.name }}</p>
        <p class="text-xs text-muted">{{ item.summary }}</p>
        <p
          v-if="item.prompt"
          class="line-clamp-3 text-xs wrap-anywhere text-muted"
          :title="item.prompt"
        >
          “{{ item.prompt.trim() }}”
        </p>
      </div>
      <span class="text-xs" :class="item.update && !item.unchanged ? 'text-warning' : 'text-muted'">
        {{ item.unchanged ? 'Unchanged' : item.update ? 'Replaces yours' : `New ${item.kind}` }}
      </span>
    </li>
    <li v-if="plan.items.length > MOST_LISTED" class="px-3 py-2 text-muted">
      and {{ plan.items.length - MOST_LISTED }} more
    </li>
  </ul>
  <section v-if="plan.differences?.length" class="flex flex-col gap-1.5">
    <h3 class="font-medium">What has no equal in Zod</h3>
    <ul
      class="frame max-h-32 divide-y overflow-y-auto text-xs"
      tabindex="0"
      aria-label="What has no equal"
    >
      <li v-for="(text, index) in plan.differences" :key="index" class="px-3 py-1.5 wrap-anywhere">
        {{ text }}
      </li>
    </ul>
  </section>
  <section v-if="plan.access.length > 0" class="tinted flex flex-col gap-2 p-3 text-warning">
    <h3 class="font-medium">This file asks for access</h3>
    <ul
      class="flex max-h-48 flex-col gap-1 overflow-y-auto text-base-content"
      tabindex="0"
      aria-label="Access"
    >
      <li v-for="({ name, allows }, index) in plan.access" :key="index" class="wrap-anywhere">
        “{{ name }}” could {{ allows.join(', ') }}.
      </li>
    </ul>
    <label class="flex items-center gap-2 text-base-content">
      <input v-model="withAccess" type="checkbox" class="checkbox checkbox-sm" :disabled="locked" />
      Give this access. If you do not, the rest is still imported.
    </label>
  </section>
  <p v-for="note in plan.notes" :key="note" class="text-xs wrap-anywhere text-muted">{{ note }}</p>
</template>
