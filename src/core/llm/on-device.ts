import { callHost, type ApiContext, type HostFetch } from '../api/client'
import type { OnDeviceModel, OnDeviceStatus } from '../api/types'
import type { Harness, ModelInfo, ModelRef, Provider, Task } from '../schema'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { read, transact } from '../store/transact'
import { formatBytes } from '../util/format'
import { DEMO_PROVIDER } from './choose'
import { ENVIRONMENT_ID } from './presets'

/** The id and the preset of the provider whose models run on this computer. */
export const ON_DEVICE_ID = 'on-device'

const PROVIDER: Omit<Provider, 'models'> = {
  id: ON_DEVICE_ID,
  name: 'This computer',
  preset: ON_DEVICE_ID,
  // Never contacted. A local address gives the model the time that a local server gets.
  baseUrl: 'http://localhost',
}

export const isInProgress = ({ state }: OnDeviceModel): boolean =>
  state === 'downloading' || state === 'checking'

export const describeProgress = ({ state, receivedBytes, bytes }: OnDeviceModel): string =>
  state === 'checking'
    ? 'Checking the file'
    : `${formatBytes(receivedBytes)} of ${formatBytes(bytes)}`

export const readOnDevice = (hostFetch: HostFetch): Promise<OnDeviceStatus> =>
  callHost(hostFetch, 'GET /api/on-device/status')

/** The host knows only the files. This adds what the saved provider says about them. */
export function withProvider(models: OnDeviceModel[], provider?: Provider): OnDeviceModel[] {
  const saved = provider?.models.map(({ id }) => id) ?? []
  const strangers = saved
    .filter((id) => !models.some(({ name }) => name === id))
    .map((name): OnDeviceModel => ({
      name,
      title: name,
      state: 'missing',
      bytes: 0,
      receivedBytes: 0,
    }))
  return [...models, ...strangers].map((model) => {
    const isSaved = saved.includes(model.name)
    if (model.state === 'ready' && !isSaved) return { ...model, state: 'unused' }
    return model.state === 'available' && isSaved ? { ...model, state: 'missing' } : model
  })
}

export async function listOnDevice({
  store,
  hostFetch,
}: Omit<ApiContext, 'clock'>): Promise<OnDeviceModel[]> {
  const { models } = await readOnDevice(hostFetch)
  return withProvider(models, await read(store, 'providers', ON_DEVICE_ID))
}

/** `get` only starts the download. Read the status to follow it. */
export const changeOnDevice = (
  hostFetch: HostFetch,
  action: 'get' | 'cancel' | 'remove',
  name: string,
): Promise<OnDeviceStatus> => callHost(hostFetch, `POST /api/on-device/${action}`, { name })

export const addModelFile = (hostFetch: HostFetch, file: string): Promise<{ name: string }> =>
  callHost(hostFetch, 'POST /api/on-device/add-file', { file })

export const pickModelFile = (hostFetch: HostFetch): Promise<{ file?: string }> =>
  callHost(hostFetch, 'POST /api/on-device/pick-file')

const refersTo = (ref: ModelRef | null | undefined, name: string): boolean =>
  ref?.providerId === ON_DEVICE_ID && ref.model === name

/** The tasks and harnesses that would need another model without this one. */
export const usersOf = (name: string, tasks: Task[], harnesses: Harness[]): { name: string }[] => [
  ...tasks.filter(({ model }) => refersTo(model, name)),
  ...harnesses.filter(({ steps }) =>
    steps.some((step) => step.kind === 'agent' && refersTo(step.model, name)),
  ),
]

/** The model becomes the default where the demo, or nothing in particular, was answering. */
export function addToProvider(
  store: Store,
  model: ModelInfo,
  hasEnvironmentProvider: boolean,
): Promise<void> {
  return transact(store, async (tx) => {
    const models = (await tx.get('providers', ON_DEVICE_ID))?.models ?? []
    const added = { prices: { inputPerMillion: 0, outputPerMillion: 0 }, ...model }
    const isKnown = models.some(({ id }) => id === model.id)
    tx.put('providers', { ...PROVIDER, models: isKnown ? models : [...models, added] })

    const settings = await tx.get('settings', 'app')
    const providers = await tx.scan(queries.all('providers'))
    const hasOther = settings?.defaultModel
      ? settings.defaultModel.providerId !== DEMO_PROVIDER.id
      : hasEnvironmentProvider ||
        providers.some(({ id }) => id !== ON_DEVICE_ID && id !== ENVIRONMENT_ID)
    if (hasOther) return
    const defaultModel = { providerId: ON_DEVICE_ID, model: model.id }
    tx.put('settings', { ...settings, id: 'app', defaultModel })
  })
}

export function removeFromProvider(store: Store, name: string): Promise<void> {
  return transact(store, async (tx) => {
    const provider = await tx.get('providers', ON_DEVICE_ID)
    if (!provider?.models.some(({ id }) => id === name)) return
    const models = provider.models.filter(({ id }) => id !== name)
    if (models.length > 0) tx.put('providers', { ...provider, models })
    else tx.delete('providers', ON_DEVICE_ID)

    const settings = await tx.get('settings', 'app')
    // Another model on this computer comes first, so that local work stays local where it can.
    const next = models[0] ? { providerId: ON_DEVICE_ID, model: models[0].id } : null
    if (!settings) return
    tx.put('settings', {
      ...settings,
      ...(refersTo(settings.defaultModel, name) && { defaultModel: next }),
      ...(refersTo(settings.fallbackModel, name) && { fallbackModel: null }),
    })
  })
}
