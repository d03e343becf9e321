import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import type { Table } from '@core/schema'
import { everyRow } from '@core/store/transact'
import { planImport } from '@core/transfer/import'
import { systemClock } from '@core/util/clock'
import { connect } from '@host/connect'
import { tempFolder } from '../support/folder'

/** A real SQLite profile and host, in this process. */
export async function emptyProfile(env: Record<string, string> = {}) {
  const folder = tempFolder()
  const link = await connect({
    home: join(folder, 'home'),
    env,
    log: console,
    confirm: async () => false,
    openExternal: async () => {},
  })
  onTestFinished(link.close)
  const ctx = { ...link, clock: systemClock }
  return {
    ...ctx,
    folder,
    rows: <T extends Table>(table: T) => everyRow(link.store, table),
    async load(text: string, withAccess = true) {
      const plan = await planImport(ctx, text)
      await plan.apply({ withAccess })
      return plan
    },
  }
}
