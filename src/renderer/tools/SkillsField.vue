<script setup lang="ts">
import { computed } from 'vue'
import { useToasts } from '../ui/toasts'
import { useSkills } from './skills'

const model = defineModel<string[] | undefined>({ required: true })
const skills = useSkills()
void useToasts().attempt(skills.refresh)

const chosen = computed({
  get: () => model.value ?? [],
  set: (names) => (model.value = names.length > 0 ? [...names] : undefined),
})
// One that has gone stays listed, so that it can be unticked.
const kept = [...chosen.value]
const names = computed(() => new Set([...(skills.all ?? []).map(({ name }) => name), ...kept]))
</script>

<template>
  <fieldset v-if="names.size > 0" class="min-w-0">
    <legend class="mb-1.5 font-medium">Skills</legend>
    <div class="max-h-44 overflow-y-auto">
      <label v-for="name in names" :key="name" class="flex min-h-7 items-center gap-2.5">
        <input
          v-model="chosen"
          type="checkbox"
          class="checkbox checkbox-sm checked:checkbox-primary"
          :value="name"
        />
        <span class="min-w-0 break-words">{{ name }}</span>
        <span v-if="skills.isMissing(name)" class="text-xs text-warning">missing</span>
      </label>
    </div>
    <p class="mt-1 text-xs text-muted">
      These are loaded from the start. The agent can load the others when it needs them.
    </p>
  </fieldset>
</template>
