import { onTestFinished } from 'vitest'
import type { Store } from '@core/store/port'
import type { HostOptions } from '@host/base/context'
import { openHost } from '@host/host'
import { connect } from '@host/connect'
import { everything } from '../store/everything'

const ignore = () => undefined

const optionsFor = (home: string): HostOptions => ({
  home,
  env: {},
  log: { info: ignore, warn: ignore, error: ignore },
  confirm: async () => false,
  openExternal: async () => undefined,
})

export async function hold(home: string, holder: 'app' | 'daemon', takeOver = false) {
  const host = await openHost({ ...optionsFor(home), holder, takeOver })
  onTestFinished(host.close)
  return host
}

export async function command(home: string) {
  const connection = await connect(optionsFor(home))
  onTestFinished(connection.close)
  return connection
}

export const idsIn = async (store: Store) => (await everything(store)).map(({ id }) => id)
