import { callHost } from '@core/api/client'
import { InputError, messageOf } from '@core/util/errors'
import { plural } from '@core/util/format'
import { newId } from '@core/util/ids'
import type { Target } from '@core/llm/choose'
import { CUSTOM, OPENAI, presetOf } from '@core/llm/presets'
import {
  offeredModels,
  saveProvider,
  targetsOf,
  testProvider,
  type ProviderDraft,
} from '@core/llm/providers'
import type { Effort, ModelInfo, Provider } from '@core/schema'
import { decimalText, parseCount, parseDollars, within } from '@core/transfer/values'
import type { Secrets } from '@host/base/context'
import { watchDebounced } from '@vueuse/core'
import { onScopeDispose, reactive, shallowRef, watch, watchEffect } from 'vue'
import { useServices } from '../state/services'

/** What the user has typed. */
export interface ModelRow {
  id: string
  context: string
  input: string
  output: string
  cached: string
  effort?: Effort
}

export interface FormState {
  fields: Omit<Provider, 'models'> & { key: string; forgetKey: boolean }
  rows: ModelRow[]
  /** A name that has not been added yet. Test and Save add it. */
  typedModel: string
  offered: ModelInfo[]
  /** Each model as it would be used with nothing typed. */
  defaults: Target[]
  /** A key is saved for one host. `isForOtherHost` says that the address has left it. */
  keyState?: { saved: boolean; storage: Secrets['storage']; isForOtherHost?: boolean }
  busy: boolean
  outcome: string
  error?: { field?: string; message: string }
}

interface ProviderForm {
  state: FormState
  addModel(id: string): void
  /** These give false after a failure, which is then in `state.error`. */
  getModels(): Promise<boolean>
  test(): Promise<boolean>
  save(): Promise<boolean>
}

/** A longer list is offered to pick from, so that the model menus stay short. */
const MOST_ADDED_AT_ONCE = 12

const originOf = (url: string): string => (URL.canParse(url) ? new URL(url).origin : url)

const rowOf = ({ id, contextTokens, prices, effort }: ModelInfo): ModelRow => ({
  id,
  effort,
  context: decimalText(contextTokens),
  input: decimalText(prices?.inputPerMillion),
  output: decimalText(prices?.outputPerMillion),
  cached: decimalText(prices?.cachedPerMillion),
})

function infoOf({ id, context, input, output, cached, effort }: ModelRow): ModelInfo {
  const priceOf = (typed: string): number => (typed ? within(id, () => parseDollars(typed)) : NaN)
  return {
    id,
    ...(effort && { effort }),
    ...(context && { contextTokens: within(id, () => parseCount(context)) }),
    ...((input || output || cached) && {
      prices: {
        inputPerMillion: priceOf(input),
        outputPerMillion: priceOf(output),
        ...(cached && { cachedPerMillion: priceOf(cached) }),
      },
    }),
  }
}

export function useProviderForm(saved: Provider | undefined): ProviderForm {
  const services = useServices()
  const fresh = { id: newId(), name: OPENAI.name, preset: OPENAI.id, baseUrl: OPENAI.baseUrl }
  const { models: savedModels, ...fields } = saved ?? { ...fresh, models: [] }
  const state = reactive<FormState>({
    fields: { ...fields, key: '', forgetKey: false },
    rows: savedModels.map(rowOf),
    typedModel: '',
    offered: [],
    defaults: [],
    busy: false,
    outcome: '',
  })
  const closing = new AbortController()
  onScopeDispose(() => closing.abort())

  const savedKey = shallowRef<FormState['keyState']>()
  callHost(services.hostFetch, 'GET /api/providers/key/:id', { id: fields.id }).then(
    (found) => (savedKey.value = found),
    (error: unknown) => (state.error = { message: messageOf(error) }),
  )
  watchEffect(() => {
    const isForOtherHost = originOf(state.fields.baseUrl) !== originOf(fields.baseUrl)
    state.keyState = savedKey.value && { ...savedKey.value, isForOtherHost }
  })
  watch(
    () => state.fields.preset,
    (id, before) => {
      const preset = presetOf(id)
      const isUntouched = state.fields.baseUrl === presetOf(before).baseUrl
      // Custom keeps what was typed, and what was saved.
      if (preset === CUSTOM && (saved || !isUntouched)) return
      const hasOwnName = state.fields.name !== '' && state.fields.name !== presetOf(before).name
      const name = hasOwnName ? state.fields.name : preset === CUSTOM ? '' : preset.name
      // A key that was typed for one provider must not be tried on the next.
      Object.assign(state.fields, { name, baseUrl: preset.baseUrl, protocol: undefined, key: '' })
      Object.assign(state, { rows: [], offered: [], defaults: [], error: undefined })
    },
  )
  watch(state.fields, () => (state.outcome = ''))

  function draft(models = state.rows.map(infoOf)): ProviderDraft {
    const { key, forgetKey, ...provider } = state.fields
    const typed = key.trim() || (forgetKey ? '' : undefined)
    return { ...provider, models, key: typed }
  }

  // Not on each key press in the address: a typed key must not go to a half-typed host.
  watchDebounced(
    () => [state.rows.map(({ id }) => id).join(), state.fields.protocol],
    async (_now, _before, onCleanup) => {
      let isCurrent = true
      onCleanup(() => (isCurrent = false))
      const bare = draft(state.rows.map(({ id }) => ({ id })))
      // Save and Test say what is wrong with the address.
      const defaults = bare.models[0]
        ? await targetsOf(services.hostFetch, bare).catch(() => [])
        : []
      if (isCurrent) state.defaults = defaults
    },
    { debounce: 100, immediate: true },
  )

  function addModel(id: string): void {
    if (id && !state.rows.some((row) => row.id === id)) state.rows.push(rowOf({ id }))
  }

  async function getModels(): Promise<void> {
    state.offered = await offeredModels(services, draft())
    const fitsAll = state.offered.length <= MOST_ADDED_AT_ONCE
    if (fitsAll) for (const { id } of state.offered) addModel(id)
    const next = fitsAll ? '' : ' Add the ones that you want.'
    state.outcome = `The server offers ${plural(state.offered.length, 'model')}.${next}`
  }

  async function test(): Promise<void> {
    if (state.rows.length === 0) await getModels()
    const { model, notes } = await testProvider(services, draft(), closing.signal)
    state.outcome = [`Connected: ${model.model} answered.`, ...notes].join(' ')
  }

  async function save(): Promise<void> {
    if (state.rows.length === 0) await getModels()
    await saveProvider(services, draft())
  }

  const guarded = (work: () => Promise<void>) => async (): Promise<boolean> => {
    addModel(state.typedModel.trim())
    Object.assign(state, { busy: true, typedModel: '', outcome: '', error: undefined })
    await work().catch((error: unknown) => {
      const field = error instanceof InputError ? error.field : undefined
      state.outcome = ''
      state.error = { field, message: messageOf(error) }
    })
    state.busy = false
    return !state.error
  }

  return {
    state,
    addModel,
    getModels: guarded(getModels),
    test: guarded(test),
    save: guarded(save),
  }
}
