import { dirname, resolve } from 'node:path'
import type { Command } from 'commander'
import { streamExport } from '@core/transfer/export'
import {
  addCount,
  countsOf,
  describeCounts,
  JOB_FORMATS,
  type ImportPlan,
} from '@core/transfer/plan'
import { oneOf, within } from '@core/transfer/values'
import { replaceFile } from '@host/base/atomic-file'
import { action, noteIfNothingRuns, type Cli, type Result } from '../action'
import { fileProblem, importFileAt, withFullPaths } from '../files'
import { agrees } from '../output/question'
import { table } from '../output/table'
import { inline, note } from '../output/text'

export function register(program: Command): void {
  program
    .command('export')
    .description('write the whole profile, without secrets, to a file')
    .argument('<file>')
    .action(action(exportTo))
  program
    .command('import')
    .description("read an export, a task file in YAML or JSON, or another scheduler's jobs")
    .argument('<file>', 'or - for standard input')
    .option('--from <scheduler>', `${JOB_FORMATS.join(' or ')} (default: by the content)`)
    .option('--yes', 'also give the access that the file asks for')
    .option('--dry-run', 'check it and show what it holds, but change nothing')
    .action(action(importFrom))
}

async function exportTo({ store, clock }: Cli, file: string): Promise<Result> {
  const counts = countsOf({})
  // Ending at once would leave the unfinished file, which can be large.
  let interrupted = false
  const interrupt = (): void => void (interrupted = true)
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt)
  const text = streamExport(store, clock.now(), (table, count) => {
    if (interrupted) throw new Error(`The export was stopped, and ${file} was not written.`)
    addCount(counts, table, count)
  })
  try {
    await replaceFile(file, text, 0o600)
  } catch (error) {
    // Only a system call's error is about the file. Any other is about the profile.
    throw (error as NodeJS.ErrnoException).syscall ? fileProblem(`write ${file}`, error) : error
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt)
  }
  const what = describeCounts(counts) || 'an empty profile'
  return { json: counts, text: () => inline(`Exported ${what} to ${file}.`) }
}

async function importFrom(
  cli: Cli,
  file: string,
  { from, yes, dryRun }: { from?: string; yes?: boolean; dryRun?: boolean },
): Promise<Result> {
  const { planImport } = await import('@core/transfer/import')
  const format = from === undefined ? from : within('--from', () => oneOf(from, JOB_FORMATS))
  const source = await importFileAt(file)
  const plan = await within(file === '-' ? 'standard input' : file, () =>
    planImport(cli, source, {
      from: format,
      path: resolve(file),
      adjust: (spec) => withFullPaths(spec, dirname(file)),
    }),
  )
  plan.differences?.map(inline).forEach(note)
  for (const { name, allows } of plan.access) {
    note(inline(`"${name}" asks to ${allows.join(', ')}.`))
  }
  if (dryRun) {
    plan.notes.forEach(note)
    return planResult(plan, 'Would import')
  }
  const withAccess = plan.access.length === 0 || yes || (await agrees('Allow this?'))
  const result = await applyPlan(cli, plan, withAccess)
  if (!withAccess) note('That access was not given. To give it, import again with --yes.')
  return result
}

export async function applyPlan(cli: Cli, plan: ImportPlan, withAccess: boolean): Promise<Result> {
  await plan.apply({ withAccess })
  plan.notes.forEach(note)
  if (plan.counts.tasks > 0) await noteIfNothingRuns(cli)
  return planResult(plan, 'Imported')
}

function planResult({ counts, items, differences }: ImportPlan, verb: string): Result {
  const rows = items.map(({ kind, name, summary, update }) => [
    `${update ? 'updated' : 'new'} ${kind}`,
    name,
    summary,
  ])
  const heading = `${verb} ${describeCounts(counts) || 'nothing new'}.`
  return {
    json: { ...counts, differences },
    text: () => `${heading}\n${table([], rows)}`.trimEnd(),
  }
}
