<script setup lang="ts">
import { reactive, ref } from 'vue'
import { callHost } from '@core/api/client'
import type { SearchChoice } from '@core/api/types'
import { messageOf } from '@core/util/errors'
import { useServices } from '../state/services'
import FormField from '../ui/FormField.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'

const { hostFetch } = useServices()
const { attempt, show } = useToasts()
const form = reactive<SearchChoice & { key: string }>({ engine: null, url: '', key: '' })
const saved = ref<SearchChoice>()
const problem = ref('')

async function load(change?: typeof form): Promise<void> {
  saved.value = await (change
    ? callHost(hostFetch, 'POST /api/web-search', change)
    : callHost(hostFetch, 'GET /api/web-search'))
  Object.assign(form, saved.value, { key: '' })
}
void attempt(load)

async function save(): Promise<void> {
  problem.value = await load(form).then(() => '', messageOf)
  if (!problem.value && form.engine)
    problem.value = await callHost(hostFetch, 'POST /api/web-search/test').then(
      () => '',
      (error) => `It is saved, but a test search failed. ${messageOf(error)}`,
    )
  if (!problem.value) show(form.engine ? 'The agent can now search the web.' : 'Web search is off.')
}

function switchEngine(): void {
  form.key = problem.value = ''
  if (!form.engine && saved.value?.engine) void save()
}
</script>

<template>
  <SettingGroup title="Web search">
    <SettingRow
      v-slot="{ control }"
      label="Search engine"
      hint="The agent can search once you set one up. Its queries go to that engine."
    >
      <select v-bind="control" v-model="form.engine" class="select w-40" @change="switchEngine">
        <option :value="null">None</option>
        <option value="searxng">SearXNG</option>
        <option value="brave">Brave</option>
        <option value="tavily">Tavily</option>
      </select>
    </SettingRow>
    <form v-if="form.engine" class="px-4 py-3" @submit.prevent="save">
      <FormField
        v-slot="{ control }"
        :label="form.engine === 'searxng' ? 'Address' : 'API key'"
        :error="problem"
      >
        <div class="flex gap-2">
          <input
            v-if="form.engine === 'searxng'"
            v-bind="control"
            v-model="form.url"
            class="input flex-1"
            placeholder="http://localhost:8080"
          />
          <input
            v-else
            v-bind="control"
            v-model="form.key"
            type="password"
            autocomplete="off"
            class="input flex-1"
            :placeholder="
              saved?.engine === form.engine ? 'Saved. Enter another to replace it.' : ''
            "
          />
          <button class="btn">Save</button>
        </div>
      </FormField>
    </form>
  </SettingGroup>
</template>
