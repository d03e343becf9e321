<script setup lang="ts">
import { computedAsync } from '@vueuse/core'
import { computed } from 'vue'
import { useServices } from '../../state/services'
import FormField from '../../ui/FormField.vue'
import { useToasts } from '../../ui/toasts'
import CheckField from './CheckField.vue'
import ChoiceField from './ChoiceField.vue'
import { sameAs, WATCH_KINDS } from './choices'
import FoldedSection from './FoldedSection.vue'
import InputField from './InputField.vue'
import { useForm } from './task-form'
import WatchPreview from './WatchPreview.vue'

const { hostTools } = useServices()
const { fields, errors, draft } = useForm()

// Lazy, because listing the tools starts the MCP servers.
const tools = computedAsync(
  async () => (await hostTools.list(null)).tools.filter(({ effect }) => effect === 'read'),
  [],
  { lazy: true, onError: useToasts().fail },
)
const readers = computed(() =>
  sameAs([...tools.value.map(({ label }) => label), fields.tool].filter(Boolean)),
)
const argumentsHint = computed(() => {
  const tool = tools.value.find(({ label }) => label === fields.tool)
  const names = Object.keys(tool?.parameters.properties ?? {})
  return names.length > 0 ? `A JSON object. It takes: ${names.join(', ')}.` : undefined
})
</script>

<template>
  <FoldedSection
    title="Watch for a change"
    :note="fields.watch !== 'none' && WATCH_KINDS[fields.watch]"
    :has-error="!!(errors.watch ?? errors.toolArguments)"
  >
    <ChoiceField
      v-model="fields.watch"
      label="Watch"
      hint="After the first check, the model is called only when it has changed."
      :choices="WATCH_KINDS"
    />
    <template v-if="fields.watch === 'url'">
      <InputField
        v-model="fields.url"
        label="URL"
        type="url"
        placeholder="https://example.com/prices"
        :error="errors.watch"
      />
      <InputField
        v-model="fields.selector"
        label="CSS selector"
        placeholder="The whole page"
        spellcheck="false"
      />
    </template>
    <InputField
      v-else-if="fields.watch === 'path'"
      v-model="fields.path"
      label="Path"
      hint="In a folder that you have allowed, under “Model and tools”."
      spellcheck="false"
      :error="errors.watch"
    />
    <template v-else-if="fields.watch === 'tool'">
      <ChoiceField v-model="fields.tool" label="Tool" :choices="readers" :error="errors.watch" />
      <FormField
        v-slot="{ control }"
        label="Arguments"
        :hint="argumentsHint"
        :error="errors.toolArguments"
      >
        <textarea
          v-bind="control"
          v-model="fields.toolArguments"
          class="textarea w-full font-mono"
          placeholder="{}"
          spellcheck="false"
        />
      </FormField>
    </template>
    <template v-if="draft.watch">
      <WatchPreview :key="JSON.stringify(draft.watch.source)" :source="draft.watch.source" />
      <CheckField v-model="fields.stopAfterReport" label="Stop after it has reported" />
    </template>
  </FoldedSection>
</template>
