import { defineStore } from 'pinia'
import { computed, shallowRef } from 'vue'
import type { Environment } from '@core/api/types'
import { automaticModel, DEMO_PROVIDER, providersOf } from '@core/llm/choose'
import { readEnvironment } from '@core/llm/proxy'
import type { ModelRef } from '@core/schema'
import { messageOf } from '@core/util/errors'
import { useData } from '../state/data'
import { useServices } from '../state/services'

/** Every provider that can answer: the saved ones, the environment's and the demo. */
export const useCatalog = defineStore('catalog', () => {
  const data = useData()
  const environment = shallowRef<Environment>({ provider: null, model: null })
  const environmentProblem = shallowRef<string>()
  const known = shallowRef(false)
  readEnvironment(useServices().hostFetch)
    .then((given) => (environment.value = given))
    .catch((error: unknown) => (environmentProblem.value = messageOf(error)))
    .finally(() => (known.value = true))

  const connected = computed(() => providersOf(environment.value, data.providers))
  const providers = computed(() => [...connected.value, DEMO_PROVIDER])
  const automatic = computed(() => automaticModel(environment.value, data.providers))
  const defaultModel = computed((): ModelRef => {
    const { providerId, model } = data.settings.defaultModel ?? automatic.value
    return { providerId: providerId || automatic.value.providerId, model }
  })
  const onDemo = computed(() => known.value && defaultModel.value.providerId === DEMO_PROVIDER.id)

  function nameOf({ providerId, model }: ModelRef): string {
    if (providerId === DEMO_PROVIDER.id) return 'Scripted demo'
    const provider = providers.value.find(({ id }) => id === providerId)
    if (providerId && !provider) return `${model} (provider removed)`
    return model || `${provider?.name}`
  }

  return { environmentProblem, connected, providers, automatic, defaultModel, onDemo, nameOf }
})
