import { realpath } from 'node:fs/promises'
import { z } from 'zod'
import { read } from '@core/store/transact'
import { messageOf } from '@core/util/errors'
import type { HostContext } from '../../base/context'
import { serve, type Router } from '../../base/serve'
import { inTransaction } from '../../sqlite/statements'
import { createFolders } from '../../tools/folders'
import { configOf, resetListener, writeCursors } from '../listener-state'
import { listFolder } from './folder'
import { baselineOf } from './known'

export function serveBaseline(router: Router, context: HostContext): void {
  serve(router, 'POST /api/events/baseline', z.object({ taskId: z.string() }), ({ taskId }) =>
    takeBaseline(context, taskId).then(() => null, messageOf),
  )
}

/**
 * Notes the files that are in a task's folder now, when no listener may be running to do so. Where
 * this was not done, the listener goes by the files' times, which a `chmod` or a backup can change.
 */
async function takeBaseline({ db, store, home }: HostContext, taskId: string): Promise<void> {
  const task = await read(store, 'tasks', taskId)
  if (task?.schedule.kind !== 'file' || !task.enabled) return
  const { folder, match } = task.schedule
  const [root] = await createFolders(home).openTo({ grants: [], folders: [folder] })
  const listing = root && (await listFolder(root, { match, profile: await realpath(home) }))
  const cursors = listing ? await baselineOf(listing, listing.files) : {}
  inTransaction(db(), () => {
    resetListener(db(), { id: task.id, title: task.name, config: configOf(task) }, task.anchorAt)
    writeCursors(db(), task.id, cursors)
  })
}
