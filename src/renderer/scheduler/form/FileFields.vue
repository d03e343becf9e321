<script setup lang="ts">
import { computed } from 'vue'
import { isDesktop } from '../../background/services'
import { useFolders } from '../../tools/folders'
import FormField from '../../ui/FormField.vue'
import { useToasts } from '../../ui/toasts'
import InputField from './InputField.vue'
import { useForm } from './task-form'

const { fields, errors } = useForm()
const folders = useFolders()
const { attempt } = useToasts()
void attempt(folders.refresh)

const hint = computed(() => {
  const typed = fields.fileFolder.trim()
  const isNew = typed && !folders.settings?.allowed.some((folder) => typed.startsWith(folder))
  if (!isNew) return 'The files that are in it now do not count.'
  return `When you save, Zod asks to use it${isDesktop ? '' : ', in its terminal'}.`
})

async function pick(): Promise<void> {
  fields.fileFolder = (await attempt(folders.pick)) ?? fields.fileFolder
}
</script>

<template>
  <FormField v-slot="{ control }" label="Folder to watch" :hint :error="errors.fileFolder">
    <div class="flex gap-2">
      <input
        v-model="fields.fileFolder"
        v-bind="control"
        class="input min-w-0 flex-1"
        placeholder="~/Downloads"
        spellcheck="false"
        autocapitalize="off"
      />
      <button v-if="folders.settings?.canPick" type="button" class="btn" @click="pick">
        Choose…
      </button>
    </div>
  </FormField>
  <InputField
    v-model="fields.fileMatch"
    label="Files that count"
    placeholder="Any file"
    hint="Such as *.pdf, *.jpg. To include subfolders: **/*.pdf"
    spellcheck="false"
    autocapitalize="off"
    :error="errors.fileMatch"
  />
</template>
