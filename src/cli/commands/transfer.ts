import { rename, rm, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import type { Command } from 'commander'
import { profileToJson, readProfile } from '@core/transfer/export'
import { countsOf, describeCounts, type ImportPlan } from '@core/transfer/plan'
import { within } from '@core/transfer/values'
import { MAX_IMPORT_BYTES } from '@core/util/limits'
import { action, noteIfNothingRuns, type Cli, type Result } from '../action'
import { fileProblem, readText, withFullPaths } from '../files'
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
    .description('read an export, or a task file in YAML or JSON')
    .argument('<file>')
    .option('--yes', 'also give the access that the file asks for')
    .option('--dry-run', 'check it and show what it holds, but change nothing')
    .action(action(importFrom))
}

async function exportTo({ store, clock }: Cli, file: string): Promise<Result> {
  const rows = await readProfile(store)
  const json = profileToJson(rows, clock.now())
  // An older export of that name survives a full disk.
  const part = `${file}.${process.pid}.part`
  try {
    await writeFile(part, json, { mode: 0o600, flush: true })
    await rename(part, file)
  } catch (error) {
    await rm(part, { force: true })
    throw fileProblem(`write ${file}`, error)
  }
  if (Buffer.byteLength(json) > MAX_IMPORT_BYTES) {
    note('This export is too large to import again. `zod backup create` has no such limit.')
  }
  const counts = countsOf(rows)
  const what = describeCounts(counts) || 'an empty profile'
  return { json: counts, text: () => inline(`Exported ${what} to ${file}.`) }
}

async function importFrom(
  cli: Cli,
  file: string,
  { yes, dryRun }: { yes?: boolean; dryRun?: boolean },
): Promise<Result> {
  const { checkImportSize, planImport } = await import('@core/transfer/import')
  const text = await readText(file, checkImportSize)
  const plan = await within(file, () =>
    planImport(cli, text, (spec) => withFullPaths(spec, dirname(file))),
  )
  for (const { name, allows } of plan.access) {
    note(inline(`"${name}" asks to ${allows.join(', ')}.`))
  }
  if (dryRun) return planResult(plan, 'Would import')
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

function planResult({ counts, items }: ImportPlan, verb: string): Result {
  const rows = items.map(({ kind, name, summary, update }) => [
    `${update ? 'updated' : 'new'} ${kind}`,
    name,
    summary,
  ])
  const heading = `${verb} ${describeCounts(counts) || 'nothing new'}.`
  return { json: counts, text: () => `${heading}\n${table([], rows)}`.trimEnd() }
}
