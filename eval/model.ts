// Finds the configured model, and a host that can call it, without writing to the user's profile.
import { existsSync } from 'node:fs'
import type { HostFetch } from '@core/api/client'
import { automaticModel, DEMO_PROVIDER } from '@core/llm/choose'
import type { ModelRef, Provider } from '@core/schema'
import { readSettings } from '@core/store/settings'
import { list } from '@core/store/transact'
import { InputError } from '@core/util/errors'
import { environmentOf } from '@host/base/environment'
import { archivePath, defaultHome } from '@host/base/paths'
import { connect } from '@host/connect'
import type { Connection } from '@host/profile/socket-client'
import { createSqliteStore } from '@host/sqlite'
import { openSqlite } from '@host/sqlite/database'

export interface ConfiguredModel {
  /** What each job's profile needs in order to choose this model. */
  ref: ModelRef
  providers: Provider[]
  /** Has the keys and the on-device files. It gets the model calls only, and never a tool call. */
  hostFetch: HostFetch
  close(): Promise<void>
}

const NO_MODEL =
  'Only the scripted demo is set up, and its score would mean nothing. Set OPENAI_BASE_URL, ' +
  'OPENAI_API_KEY and ZOD_MODEL, or choose a default model in Zod.'

export const openProfile = (home: string, env: NodeJS.ProcessEnv): Promise<Connection> =>
  connect({
    home,
    env,
    log: { info: () => {}, warn: console.error, error: console.error },
    confirm: async () => false,
    openExternal: async () => {},
  })

/** The environment's provider, or else the default of the user's profile. */
export async function openModel(
  env: NodeJS.ProcessEnv,
  emptyHome: string,
): Promise<ConfiguredModel> {
  const environment = environmentOf(env)
  // The user's app, if it is open, has an environment of its own.
  const home = environment.provider ? emptyHome : defaultHome(env)
  const { providers, defaultModel } = await readModelSettings(home)
  const automatic = automaticModel(environment, providers)
  const providerId = defaultModel?.providerId || automatic.providerId
  if (providerId === DEMO_PROVIDER.id) throw new InputError(NO_MODEL)
  const model = environment.model ?? defaultModel?.model ?? automatic.model
  const { hostFetch, close } = await openProfile(home, env)
  return { ref: { providerId, model }, providers, hostFetch, close }
}

/** Read-only, because opening a profile in the usual way would migrate an older one. */
async function readModelSettings(
  home: string,
): Promise<{ providers: Provider[]; defaultModel: ModelRef | null }> {
  if (!existsSync(archivePath(home))) return { providers: [], defaultModel: null }
  const db = openSqlite(archivePath(home), { readonly: true })
  try {
    const store = createSqliteStore(() => db)
    const { defaultModel } = await readSettings(store)
    return { providers: await list(store, { table: 'providers', index: 'id' }), defaultModel }
  } finally {
    db.close()
  }
}
