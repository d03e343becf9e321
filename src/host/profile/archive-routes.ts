import { Hono } from 'hono'
import { z } from 'zod'
import type { Change } from '@core/store/archive'
import type { ArchiveStatus } from '@core/api/routes'
import { TABLES } from '@core/store/tables'
import { isEmpty } from '../sqlite/rows'
import { createSqliteStore } from '../sqlite/store'
import type { ArchiveFile } from './archive-file'
import { addToReplaced, backUp, finishBackup } from './backups'
import { createHandover } from './handover'
import { noteOwner, readOwnership } from './owner'
import { addToRefill, applyShipment, beginRefill, finishRefill, recordOwner } from './shipping'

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

/** Mounted at `/api/archive`: what a `zod-bg` needs to ship, to refill and to take over. */
export function archiveRoutes(home: string, file: ArchiveFile): Hono {
  const routes = new Hono()
  const handover = createHandover()
  const post = <Input>(
    path: string,
    input: z.ZodType<Input>,
    answer: (input: Input) => unknown,
  ): void => {
    routes.post(path, async (c) =>
      Response.json((await answer(input.parse(await c.req.json()))) ?? null),
    )
  }

  post('/status', INPUT.status, ({ storeId }): ArchiveStatus => {
    file.follow()
    const ownership = readOwnership(file.db())
    if (ownership.owner === storeId) handover.heard()
    return { ...ownership, empty: isEmpty(file.db()), claimed: handover.isClaimed() }
  })
  post('/ship', INPUT.ship, (shipment) => applyShipment(file.db(), shipment))

  post('/refill/begin', INPUT.refillBegin, async ({ storeId, rev }) => {
    const db = file.db()
    if (!isEmpty(db) && readOwnership(db).state !== 'lost') await backUp(home, db, 'replaced')
    if (!beginRefill(db, storeId, rev)) return false
    noteOwner(home, storeId)
    handover.finish()
    return true
  })
  post('/refill/rows', INPUT.refillRows, (page) =>
    addToRefill(file.db(), page.storeId, page.changes),
  )
  post('/refill/finish', INPUT.refillFinish, (end) =>
    finishRefill(file.db(), end.storeId, end.shipped),
  )

  post('/claim', z.object({}), () => handover.claim())
  post('/step-down', z.object({}), () => handover.steppedDown())
  post('/replaced/rows', INPUT.replacedRows, (page) => addToReplaced(home, page.at, page.changes))
  post('/replaced/finish', INPUT.replacedFinish, ({ at }) => finishBackup(home, 'replaced', at))
  post('/rows', INPUT.rows, (page) => {
    handover.renew()
    return createSqliteStore(file.db).scan({ ...page, index: 'id' })
  })
  post('/own', INPUT.own, ({ storeId, rev, shipped }) => {
    if (!recordOwner(file.db(), storeId, rev, shipped)) return false
    noteOwner(home, storeId)
    handover.finish()
    return true
  })
  return routes
}
