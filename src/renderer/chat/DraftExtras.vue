<script setup lang="ts">
import { LoaderCircle, Workflow, X } from '@lucide/vue'
import { computed } from 'vue'
import { useData } from '../state/data'
import IconButton from '../ui/IconButton.vue'
import AttachmentChip from './AttachmentChip.vue'
import { useDrafts } from './drafts'

const props = defineProps<{ draftKey: string }>()
const data = useData()
const drafts = useDrafts()
const extras = computed(() => drafts.extrasOf(props.draftKey))
const harness = computed(() => data.harnesses.find(({ id }) => id === extras.value.harnessId))

function detach(index: number): void {
  drafts.change(props.draftKey, { attachments: extras.value.attachments.toSpliced(index, 1) })
}
</script>

<template>
  <ul class="flex max-h-56 flex-wrap items-start gap-1.5 overflow-y-auto px-3 pt-3 empty:hidden">
    <li v-if="harness" class="chip text-primary">
      <Workflow class="size-3.5" />
      <span class="truncate">{{ harness.name }}</span>
      <IconButton
        :icon="X"
        :label="`Remove ${harness.name}`"
        class="-mr-1.5 size-5"
        @click="drafts.change(draftKey, { harnessId: undefined })"
      />
    </li>
    <AttachmentChip v-for="(file, index) in extras.attachments" :key="index" :attachment="file">
      <IconButton
        :icon="X"
        :label="`Remove ${file.name}`"
        class="-mr-1.5 size-5"
        @click="detach(index)"
      />
    </AttachmentChip>
    <li v-for="(name, index) in extras.reading" :key="index" class="chip text-muted">
      <LoaderCircle class="size-3.5 animate-spin" />Reading {{ name }}
    </li>
  </ul>
  <p
    v-for="problem in extras.problems"
    :key="problem"
    role="alert"
    class="px-3.5 pt-2 text-error wrap-anywhere"
  >
    {{ problem }}
  </p>
</template>
