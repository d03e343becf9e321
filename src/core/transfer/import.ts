import type { ApiContext } from '../api/client'
import { InputError } from '../util/errors'
import { formatBytes } from '../util/format'
import { MAX_TASK_FILE_BYTES } from '../util/limits'
import { EXPORT_FORMAT } from './export'
import { blobFile, textOf, type ImportFile } from './import-file'
import { planExport } from './import-profile'
import { planTaskFile } from './import-tasks'
import { jobFormatOf, planJobs } from './jobs'
import type { ImportPlan, JobFormat } from './plan'
import { readTaskFile } from './task-file'
import { readKnown, type TaskSpec } from './task-options'

const FORMAT_FIRST = `[^]{0,200}"format"\\s*:\\s*"${EXPORT_FORMAT}"`
// A tool that rewrites JSON may put the tables before the format.
const TABLES_FIRST = '(\\s*"(version|exportedAt)"[^,]{1,60},)*\\s*"tables"\\s*:'
const EXPORT_MARK = new RegExp(`^\\s*\\{(${FORMAT_FIRST}|${TABLES_FIRST})`)

interface ImportOptions {
  /** If absent, the content decides. */
  from?: JobFormat
  /** Where the file is, if that is known. */
  path?: string
  /** Changes each task of a task file first, such as its paths. */
  adjust?: (spec: TaskSpec) => TaskSpec
}

/** Reads an export, a task file, or another scheduler's jobs. */
export async function planImport(
  ctx: ApiContext,
  source: ImportFile | string,
  { from, path, adjust = (spec) => spec }: ImportOptions = {},
): Promise<ImportPlan> {
  const file = typeof source === 'string' ? blobFile(new Blob([source])) : source
  let text = ''
  for await (const piece of textOf(file)) {
    text += piece
    if (EXPORT_MARK.test(text) || file.bytes > MAX_TASK_FILE_BYTES) break
  }
  if (!from && EXPORT_MARK.test(text)) return planExport(ctx, file)
  if (file.bytes > MAX_TASK_FILE_BYTES) {
    throw new InputError(
      `This file is ${formatBytes(file.bytes)}, and the limit for a task file is ${formatBytes(MAX_TASK_FILE_BYTES)}.`,
    )
  }
  text = withoutFence(text.replace(/\r\n?/g, '\n'))
  const format = from ?? jobFormatOf(text)
  if (format) return planJobs(ctx, format, text, path)
  const { harnesses, tasks } = readTaskFile(text, (await readKnown(ctx.store)).providers)
  return planTaskFile(ctx, { harnesses, tasks: tasks.map(adjust) })
}

/** A file copied from a chat often keeps its Markdown fence. Lines keep their numbers. */
function withoutFence(text: string): string {
  // A fence inside a prompt is indented.
  const fences = [...text.matchAll(/^\uFEFF?(`{3,}|~{3,})[^\n]*/gm)]
  const [open, close] = fences
  if (!open) return text
  const around =
    text.slice(0, open.index) + (close ? text.slice(close.index + close[0].length) : '')
  if (!close || fences.length > 2 || around.trim()) {
    const line = text.slice(0, open.index).split('\n').length
    throw new InputError(
      `Line ${line} is a Markdown fence (${open[1]}). Keep only the YAML that is inside it.`,
    )
  }
  return text.slice(0, open.index) + text.slice(open.index + open[0].length, close.index)
}
