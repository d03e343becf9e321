<script setup lang="ts">
import { computedAsync } from '@vueuse/core'
import { computed } from 'vue'
import { describeScope } from '@core/harness/items'
import {
  bodyText,
  modelCallsIn,
  rebuildRequest,
  sectionsOf,
  TOKEN_PARTS,
} from '@core/review/request'
import { readRun } from '@core/runs/report'
import { messageOf } from '@core/util/errors'
import { formatTokens, plural } from '@core/util/format'
import { capitalise } from '@core/util/text'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import CopyButton from '../ui/CopyButton.vue'
import QuietLine from '../ui/QuietLine.vue'
import WarningLine from '../ui/WarningLine.vue'
import LongText from './LongText.vue'

const COLOURS = ['bg-primary', 'bg-primary/45', 'bg-muted/60', 'bg-success', 'bg-warning']

const props = defineProps<{ runId: string; stepKey: string }>()
const emit = defineEmits<{ close: [] }>()
const services = useServices()

const shown = computedAsync(async () => {
  const view = await readRun(services.store, props.runId)
  const step = view && modelCallsIn(view.steps).find(({ key }) => key === props.stepKey)
  if (!view || !step) return { error: 'This call is no longer kept.' }
  return rebuildRequest(services, view, step.key).then(
    (seen) => ({ seen, step }),
    (error: unknown) => ({ error: messageOf(error) }),
  )
})
const found = computed(() => (shown.value && 'seen' in shown.value ? shown.value : undefined))

const description = computed(() => {
  if (!found.value) return undefined
  const { scope, round, reply } = found.value.step
  const input = plural(reply.usage.inputTokens, 'input token')
  const place = `${scope === 'main' ? 'Round' : `${describeScope(scope)}, round`} ${round + 1}`
  return [place, reply.model.model, input].join(' · ')
})

const parts = computed(() =>
  TOKEN_PARTS.map((name, index) => ({
    name: capitalise(name),
    tokens: found.value?.seen.tokens[name] ?? 0,
    colour: COLOURS[index],
  })),
)
</script>

<template>
  <AppDialog title="What the model saw" :description wide open @update:open="emit('close')">
    <template v-if="found">
      <WarningLine v-if="found.seen.caveat">{{ found.seen.caveat }}</WarningLine>
      <div class="flex flex-col gap-2">
        <div class="flex h-2 gap-px overflow-hidden rounded-full">
          <span
            v-for="{ name, tokens, colour } in parts"
            :key="name"
            :class="colour"
            :style="{ flexGrow: tokens }"
          />
        </div>
        <ul aria-label="Estimated tokens" class="flex flex-wrap gap-x-4 gap-y-1 text-xs">
          <li
            v-for="{ name, tokens, colour } in parts"
            :key="name"
            class="flex items-center gap-1.5"
          >
            <span class="size-2 rounded-full" :class="colour" />{{ name }}
            <span class="text-muted tabular-nums"
              >{{ tokens ? '~' : '' }}{{ formatTokens(tokens) }}</span
            >
          </li>
        </ul>
      </div>
      <QuietLine v-if="found.seen.tools.length > 0">
        <template #summary>{{ plural(found.seen.tools.length, 'tool') }}</template>
        <QuietLine v-for="tool in found.seen.tools" :key="tool.name">
          <template #summary
            ><span class="font-mono text-xs">{{ tool.name }}</span></template
          >
          <p class="wrap-anywhere">{{ tool.description }}</p>
          <LongText :text="JSON.stringify(tool.parameters, null, 2)" />
        </QuietLine>
      </QuietLine>
      <section
        v-for="({ title, text }, place) in sectionsOf(found.seen)"
        :key="place"
        :aria-label="title"
      >
        <h3 class="section-title mb-1">{{ title }}</h3>
        <LongText :text />
      </section>
    </template>
    <p v-else-if="shown && 'error' in shown" role="alert" class="text-error">{{ shown.error }}</p>
    <template v-if="found" #actions>
      <span class="self-center text-xs text-muted">The whole request, as JSON</span>
      <CopyButton :text="() => (found ? bodyText(found.seen) : '')" class="phone:grow-0!" />
    </template>
  </AppDialog>
</template>
