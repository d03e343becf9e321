import { resolve } from 'node:path'
import type { Command } from 'commander'
import {
  backUpNow,
  listBackups,
  readBackupFolder,
  restoreBackup,
  setBackupFolder,
} from '@core/api/calls'
import type { Backup, BackupResult } from '@core/api/types'
import { InputError } from '@core/util/errors'
import { formatBytes, formatExact } from '@core/util/format'
import { expandTilde } from '@host/base/paths'
import { action, type Cli, type Result } from '../action'
import { table } from '../output/table'
import { inline, iso, note } from '../output/text'

export function register(program: Command): void {
  const backup = program.command('backup').description('list, make and restore backups')
  backup.command('list').description('list the backups').action(action(showBackups))
  backup
    .command('create')
    .description('make one now')
    .action(action(async (cli) => backupResult('Made', await backUpNow(cli.hostFetch))))
  backup
    .command('restore')
    .description('replace the profile, which is kept as another backup')
    .argument('<name>')
    .action(
      action(async (cli, name: string) =>
        backupResult('Restored', await restoreBackup(cli.hostFetch, name)),
      ),
    )
  backup
    .command('folder')
    .description('show or set a second folder that gets a copy of each backup')
    .argument('[path]')
    .option('--off', 'stop copying, and leave the copies there')
    .action(action(secondFolder))
}

const backupJson = (backup: Backup): object => ({ ...backup, at: iso(backup.at) })

function backupResult(verb: string, backup: BackupResult): Result {
  return {
    json: backupJson(backup),
    text: () => `${verb} ${backup.name}.`,
    after: () => backup.notes.forEach((text) => note(inline(text))),
  }
}

async function showBackups({ hostFetch }: Cli): Promise<Result> {
  const [backups, { path, problem }] = await Promise.all([
    listBackups(hostFetch),
    readBackupFolder(hostFetch),
  ])
  const rows = backups.map(({ name, at, bytes, folder }) => [
    name,
    formatExact(at),
    formatBytes(bytes),
    ...(folder ? [folder] : []),
  ])
  return {
    json: backups.map(backupJson),
    text: () =>
      table(['name', 'made', 'size', ...(path ? ['folder'] : [])], rows, 'No backups yet.'),
    after: () => problem && note(inline(problem)),
  }
}

async function secondFolder(
  { hostFetch }: Cli,
  given: string | undefined,
  { off }: { off?: boolean },
): Promise<Result> {
  if (off && given !== undefined) throw new InputError('Give a folder or --off, not both.')
  if (given?.trim() === '') throw new InputError("Give the folder's path, or --off.")
  const wanted = off ? null : given && resolve(expandTilde(given))
  const { path, problem, sameDisk } = await (wanted === undefined
    ? readBackupFolder(hostFetch)
    : setBackupFolder(hostFetch, wanted))
  return {
    json: { path, problem, sameDisk },
    text: () =>
      path
        ? inline(problem ?? `Backups are copied to ${path}.`)
        : 'Backups are kept in the profile only. `zod backup folder PATH` adds a second folder.',
    after: () =>
      sameDisk && note("It is on the profile's disk, so both would be lost with that disk."),
  }
}
