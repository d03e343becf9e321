import { SMALL_TABLES, writeDocument, type PageDocument } from './document'
import { onReload, onChanges } from './feed'

/** Writing the document blocks the page, so a burst of saves is written once. */
const AFTER_SAVE_MS = 250
/** What runners change matters less to it, and can change many times a second. */
const AFTER_RUNS_MS = 3_000

/** Keeps the document up with the page. `snapshot` gives nothing while there is nothing to trust. */
export function keepMirrored(snapshot: () => PageDocument | undefined): void {
  const timers = new Map<number, ReturnType<typeof setTimeout>>()

  function write(): void {
    if (timers.size === 0) return
    timers.forEach((timer) => clearTimeout(timer))
    timers.clear()
    const current = snapshot()
    if (current) writeDocument(current)
    else writeIn(AFTER_RUNS_MS)
  }
  function writeIn(delayMs: number): void {
    if (!timers.has(delayMs)) timers.set(delayMs, setTimeout(write, delayMs))
  }

  for (const table of [...SMALL_TABLES, 'sessions'] as const) {
    const isRunners = table === 'progress' || table === 'sessions'
    onChanges(table, () => writeIn(isRunners ? AFTER_RUNS_MS : AFTER_SAVE_MS))
  }
  onReload(async () => writeIn(AFTER_SAVE_MS))
  window.addEventListener('pagehide', write)
}
