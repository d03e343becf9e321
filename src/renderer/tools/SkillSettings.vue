<script setup lang="ts">
import { BookOpen, RefreshCw, X } from '@lucide/vue'
import { computed, ref } from 'vue'
import type { Skill } from '@core/api/types'
import { quoteNames } from '@core/util/text'
import { useData } from '../state/data'
import AppDialog from '../ui/AppDialog.vue'
import IconButton from '../ui/IconButton.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import { useToasts } from '../ui/toasts'
import FolderInput from './FolderInput.vue'
import { useSkills } from './skills'

const skills = useSkills()
const data = useData()
const { attempt, show } = useToasts()
const removing = ref('')
void attempt(skills.refresh)

const warning = computed(() => {
  const users = data.tasks.filter((task) => task.skills?.includes(removing.value))
  const failing =
    users.length > 0 ? ` These tasks load it, and will fail: ${quoteNames(users)}.` : ''
  return `Zod's copy is deleted, and the folder that it came from stays.${failing}`
})

const announce = ({ name }: Skill): void => void show(`The skill ${name} is ready.`)

async function remove(): Promise<void> {
  await attempt(() => skills.remove(removing.value))
  removing.value = ''
}
</script>

<template>
  <SettingGroup
    title="Skills"
    description="Folders with a SKILL.md, which the agent loads when they fit. A skill brings no access of its own."
  >
    <div v-for="skill in skills.all" :key="skill.name" class="flex items-start gap-2 px-4 py-2.5">
      <BookOpen aria-hidden="true" class="mt-0.5 shrink-0 text-muted" />
      <div class="min-w-0 flex-1 wrap-anywhere">
        <p class="font-medium">{{ skill.name }}</p>
        <p class="line-clamp-3 text-xs text-muted">{{ skill.description }}</p>
        <p v-for="note in skill.notes" :key="note" class="text-xs text-warning">{{ note }}</p>
      </div>
      <IconButton
        :icon="RefreshCw"
        :label="`Copy ${skill.name} again from ${skill.source}`"
        @click="attempt(() => skills.add(skill.source).then(announce))"
      />
      <IconButton :icon="X" :label="`Remove ${skill.name}`" @click="removing = skill.name" />
    </div>
    <FolderInput
      class="px-4 py-3"
      label="Path of a skill"
      noun="skill"
      placeholder="~/skills/weekly-report"
      :source="skills"
      @added="announce"
    />
  </SettingGroup>

  <AppDialog
    v-if="removing"
    open
    :title="`Remove ${removing}?`"
    :description="warning"
    @update:open="removing = ''"
  >
    <template #actions>
      <button type="button" class="btn" @click="removing = ''">Cancel</button>
      <button type="button" class="btn btn-error" @click="remove">Remove</button>
    </template>
  </AppDialog>
</template>
