<script setup lang="ts">
import { computed, ref } from 'vue'
import { formatUsage, tokensOf } from '@core/llm/usage'
import { plural } from '@core/util/format'
import { useData } from '../state/data'
import { useNavigation } from '../state/navigation'
import { amountOf, type Measure, type ScopeTotal } from './totals'

const PAGE = 15

const props = defineProps<{ totals: ScopeTotal[]; measure: Measure }>()
const data = useData()
const navigation = useNavigation()
const shown = ref(PAGE)

const bars = computed(() => {
  const amounts = props.totals.map(({ usage }) => amountOf(usage, props.measure))
  return props.totals.slice(0, shown.value).map((total, place) => ({
    ...total,
    task: data.taskById.get(total.scope),
    width: `${(100 * (amounts[place] ?? 0)) / (amounts[0] || 1)}%`,
  }))
})
</script>

<template>
  <ul aria-label="Use by task" class="py-2">
    <li
      v-for="{ scope, title, usage, task, width } in bars"
      :key="scope"
      class="grid h-8 grid-cols-[2fr_3fr_15rem] items-center gap-3 px-4 phone:h-auto phone:grid-cols-[minmax(0,1fr)_auto] phone:gap-y-1 phone:py-2"
    >
      <button
        v-if="task"
        class="truncate text-left hover:underline"
        @click="navigation.go({ drawer: 'task', taskId: scope })"
      >
        {{ task.name }}
      </button>
      <span v-else class="truncate">
        {{ title }} <span v-if="scope !== 'chat'" class="text-muted">(deleted)</span>
      </span>
      <span
        class="h-2 min-w-0.5 rounded-xs phone:order-last phone:col-span-2"
        :class="scope === 'chat' ? 'bg-primary/40' : 'bg-primary'"
        :style="{ width }"
      />
      <span
        class="text-right text-muted tabular-nums phone:max-w-40 phone:text-xs"
        :title="plural(tokensOf(usage), 'token')"
        >{{ formatUsage(usage) }}</span
      >
    </li>
    <li v-if="totals.length > shown" class="px-2">
      <button class="btn btn-ghost btn-sm" @click="shown += PAGE">Show more</button>
    </li>
  </ul>
</template>
