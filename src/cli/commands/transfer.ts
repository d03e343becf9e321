import { dirname, resolve } from 'node:path'
import { text as readAll } from 'node:stream/consumers'
import type { Command } from 'commander'
import { callHost } from '@core/api/client'
import { pauseAsMoved } from '@core/store/settings'
import { streamExport } from '@core/transfer/export'
import {
  addCount,
  countsOf,
  describeCounts,
  describePlan,
  JOB_FORMATS,
  type ImportPlan,
} from '@core/transfer/plan'
import { oneOf, within } from '@core/transfer/values'
import { InputError } from '@core/util/errors'
import { replaceFile } from '@host/base/atomic-file'
import { action, noteIfNothingRuns, type Cli, type Result } from '../action'
import { fileProblem, importFileAt, withFullPaths } from '../files'
import { agrees, ask } from '../output/question'
import { table } from '../output/table'
import { inline, note } from '../output/text'

export function register(program: Command): void {
  program
    .command('export')
    .description('write the whole profile to a file')
    .argument('<file>')
    .option(
      '--secrets',
      'add keys, channels and MCP servers, under a passphrase (asked for, or on standard input)',
    )
    .option('--pause', 'then pause the tasks here, as they will run on the other computer')
    .option('--no-pause', 'do not offer that')
    .action(action(exportTo))
  program
    .command('import')
    .description("read an export, a task file in YAML or JSON, or another scheduler's jobs")
    .argument('<file>', 'or - for standard input')
    .option('--from <scheduler>', `${JOB_FORMATS.join(' or ')} (default: by the content)`)
    .option('--yes', 'also give the access that the file asks for')
    .option('--secrets', "read the passphrase of an export's secrets from standard input")
    .option('--dry-run', 'check it and show what it holds, but change nothing')
    .action(action(importFrom))
}

/** As an argument, it would show in the shell's history and in the list of processes. */
async function readPassphrase(question: string): Promise<string> {
  const passphrase = await (process.stdin.isTTY
    ? ask(question, { isSecret: true })
    : readAll(process.stdin))
  if (passphrase.trim()) return passphrase
  throw new InputError('No passphrase was given. Type it when asked, or pipe it in.')
}

async function newPassphrase(): Promise<string> {
  const passphrase = await readPassphrase('Choose a passphrase: ')
  if (process.stdin.isTTY && (await readPassphrase('Once more: ')) !== passphrase)
    throw new InputError('The two passphrases differ. Nothing was written.')
  return passphrase
}

async function exportTo(
  { store, clock, hostFetch }: Cli,
  file: string,
  { secrets, pause }: { secrets?: boolean; pause?: boolean },
): Promise<Result> {
  const { sealed, notes = [] } = secrets
    ? await callHost(hostFetch, 'POST /api/move/seal', { passphrase: await newPassphrase() })
    : {}
  const counts = countsOf({})
  // Ending at once would leave the unfinished file, which can be large.
  let interrupted = false
  const interrupt = (): void => void (interrupted = true)
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt)
  const onRows = (table: string, count: number): void => {
    if (interrupted) throw new Error(`The export was stopped, and ${file} was not written.`)
    addCount(counts, table, count)
  }
  try {
    await replaceFile(file, streamExport(store, clock.now(), onRows, sealed), 0o600)
  } catch (error) {
    // Only a system call's error is about the file. Any other is about the profile.
    throw (error as NodeJS.ErrnoException).syscall ? fileProblem(`write ${file}`, error) : error
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt)
  }
  const what = describeCounts(counts) || 'an empty profile'
  const offer = 'Pause the tasks here, so that they do not run on both computers?'
  const paused = pause ?? (!!secrets && (await agrees(offer)))
  if (paused) await pauseAsMoved(store)
  else if (secrets && pause === undefined)
    notes.push('The tasks still run here too. To pause them, export again with --pause.')
  const lines = [
    `Exported ${what} to ${file}.`,
    sealed &&
      `Under the passphrase: ${sealed.contents.join(', ') || 'nothing, as there are no secrets'}.`,
    paused && 'The tasks here are paused. `zod resume` ends that.',
  ]
  return {
    json: { ...counts, secrets: sealed?.contents, paused: paused || undefined },
    text: () => lines.flatMap((line) => (line ? inline(line) : [])).join('\n'),
    after: () => notes.forEach(note),
  }
}

/** Standard input is read only when asked for, since a script may never close it. */
async function withSecrets(plan: ImportPlan, isWanted = false): Promise<ImportPlan> {
  if (!plan.sealed) {
    if (isWanted) throw new InputError('--secrets: this file has no secrets in it.')
    return plan
  }
  const passphrase = await (isWanted
    ? readPassphrase('Passphrase: ')
    : ask('Passphrase (or Enter, to leave the secrets out): ', { isSecret: true }))
  if (passphrase) return plan.sealed.unlock(passphrase)
  return { ...plan, notes: [...plan.notes, 'To add the secrets, import again with --secrets.'] }
}

async function importFrom(
  cli: Cli,
  file: string,
  {
    from,
    yes,
    dryRun,
    secrets,
  }: { from?: string; yes?: boolean; dryRun?: boolean; secrets?: boolean },
): Promise<Result> {
  const { planImport } = await import('@core/transfer/import')
  const format = from === undefined ? from : within('--from', () => oneOf(from, JOB_FORMATS))
  if (secrets && file === '-')
    throw new InputError('--secrets needs standard input for the passphrase. Name the file.')
  const source = await importFileAt(file)
  const checked = await within(file === '-' ? 'standard input' : file, () =>
    planImport(cli, source, {
      from: format,
      path: resolve(file),
      adjust: (spec) => withFullPaths(spec, dirname(file)),
    }),
  )
  const plan = await withSecrets(checked, secrets)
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
  return planResult(plan, 'Imported', withAccess)
}

function planResult(plan: ImportPlan, verb: string, withAccess = true): Result {
  const { counts, items, differences } = plan
  const rows = items.map(({ kind, name, summary, update, unchanged }) => [
    `${unchanged ? 'unchanged' : update ? 'updated' : 'new'} ${kind}`,
    name,
    summary,
  ])
  const heading = `${verb} ${describePlan(plan, withAccess) || 'nothing new'}.`
  return {
    json: { ...counts, differences },
    text: () => `${heading}\n${table([], rows)}`.trimEnd(),
  }
}
