import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { OnDeviceModel } from '@core/api/types'
import { addToProvider, removeFromProvider } from '@core/llm/on-device'
import { InputError, messageOf } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import type { HostContext } from '../base/context'
import { environmentOf } from '../base/environment'
import { isBusy, openSqlite } from '../sqlite/database'
import { CATALOG, catalogModel, recommendedName, totalMemory, type CatalogModel } from './catalog'
import { download } from './download'
import { engineOf } from './engine-process'
import * as files from './files'
import { EngineError } from './protocol'

/** The models that can be had, and those that are here. */
export interface Library {
  list(): Promise<OnDeviceModel[]>
  /** Starts a listed model's download, which goes on whether or not anyone watches. */
  get(name: string): void
  /** Checks a file of the user's, which stays where it is. Returns the model's name. */
  addFile(file: string, signal: AbortSignal): Promise<string>
  /** Keeps what has arrived, for a later `get`. */
  cancel(name: string): Promise<void>
  remove(name: string): Promise<void>
}

interface ActiveDownload {
  progress: Pick<OnDeviceModel, 'state'> & Partial<OnDeviceModel>
  controller: AbortController
  ended: Promise<void>
}

export function createLibrary(context: HostContext): Library {
  const { home, store } = context
  const engine = engineOf(context)
  const active = new Map<string, ActiveDownload>()
  const errors = new Map<string, string>()

  /** Keeps other `zod` processes off a model's folder. The system frees it if this one dies. */
  function lock(name: string): () => void {
    const db = openSqlite(join(home, 'run', `model-${name}.lock`), { timeout: 0 })
    try {
      db.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
      return () => void db.close()
    } catch (error) {
      db.close()
      if (!isBusy(error)) throw error
      throw new InputError(`Another Zod process is downloading ${name}. Wait for it, or stop it.`)
    }
  }

  /** Loading the model is the one check that proves it usable. */
  async function install(name: string, file: string, signal: AbortSignal): Promise<void> {
    const { contextTokens } = await engine.run({ type: 'check', file }, signal)
    await files.recordFile(home, name, file)
    const hasEnvironmentProvider = environmentOf(context.env).provider !== null
    await addToProvider(store, { id: name, contextTokens }, hasEnvironmentProvider)
  }

  async function fetchModel(model: CatalogModel, signal: AbortSignal): Promise<void> {
    const { name } = model
    const report = (progress: ActiveDownload['progress']): void => {
      const entry = active.get(name)
      if (entry) entry.progress = progress
    }
    // Before gigabytes are fetched for a computer that cannot run them.
    await engine.run({ type: 'probe' }, signal)
    const here = await files.recordedFile(home, name)
    if (here && (await files.sizeOf(here))) {
      report({ state: 'checking' })
      try {
        return await install(name, here, signal)
      } catch (error) {
        if (!(error instanceof EngineError && error.kind === 'unusable')) throw error
        context.log.warn(`${error.message} Zod now checks it against the original.`)
      }
    }
    await install(name, await download(context, model, signal, report), signal)
  }

  async function describe(name: string): Promise<OnDeviceModel> {
    const listed = catalogModel(name)
    const folder = files.modelFolder(home, name)
    const file = await files.recordedFile(home, name)
    const size = file === undefined ? undefined : await files.sizeOf(file)
    const part = (await files.filesIn(folder)).find((each) => /\.(part|gguf)$/.test(each))
    const partSize = part && size === undefined ? await files.sizeOf(join(folder, part)) : undefined

    let state: OnDeviceModel['state'] = 'available'
    if (size !== undefined) state = 'ready'
    else if (partSize) state = 'partial'
    else if (file) state = 'missing'
    return {
      name,
      title: listed?.title ?? name,
      state,
      bytes: size ?? listed?.bytes ?? 0,
      receivedBytes: size ?? partSize ?? 0,
      file,
      error: errors.get(name),
      listed: listed && {
        about: listed.about,
        license: listed.license,
        memoryBytes: listed.memoryBytes,
        fits: listed.memoryBytes <= totalMemory(),
        recommended: name === recommendedName(totalMemory()),
      },
    }
  }

  async function list(): Promise<OnDeviceModel[]> {
    // Taken first: a download that ends meanwhile then reads as in progress, and never as stopped.
    const progress = new Map([...active].map(([name, entry]) => [name, entry.progress]))
    const names = [...CATALOG.map(({ name }) => name), ...(await files.namesOnDisk(home))]
    const models = await Promise.all([...new Set(names)].filter(files.isModelName).map(describe))
    return models
      .map((model) => ({ ...model, ...progress.get(model.name) }))
      .filter(({ listed, state }) => listed || state !== 'available')
  }

  async function cancel(name: string): Promise<void> {
    active.get(name)?.controller.abort()
    await active.get(name)?.ended
  }

  context.onClose(async () => void (await Promise.all([...active.keys()].map(cancel))))

  return {
    list,
    cancel,

    get(name) {
      const model = catalogModel(name)
      if (!model) throw new InputError(`No listed model is called "${name}".`)
      if (model.memoryBytes > totalMemory()) {
        throw new InputError(
          `${model.title} needs about ${formatBytes(model.memoryBytes)} of memory, and this computer has ${formatBytes(totalMemory())}. Pick a smaller model.`,
        )
      }
      if (active.has(name)) return
      const unlock = lock(name)
      const controller = new AbortController()
      errors.delete(name)
      const ended = fetchModel(model, controller.signal)
        .catch((error: unknown) => {
          if (!controller.signal.aborted) errors.set(name, messageOf(error))
        })
        .finally(() => {
          active.delete(name)
          unlock()
        })
      active.set(name, { progress: { state: 'downloading' }, controller, ended })
    },

    async addFile(file, signal) {
      await files.requireGguf(file)
      const name = files.nameOfFile(file)
      const taken = await files.recordedFile(home, name)
      if (taken && taken !== file && (await files.sizeOf(taken)) !== undefined) {
        throw new InputError(`${name} already refers to ${taken}. Remove it, or rename this file.`)
      }
      await install(name, file, signal).catch((error: unknown) => {
        const isBadFile = error instanceof EngineError && error.kind === 'unusable'
        throw isBadFile ? new InputError(error.message) : error
      })
      return name
    },

    async remove(name) {
      const folder = files.modelFolder(home, name)
      await cancel(name)
      const unlock = lock(name)
      try {
        const file = await files.recordedFile(home, name)
        if (file) await engine.release(file)
        await rm(folder, { recursive: true, force: true })
        errors.delete(name)
        // Last, because a page reads the status again when the provider changes.
        await removeFromProvider(store, name)
      } finally {
        unlock()
      }
    },
  }
}
