<script setup lang="ts">
import { plural } from '@core/util/format'
import { computed } from 'vue'
import EffortPicker from '../../providers/EffortPicker.vue'
import ModelPicker from '../../providers/ModelPicker.vue'
import FolderPicker from '../../tools/FolderPicker.vue'
import ToolPicker from '../../tools/ToolPicker.vue'
import FormField from '../../ui/FormField.vue'
import FoldedSection from './FoldedSection.vue'
import GrantsField from './GrantsField.vue'
import { useForm } from './task-form'

const { fields } = useForm()

const note = computed(() =>
  [
    fields.model?.model,
    fields.effort && `effort: ${fields.effort}`,
    fields.tools && plural(fields.tools.length, 'tool'),
    fields.folders.length && plural(fields.folders.length, 'folder'),
    fields.grants.length && plural(fields.grants.length, 'grant'),
  ]
    .filter(Boolean)
    .join(' · '),
)
</script>

<template>
  <FoldedSection title="Model and tools" :note="note">
    <div class="grid grid-cols-[minmax(0,1fr)_8rem] gap-3">
      <FormField v-slot="{ control }" label="Model">
        <ModelPicker v-bind="control" v-model="fields.model" class="w-full" />
      </FormField>
      <FormField v-slot="{ control }" label="Reasoning effort">
        <EffortPicker v-bind="control" v-model="fields.effort" class="w-full" />
      </FormField>
    </div>
    <div class="flex flex-col gap-1.5">
      <p class="font-medium">Tools</p>
      <ToolPicker v-model="fields.tools" />
    </div>
    <div class="flex flex-col gap-1.5">
      <p class="font-medium">Folders</p>
      <FolderPicker v-model="fields.folders" />
      <p class="text-xs text-muted">
        With none ticked, it can use every folder that you have allowed.
      </p>
    </div>
    <GrantsField v-model="fields.grants" />
  </FoldedSection>
</template>
