<script setup lang="ts">
import { DEMO_PROMPTS } from '@core/llm/demo/tour'
import { defineAsyncComponent } from 'vue'
import SuggestionsCard from '../cards/SuggestionsCard.vue'
import { useCatalog } from '../providers/catalog'
import { NEW_SESSION, useDrafts } from './drafts'
import { sendSuggestion } from './turns'

const ConnectModel = defineAsyncComponent(() => import('../providers/ConnectModel.vue'))
const StarterList = defineAsyncComponent(() => import('../transfer/StarterList.vue'))

const PROMPTS = [
  'Remind me in 20 minutes to take a break',
  'Help me set up a task that watches a price',
  'What can you do for me?',
]

const catalog = useCatalog()
const drafts = useDrafts()
const send = (text: string): unknown =>
  sendSuggestion({ text, model: drafts.extrasOf(NEW_SESSION).model })
</script>

<template>
  <div class="relative flex min-h-0 flex-1 overflow-y-auto">
    <div class="@container m-auto flex w-full max-w-3xl flex-col gap-6 px-6 py-6 phone:px-4">
      <div>
        <h1 class="text-2xl font-semibold tracking-tight">What should Zod take care of?</h1>
        <p class="mt-1 text-base text-muted">
          Ask now, or put it on a schedule and come back to the answer.
        </p>
      </div>
      <ConnectModel v-if="catalog.onDemo" />
      <StarterList />
      <section aria-label="Messages to try" class="flex flex-col gap-1.5">
        <h2 class="section-title">Or try a message</h2>
        <SuggestionsCard :items="catalog.onDemo ? DEMO_PROMPTS : PROMPTS" :send="send" />
      </section>
    </div>
  </div>
</template>
