import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'

/** Lasts as long as the test. A concurrent test passes the hook of its own context. */
export function tempFolder(whenFinished: (cleanup: () => void) => void = onTestFinished) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'zod-')))
  whenFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }))
  return folder
}
