import type { ApiContext } from '../api/client'
import { InputError } from '../util/errors'
import { formatBytes } from '../util/format'
import { MAX_IMPORT_BYTES, MAX_TASK_FILE_BYTES } from '../util/limits'
import { EXPORT_FORMAT } from './export'
import { planExport } from './import-profile'
import { planTaskFile } from './import-tasks'
import type { ImportPlan } from './plan'
import { readTaskFile } from './task-file'
import { readKnown, type TaskSpec } from './task-options'

const EXPORT_MARK = new RegExp(`^\\s*\\{[^]{0,200}"format"\\s*:\\s*"${EXPORT_FORMAT}"`)

/** To call before reading a file. */
export function checkImportSize(bytes: number, limit = MAX_IMPORT_BYTES): void {
  if (bytes <= limit) return
  const what = limit === MAX_IMPORT_BYTES ? 'an import' : 'a task file'
  throw new InputError(
    `This file is ${formatBytes(bytes)}, and the limit for ${what} is ${formatBytes(limit)}.`,
  )
}

/** Reads an export or a task file. `adjust` can change each task first, such as its paths. */
export async function planImport(
  ctx: ApiContext,
  text: string,
  adjust: (spec: TaskSpec) => TaskSpec = (spec) => spec,
): Promise<ImportPlan> {
  if (EXPORT_MARK.test(text)) return planExport(ctx, text)
  checkImportSize(new Blob([text]).size, MAX_TASK_FILE_BYTES)
  const { harnesses, tasks } = readTaskFile(text, (await readKnown(ctx.store)).providers)
  return planTaskFile(ctx, { harnesses, tasks: tasks.map(adjust) })
}
