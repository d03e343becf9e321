<script setup lang="ts">
import { computedAsync } from '@vueuse/core'
import { computed } from 'vue'
import { plainKeyWarning } from '@core/tasks/watch'
import { useServices } from '../../state/services'
import { useToasts } from '../../ui/toasts'
import WarningLine from '../../ui/WarningLine.vue'
import CheckField from './CheckField.vue'
import ChoiceField from './ChoiceField.vue'
import { sameAs, WATCH_KINDS } from './choices'
import FoldedSection from './FoldedSection.vue'
import InputField from './InputField.vue'
import LinesField from './LinesField.vue'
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
const hasError = computed(() =>
  Object.keys(errors.value).some((field) => /^(watch|toolArguments)/.test(field)),
)
const keyWarning = computed(() => draft.value.watch && plainKeyWarning(draft.value.watch.source))
const HEADER_EXAMPLE = 'Authorization: Bearer {{secret.SHOP}}'
</script>

<template>
  <FoldedSection
    title="Watch for a change"
    :note="fields.watch !== 'none' && WATCH_KINDS[fields.watch]"
    :has-error="hasError"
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
        autocapitalize="off"
        autocorrect="off"
      />
      <LinesField
        v-model="fields.watchHeaders"
        label="Headers"
        :placeholder="HEADER_EXAMPLE"
        hint="One on each line. Secrets are saved under Settings, Tools."
        :error="errors.watchHeaders"
      />
      <WarningLine v-if="keyWarning">{{ keyWarning }}</WarningLine>
      <CheckField
        v-model="fields.watchDraw"
        label="Draw the page"
        hint="Runs its scripts in a hidden window first. Only the desktop app can."
      />
    </template>
    <template v-else-if="fields.watch === 'path'">
      <InputField
        v-model="fields.path"
        label="Path"
        hint="In a folder that you have allowed, under “Model and tools”."
        spellcheck="false"
        autocapitalize="off"
        autocorrect="off"
        :error="errors.watch"
      />
      <InputField
        v-model="fields.watchMatch"
        label="Only files like"
        placeholder="*.pdf"
        hint="Empty means all of a folder's files, at any depth."
        spellcheck="false"
        autocapitalize="off"
        autocorrect="off"
      />
    </template>
    <LinesField
      v-else-if="fields.watch === 'command'"
      v-model="fields.watchCommand"
      label="Command to watch"
      placeholder="git -C ~/site log -1 --oneline"
      hint="It runs at every check, with your rights."
      :error="errors.watch"
    />
    <template v-else-if="fields.watch === 'tool'">
      <ChoiceField v-model="fields.tool" label="Tool" :choices="readers" :error="errors.watch" />
      <LinesField
        v-model="fields.toolArguments"
        label="Arguments"
        placeholder="{}"
        :hint="argumentsHint"
        :error="errors.toolArguments"
      />
    </template>
    <template v-if="draft.watch">
      <InputField
        v-model="fields.watchJson"
        label="JSON path"
        placeholder="offers.0.price"
        hint="For JSON: compares only this part."
        spellcheck="false"
        autocapitalize="off"
        autocorrect="off"
      />
      <LinesField
        v-model="fields.watchIgnore"
        label="Ignore lines that contain"
        placeholder="Last updated"
        hint="One text on each line, or a /regular expression/."
        :error="errors.watchIgnore"
      />
      <div class="flex flex-col gap-1.5">
        <div class="grid grid-cols-2 gap-3">
          <InputField v-model="fields.watchBelow" label="Report below" :error="errors.watchBelow" />
          <InputField v-model="fields.watchAbove" label="Report above" :error="errors.watchAbove" />
        </div>
        <p class="text-xs text-muted">For one number: it reports once, as the number crosses.</p>
      </div>
      <WatchPreview :key="JSON.stringify(draft.watch.source)" :source="draft.watch.source" />
      <CheckField v-model="fields.stopAfterReport" label="Stop after it has reported" />
    </template>
  </FoldedSection>
</template>
