import { queries } from '@core/store/queries'
import { transact, type AppContext } from '@core/store/transact'
import { newProgress } from '@core/tasks/progress'
import { withCursor } from '@core/tasks/triggers'
import { SMALL_TABLES, type DocumentRows } from './document'

/**
 * The last resort, when both `zod-bg` and the archive are gone. Sessions and runs cannot come back,
 * and nobody knows what ran since the document was written, so every cursor starts from now.
 */
export function seedFromDocument({ store, clock }: AppContext, rows: DocumentRows): Promise<void> {
  return transact(store, async (tx) => {
    // Read so that, of two tabs, only one seeds.
    if (await tx.get('counters', 'tasks')) return
    for (const table of [...SMALL_TABLES, 'sessions'] as const) {
      if ((await tx.scan(queries.all(table, { limit: 1 }))).length > 0) return
    }

    for (const table of ['settings', 'providers', 'tasks', 'harnesses', 'memory'] as const) {
      for (const row of rows[table]) tx.put(table, row)
    }
    const before = new Map(rows.progress.map((progress) => [progress.id, progress]))
    for (const task of rows.tasks) {
      const { finished = false, pausedByFailures = false } = before.get(task.id) ?? {}
      const progress = { ...newProgress(task.id), finished, pausedByFailures }
      tx.put('progress', withCursor(task, progress, clock.now()))
    }
    tx.put('counters', { id: 'tasks', count: rows.tasks.length })
  })
}
