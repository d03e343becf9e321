<script setup lang="ts">
import { DEMO_PROVIDER, sameModel } from '@core/llm/choose'
import type { ModelRef } from '@core/schema'
import { computed } from 'vue'
import { useCatalog } from './catalog'

/** `none` is the label of the null choice, which is otherwise the default model. */
const props = defineProps<{ none?: string; noDemo?: boolean }>()
const chosen = defineModel<ModelRef | null>({ required: true })
const catalog = useCatalog()

const groups = computed(() =>
  catalog.providers
    .filter((provider) => provider.models.length > 0)
    .filter((provider) => !props.noDemo || provider.id !== DEMO_PROVIDER.id)
    .map(({ id, name, models }) => ({
      id,
      name,
      refs: models.map((model): ModelRef => ({ providerId: id, model: model.id })),
    })),
)
const listed = computed(() => groups.value.flatMap(({ refs }) => refs))
const unlisted = computed(() =>
  listed.value.some((ref) => sameModel(ref, chosen.value)) ? null : chosen.value,
)

const keyOf = (ref: ModelRef | null): string => (ref ? `${ref.providerId}/${ref.model}` : '')
const key = computed({
  get: () => keyOf(chosen.value),
  set: (picked) => (chosen.value = listed.value.find((ref) => keyOf(ref) === picked) ?? null),
})
</script>

<template>
  <select v-model="key" class="select truncate" :aria-label="$attrs.id ? undefined : 'Model'">
    <option value="">{{ none ?? `Default (${catalog.nameOf(catalog.defaultModel)})` }}</option>
    <option v-if="unlisted" :value="key">{{ catalog.nameOf(unlisted) }}</option>
    <optgroup v-for="group in groups" :key="group.id" :label="group.name">
      <option v-for="ref in group.refs" :key="ref.model" :value="keyOf(ref)">
        {{ catalog.nameOf(ref) }}
      </option>
    </optgroup>
  </select>
</template>
