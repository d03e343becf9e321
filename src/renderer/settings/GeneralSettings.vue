<script setup lang="ts">
import { watchDebounced } from '@vueuse/core'
import { computed, onBeforeUnmount, ref, watch } from 'vue'
import { DEFAULT_SYSTEM_PROMPT } from '@core/reply/prompt'
import type { Settings } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { DEFAULT_ROUNDS, MAX_ROUNDS, promptSizeProblem } from '@core/util/limits'
import AboutSettings from '../desktop/AboutSettings.vue'
import { keysOf, SHORTCUTS } from '../shell/shortcuts'
import { THEMES } from '../shell/theme'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import EditConflict from '../ui/EditConflict.vue'
import FormField from '../ui/FormField.vue'
import SegmentedControl from '../ui/SegmentedControl.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'

const data = useData()
const { desktop } = useServices()
const { attempt, show } = useToasts()
const save = (change: Partial<Settings>): Promise<void> =>
  attempt(() => updateSettings(useServices().store, change))

const rounds = computed({ get: () => data.settings.rounds, set: (rounds) => save({ rounds }) })
const roundChoices = computed(() =>
  [...new Set([DEFAULT_ROUNDS, 12, 30, 60, 100, MAX_ROUNDS, rounds.value])].sort((a, b) => a - b),
)

const saved = computed(() => data.settings.systemPrompt ?? DEFAULT_SYSTEM_PROMPT)
const prompt = ref(saved.value)
const problem = computed(() => promptSizeProblem(prompt.value)?.message)
/** The text that this field last loaded or saved. */
let base = saved.value
const hasConflict = ref(false)

watch(saved, (text) => {
  if (text === base) return
  if (prompt.value === base) prompt.value = text
  hasConflict.value = prompt.value !== text
  base = text
})

/** The built-in text is saved as null, so that it follows later versions of Zod. */
const settingOf = (text: string): Partial<Settings> => ({
  systemPrompt: text === DEFAULT_SYSTEM_PROMPT ? null : text,
})

function savePrompt(): void {
  if (problem.value || hasConflict.value || prompt.value === base) return
  const before = settingOf(base)
  base = prompt.value
  void attempt(() => updateSettings(useServices().store, settingOf(base), before).catch(unsaved))
}

function unsaved(error: unknown): never {
  base = saved.value
  throw error
}

function resolveConflict(text: string): void {
  prompt.value = text
  hasConflict.value = false
  savePrompt()
}

watchDebounced(prompt, savePrompt, { debounce: 400 })
onBeforeUnmount(() => {
  if (hasConflict.value) show('Your system prompt was not saved, as it had changed somewhere else.')
  savePrompt()
})

function reset(): void {
  const before = prompt.value
  prompt.value = DEFAULT_SYSTEM_PROMPT
  show('The built-in system prompt is back.', {
    undo() {
      prompt.value = before
      savePrompt()
    },
  })
}
</script>

<template>
  <SettingGroup title="Appearance">
    <SettingRow label="Theme">
      <SegmentedControl
        label="Theme"
        :options="THEMES"
        :model-value="data.settings.theme"
        @update:model-value="save({ theme: $event })"
      />
    </SettingRow>
  </SettingGroup>
  <SettingGroup title="System prompt" description="Every chat and every run begins with this.">
    <template #actions>
      <button class="btn btn-sm" :disabled="prompt === DEFAULT_SYSTEM_PROMPT" @click="reset">
        Reset
      </button>
    </template>
    <FormField
      v-slot="{ control }"
      label="System prompt"
      hide-label
      class="p-3"
      hint="Saved as you type. The bracketed lines teach the model to draw cards."
      :error="problem"
    >
      <textarea v-model="prompt" v-bind="control" rows="12" class="textarea w-full" />
    </FormField>
    <div v-if="hasConflict" class="flex flex-wrap justify-end gap-2 p-3">
      <EditConflict :fields="['system prompt']" class="w-full" />
      <button class="btn btn-sm" @click="resolveConflict(saved)">Use the other</button>
      <button class="btn btn-primary btn-sm" @click="resolveConflict(prompt)">Save mine</button>
    </div>
  </SettingGroup>
  <SettingGroup title="Tool calls">
    <SettingRow
      v-slot="{ control }"
      label="Rounds"
      hint="How many times the model may call tools before it must answer. A task or a session can set its own."
    >
      <select v-bind="control" v-model="rounds" class="select w-20">
        <option v-for="count in roundChoices" :key="count" :value="count">{{ count }}</option>
      </select>
    </SettingRow>
  </SettingGroup>
  <SettingGroup title="Keyboard">
    <p v-for="({ title }, name) in SHORTCUTS" :key="name" class="flex justify-between px-4 py-2">
      {{ title }}<kbd class="font-sans text-muted">{{ keysOf(name) }}</kbd>
    </p>
  </SettingGroup>
  <AboutSettings v-if="desktop" :desktop />
</template>
