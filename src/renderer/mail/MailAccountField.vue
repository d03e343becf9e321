<script setup lang="ts">
import { computed, ref } from 'vue'
import FormField from '../ui/FormField.vue'
import { useToasts } from '../ui/toasts'
import { useMailAccounts } from './accounts'
import MailAccountDialog from './MailAccountDialog.vue'

const { toSend } = defineProps<{ label: string; error?: string; toSend?: boolean }>()
const chosen = defineModel<string>({ default: '' })
const accounts = useMailAccounts()
const { attempt, show } = useToasts()
const adding = ref(false)

const names = computed(() =>
  accounts.all.filter(({ smtp }) => smtp || !toSend).map(({ name }) => name),
)

void attempt(async () => {
  await accounts.refresh()
  if (names.value.length === 1) chosen.value ||= names.value[0] ?? ''
})

function added(name: string, problems: string[]): void {
  chosen.value = name
  adding.value = false
  for (const problem of problems) show(problem)
}
</script>

<template>
  <FormField v-slot="{ control }" :label="label" :error="error">
    <select v-if="names.length > 0" v-bind="control" v-model="chosen" class="select w-full">
      <option v-if="!names.includes(chosen)" :value="chosen" disabled>Choose…</option>
      <option v-for="name in names" :key="name">{{ name }}</option>
    </select>
    <button
      v-else
      v-bind="control"
      type="button"
      class="btn"
      aria-label="Add a mail account"
      @click="adding = true"
    >
      Add a mail account
    </button>
    <MailAccountDialog v-if="adding" @close="adding = false" @saved="added" />
  </FormField>
</template>
