<script setup lang="ts">
import LinesField from './LinesField.vue'
import { useForm } from './task-form'

const { fields, errors } = useForm()
</script>

<template>
  <div class="grid gap-3">
    <LinesField
      v-model="fields.hookHeaders"
      label="Only with these headers"
      placeholder="X-GitHub-Event: workflow_run"
      :error="errors.hookHeaders"
    />
    <LinesField
      v-model="fields.hookFields"
      label="Only with these fields"
      placeholder="workflow_run.conclusion=failure"
      hint="Both are optional, with one filter on each line. Other webhooks cost no tokens."
      :error="errors.hookFields"
    />
  </div>
</template>
