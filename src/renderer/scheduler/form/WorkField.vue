<script setup lang="ts">
import FormField from '../../ui/FormField.vue'
import { useForm } from './task-form'

const { fields, errors } = useForm()

// Each text is kept while the other is shown, so switching loses nothing.
let lastCommand = ''
function toggle(): void {
  const { command } = fields
  fields.command = command === undefined ? lastCommand : undefined
  lastCommand = command ?? ''
}
</script>

<template>
  <div class="relative">
    <FormField
      v-if="fields.command === undefined"
      v-slot="{ control }"
      label="Prompt"
      :error="errors.prompt"
    >
      <textarea
        v-bind="control"
        v-model="fields.prompt"
        class="textarea field-sizing-content max-h-64 w-full resize-none"
        placeholder="What should the agent do each time?"
      />
    </FormField>
    <FormField
      v-else
      v-slot="{ control }"
      label="Command"
      :error="errors.command"
      hint="It runs with your rights and no model. Its output is the result."
    >
      <textarea
        v-bind="control"
        v-model="fields.command"
        class="textarea field-sizing-content max-h-64 w-full resize-none font-mono"
        placeholder="df -h /"
        spellcheck="false"
        autocapitalize="off"
      />
    </FormField>
    <button
      type="button"
      class="btn absolute -top-1 right-0 btn-ghost text-muted btn-xs"
      @click="toggle"
    >
      {{ fields.command === undefined ? 'Run a command instead' : 'Ask the agent instead' }}
    </button>
  </div>
</template>
