import type { Command } from 'commander'
import { backUpNow, listBackups, restoreBackup } from '@core/api/calls'
import type { Backup } from '@core/api/types'
import { formatBytes, formatExact } from '@core/util/format'
import { action, type Cli, type Result } from '../action'
import { table } from '../output/table'
import { iso } from '../output/text'

export function register(program: Command): void {
  const backup = program.command('backup').description('list, make and restore backups')
  backup.command('list').description('list the backups').action(action(showBackups))
  backup
    .command('create')
    .description('make one now')
    .action(action(async (cli) => backupResult('Made', await backUpNow(cli.hostFetch))))
  backup
    .command('restore')
    .description('replace the profile, which is backed up first')
    .argument('<name>')
    .action(
      action(async (cli, name: string) =>
        backupResult('Restored', await restoreBackup(cli.hostFetch, name)),
      ),
    )
}

const backupJson = (backup: Backup): object => ({ ...backup, at: iso(backup.at) })

function backupResult(verb: string, backup: Backup): Result {
  return { json: backupJson(backup), text: () => `${verb} ${backup.name}.` }
}

async function showBackups({ hostFetch }: Cli): Promise<Result> {
  const backups = await listBackups(hostFetch)
  const rows = backups.map(({ name, at, bytes }) => [name, formatExact(at), formatBytes(bytes)])
  return {
    json: backups.map(backupJson),
    text: () => table(['name', 'made', 'size'], rows, 'No backups yet.'),
  }
}
