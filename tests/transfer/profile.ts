import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { systemClock } from '@core/ports/clock'
import type { Table } from '@core/store/tables'
import { everyRow } from '@core/transfer/export'
import { planImport } from '@core/transfer/import'
import { connect } from '@host/profile'

/** A real SQLite profile and host, in this process. */
export async function emptyProfile(env: Record<string, string> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'zod-transfer-')))
  const link = await connect({
    home: join(folder, 'home'),
    env,
    log: console,
    confirm: async () => false,
    openExternal: async () => {},
  })
  onTestFinished(async () => {
    await link.close()
    rmSync(folder, { recursive: true })
  })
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
