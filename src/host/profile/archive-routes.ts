import { z } from 'zod'
import type { ArchiveStatus } from '@core/api/types'
import type { Change } from '@core/store/archive'
import { queries } from '@core/store/queries'
import { TABLES } from '@core/store/tables'
import { archivePath } from '../base/paths'
import { serve, type Router } from '../base/serve'
import { isEmpty } from '../sqlite/rows'
import { createSqliteStore } from '../sqlite/store'
import type { ArchiveFile } from './archive-file'
import { partPath } from './backup-files'
import { backUp, keepAsReplaced, withArchiveJobs, type BackupContext } from './backups'
import type { Handover } from './handover'
import { noteOwner, readOwnership } from './owner'
import {
  addToExport,
  addToRefill,
  applyShipment,
  beginRefill,
  finishRefill,
  recordOwner,
} from './shipping'

const count = z.int().min(0)
const table = z.enum(TABLES)
const storeId = z.string().min(1).max(100)
const changes = z
  .array(z.object({ table, id: z.string(), value: z.looseObject({ id: z.string() }).nullable() }))
  .transform((rows) => rows as Change[])

const INPUT = {
  status: z.object({ storeId }),
  ship: z.object({ storeId, after: count, last: count, changes }),
  refillBegin: z.object({ storeId, rev: count }),
  refillRows: z.object({ storeId, changes }),
  refillFinish: z.object({ storeId, shipped: count }),
  replacedRows: z.object({ at: count, changes }),
  replacedFinish: z.object({ at: count }),
  rows: z.object({ table, from: z.string().optional(), limit: count }),
  own: z.object({ storeId, rev: count, shipped: count }),
}

/** What a `zod-bg` needs to ship its changes, to refill the archive and to take it over. */
export function serveArchive(
  router: Router,
  context: BackupContext,
  file: ArchiveFile,
  handover: Handover,
): void {
  const { home } = context
  const exportPath = (at: number): string => partPath(archivePath(home), `${at}-${process.pid}`)

  serve(router, 'POST /api/archive/status', INPUT.status, ({ storeId }): ArchiveStatus => {
    file.follow()
    const ownership = readOwnership(file.db())
    if (ownership.owner === storeId) handover.heard()
    const claimant = handover.claimant()
    const restoring = claimant === 'restore' || ownership.state === 'restored'
    return { ...ownership, empty: isEmpty(file.db()), claimed: !!claimant, restoring }
  })
  serve(router, 'POST /api/archive/ship', INPUT.ship, (shipment) =>
    applyShipment(file.db(), shipment),
  )

  serve(router, 'POST /api/archive/refill/begin', INPUT.refillBegin, async ({ storeId, rev }) => {
    if (!isEmpty(file.db()) && readOwnership(file.db()).state !== 'lost') {
      await withArchiveJobs(context, 'The backup', (jobs) => backUp(jobs, 'replaced'))
    }
    if (!beginRefill(file.db(), storeId, rev)) return false
    noteOwner(home, storeId)
    handover.finish()
    return true
  })
  serve(router, 'POST /api/archive/refill/rows', INPUT.refillRows, (page) =>
    addToRefill(file.db(), page.storeId, page.changes),
  )
  serve(router, 'POST /api/archive/refill/finish', INPUT.refillFinish, (end) =>
    finishRefill(file.db(), end.storeId, end.shipped),
  )

  serve(router, 'POST /api/archive/claim', null, () => handover.claim('takeover'))
  serve(router, 'POST /api/archive/step-down', null, () => handover.steppedDown())
  serve(router, 'POST /api/archive/replaced/rows', INPUT.replacedRows, (page) =>
    addToExport(exportPath(page.at), page.changes),
  )
  serve(router, 'POST /api/archive/replaced/finish', INPUT.replacedFinish, ({ at }) =>
    withArchiveJobs(context, 'The backup', (jobs) => keepAsReplaced(jobs, exportPath(at), at)),
  )
  serve(router, 'POST /api/archive/rows', INPUT.rows, ({ table, ...range }) => {
    handover.renew()
    return createSqliteStore(file.db).scan(queries.all(table, range))
  })
  serve(router, 'POST /api/archive/own', INPUT.own, async ({ storeId, rev, shipped }) => {
    if (!(await recordOwner(file.db(), storeId, rev, shipped))) return false
    noteOwner(home, storeId)
    handover.finish()
    return true
  })
}
