<script setup lang="ts">
import { readCard } from '@core/reply/cards'
import type { Section } from '@core/reply/sections'
import { computed, defineAsyncComponent } from 'vue'
import type { ReplyActions, Verdict } from './actions'
import AlertCard from './AlertCard.vue'
import BadgesCard from './BadgesCard.vue'
import CodeCard from './CodeCard.vue'
import CompletedCard from './CompletedCard.vue'
import ConfirmationCard from './ConfirmationCard.vue'
import FeedbackCard from './FeedbackCard.vue'
import FilesCard from './FilesCard.vue'
import FindingsCard from './FindingsCard.vue'
import MarkdownText from './MarkdownText.vue'
import QuotedToolCard from './QuotedToolCard.vue'
import SuggestionsCard from './SuggestionsCard.vue'
import ThinkingCard from './ThinkingCard.vue'
import TodosCard from './TodosCard.vue'
import VizCard from './VizCard.vue'

const HtmlCard = defineAsyncComponent(() => import('./HtmlCard.vue'))

const props = defineProps<{
  section: Section
  place: string
  open: boolean
  actions?: ReplyActions
  saved: unknown
}>()

const reading = computed(() => readCard(props.section))
const card = computed(() => reading.value.card)
const ticks = computed(() => props.saved as boolean[] | undefined)
const verdict = computed(() => props.saved as Verdict | undefined)
const save = (state: unknown): void => props.actions?.save(props.place, state)
</script>

<template>
  <div :data-card="card.kind">
    <MarkdownText v-if="card.kind === 'text'" :text="card.text" :open="open" />
    <ThinkingCard v-else-if="card.kind === 'thinking'" :items="card.items" :open="open" />
    <BadgesCard v-else-if="card.kind === 'badges'" :items="card.items" />
    <FindingsCard v-else-if="card.kind === 'findings'" :items="card.items" />
    <SuggestionsCard
      v-else-if="card.kind === 'suggestions'"
      :items="card.items"
      :send="actions?.send"
    />
    <TodosCard
      v-else-if="card.kind === 'todos'"
      :items="card.items"
      :ticks="ticks"
      :readonly="!actions"
      @tick="save"
    />
    <CodeCard
      v-else-if="card.kind === 'code'"
      :text="card.text"
      :language="card.language"
      :open="open"
    />
    <FilesCard v-else-if="card.kind === 'files'" :items="card.items" />
    <AlertCard v-else-if="card.kind === 'error'" :title="card.title || 'Error'">
      <MarkdownText :text="card.text" />
    </AlertCard>
    <AlertCard v-else-if="card.kind === 'security-warning'" title="Security warning" banner>
      <MarkdownText :text="card.text" />
    </AlertCard>
    <QuotedToolCard v-else-if="card.kind === 'tool'" :name="card.title" :text="card.text" />
    <ConfirmationCard
      v-else-if="card.kind === 'confirmation'"
      :plan="card.text"
      :tools="card.items"
      :verdict="verdict"
      :send="actions?.send"
      @decide="save"
    />
    <CompletedCard v-else-if="card.kind === 'task-completed'" :label="card.text" />
    <FeedbackCard v-else-if="card.kind === 'team-feedback'" :items="card.items" />
    <VizCard v-else-if="card.kind === 'viz'" :title="card.title" :items="card.items" />
    <HtmlCard v-else-if="card.kind === 'html'" :html="card.text" />
    <hr v-else class="my-5" />
    <MarkdownText v-if="reading.unfit.length" class="mt-3" :text="reading.unfit.join('\n')" />
  </div>
</template>
