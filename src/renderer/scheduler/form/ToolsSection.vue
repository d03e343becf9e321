<script setup lang="ts">
import { plural } from '@core/util/format'
import { computed } from 'vue'
import EffortPicker from '../../providers/EffortPicker.vue'
import ModelPicker from '../../providers/ModelPicker.vue'
import { useData } from '../../state/data'
import FolderPicker from '../../tools/FolderPicker.vue'
import InstructionsField from '../../tools/InstructionsField.vue'
import RoundsField from '../../tools/RoundsField.vue'
import SkillsField from '../../tools/SkillsField.vue'
import ToolPicker from '../../tools/ToolPicker.vue'
import FormField from '../../ui/FormField.vue'
import FoldedSection from './FoldedSection.vue'
import GrantsField from './GrantsField.vue'
import { useForm } from './task-form'

const ROUNDS_FOR_WORK = 30
/** Running, reading the outcome and trying again takes more rounds than a report does. */
const ITERATIVE = /^(run_command|edit_file)\b/

const { fields, errors } = useForm()
const data = useData()

const wantsMoreRounds = computed(
  () =>
    fields.rounds === undefined &&
    data.settings.rounds < ROUNDS_FOR_WORK &&
    [...fields.grants, ...(fields.tools ?? [])].some((name) => ITERATIVE.test(name)),
)

const note = computed(() =>
  [
    fields.model?.model,
    fields.effort && `effort: ${fields.effort}`,
    fields.instructions && 'instructions',
    fields.skills && plural(fields.skills.length, 'skill'),
    fields.rounds && plural(fields.rounds, 'round'),
    fields.tools && plural(fields.tools.length, 'tool'),
    fields.folders.length && plural(fields.folders.length, 'folder'),
    fields.grants.length && plural(fields.grants.length, 'grant'),
  ]
    .filter(Boolean)
    .join(' · '),
)
</script>

<template>
  <FoldedSection v-if="fields.command !== undefined" title="Folder" :note="fields.folders[0]">
    <FolderPicker v-model="fields.folders" />
    <p class="text-xs text-muted">
      The command starts in the first that you tick, or else in your home folder.
    </p>
  </FoldedSection>
  <FoldedSection
    v-else
    title="Model and tools"
    :note="note"
    :has-error="!!(errors.rounds ?? errors.instructions)"
  >
    <div class="grid grid-cols-[minmax(0,1fr)_8rem] gap-3 phone:grid-cols-1">
      <FormField v-slot="{ control }" label="Model">
        <ModelPicker v-bind="control" v-model="fields.model" class="w-full" />
      </FormField>
      <FormField v-slot="{ control }" label="Reasoning effort">
        <EffortPicker v-bind="control" v-model="fields.effort" class="w-full" />
      </FormField>
    </div>
    <InstructionsField v-model="fields.instructions" />
    <SkillsField v-model="fields.skills" />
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
    <div
      v-if="wantsMoreRounds"
      role="status"
      class="tinted flex items-center gap-3 p-3 text-primary"
    >
      <p class="flex-1 text-base-content">
        Commands and edits usually take more than {{ plural(data.settings.rounds, 'round') }}.
      </p>
      <button type="button" class="btn btn-sm" @click="fields.rounds = ROUNDS_FOR_WORK">
        Allow {{ ROUNDS_FOR_WORK }}
      </button>
    </div>
    <RoundsField v-model="fields.rounds" :fallback="`${data.settings.rounds}, from Settings`" />
  </FoldedSection>
</template>
