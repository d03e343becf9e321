<script setup lang="ts">
import {
  CircleX,
  Eye,
  FolderOpen,
  GitBranch,
  ListChecks,
  Moon,
  Newspaper,
  PenLine,
  ReceiptText,
} from '@lucide/vue'
import { shallowRef, type Component } from 'vue'
import { STARTERS, type Starter } from '@core/transfer/starters'
import StarterDialog from './StarterDialog.vue'

const ICONS: Record<string, Component> = {
  'morning-brief': Newspaper,
  'file-invoice': ReceiptText,
  'ci-triage': CircleX,
  'list-report': ListChecks,
  'page-watcher': Eye,
  'nightly-recap': Moon,
  'folder-digest': FolderOpen,
  'nightly-repository': GitBranch,
  'draft-critique-revise': PenLine,
}

const picked = shallowRef<Starter>()
</script>

<template>
  <section aria-label="Starters" class="@container flex w-full flex-col gap-1.5 text-left">
    <h2 class="section-title">Start with a job</h2>
    <ul class="frame grid overflow-hidden @xl:grid-cols-2">
      <li
        v-for="starter in STARTERS"
        :key="starter.id"
        class="-mt-px border-t @xl:last:odd:col-span-2"
      >
        <button
          class="flex size-full cursor-pointer items-start gap-3 px-3 py-2 text-left -outline-offset-2 hover:bg-hover"
          @click="picked = starter"
        >
          <component :is="ICONS[starter.id]" class="mt-0.5 shrink-0 text-muted" />
          <span class="min-w-0">
            <span class="block font-medium">{{ starter.name }}</span>
            <span class="block text-xs text-muted">{{ starter.description }}</span>
          </span>
        </button>
      </li>
    </ul>
    <StarterDialog v-if="picked" :starter="picked" @close="picked = undefined" />
  </section>
</template>
