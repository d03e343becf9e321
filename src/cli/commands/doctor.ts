import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Command } from 'commander'
import {
  judgeSpace,
  newestBackup,
  ok,
  problem,
  readSample,
  runChecks,
  warning,
  type Check,
  type Finding,
  type Platform,
} from '@core/actions/doctor'
import { messageOf } from '@core/util/errors'
import { formatBytes, plural } from '@core/util/format'
import { fileErrorCause } from '@host/base/atomic-file'
import { archiveIdPath, archivePath } from '@host/base/paths'
import { isDamaged } from '@host/profile/archive-file'
import { notedOwner } from '@host/profile/owner'
import { isSound, openSqlite } from '@host/sqlite/database'
import { action, type Cli, type Result } from '../action'
import { inline, paint, type Colour } from '../output/text'

/** Reading this much takes a second or two. */
const QUICK_BYTES = 100_000_000
const COLOURS: Record<Check['status'], Colour> = { ok: 'green', warning: 'yellow', problem: 'red' }

export function register(program: Command): void {
  program
    .command('doctor')
    .description('check the profile, providers, MCP servers, runner and disk, and name each fix')
    .option('--full', `read all of a profile over ${formatBytes(QUICK_BYTES)} too`)
    .action(action(doctor))
}

async function doctor(cli: Cli, { full = false }: { full?: boolean }): Promise<Result> {
  const checks = await runChecks(cli, {
    kind: 'command',
    profile: () => checkProfile(cli, full),
    disk: async () => checkDisk(cli.home),
    hasRunner: cli.hasRunner,
  })
  const problems = checks.filter(({ status }) => status === 'problem').length
  const verdict = problems > 0 ? `Found ${plural(problems, 'problem')}.` : 'Nothing needs fixing.'
  return {
    json: { ok: problems === 0, checks },
    text: () => `${checks.map(describe).join('\n')}\n\n${verdict}`,
    failed: problems > 0,
  }
}

// Not a table, which would cut a long fix to the width of the terminal.
function describe({ status, name, message, fix }: Check): string {
  const line = `${paint(COLOURS[status], status.padEnd(8))} ${paint('bold', inline(name))}: ${inline(message)}`
  return fix ? `${line}\n${' '.repeat(9)}Fix: ${inline(fix)}` : line
}

const sizeOf = (path: string): number => (existsSync(path) ? statSync(path).size : 0)

async function checkProfile(cli: Cli, full: boolean): ReturnType<Platform['profile']> {
  const { home } = cli
  const path = archivePath(home)
  const unreadable = (finding: Finding): { finding: Finding; readable: boolean } => ({
    finding,
    readable: false,
  })
  const lost = async (harm: string): Promise<Finding> =>
    problem(`${path} is ${harm}.`, await howToRecover(cli))
  const denied = [home, path].map(whyNotWritable).find(Boolean)
  const bytes = sizeOf(path)
  try {
    // The store is left alone here, since opening it would begin a new profile.
    if (bytes === 0 && denied) return unreadable(denied)
    if (existsSync(path) && bytes === 0) return unreadable(await lost('empty'))
    if (bytes === 0 && (await wasInUse(cli))) return unreadable(await lost('missing'))
    if (bytes === 0) {
      return unreadable(
        warning(
          `There is none at ${home} yet.`,
          'If yours is elsewhere, set ZOD_HOME. Otherwise `zod task add` or the app begins one.',
        ),
      )
    }
    await readSample(cli)
    if (denied) return { finding: denied, readable: true }
    const opens = `${path} (${formatBytes(bytes)}) opens`
    if (bytes > QUICK_BYTES && !full)
      return {
        finding: ok(`${opens}, and a sample is sound. \`zod doctor --full\` reads all of it.`),
        readable: true,
      }
    if (!isFileSound(path)) return unreadable(await lost('damaged'))
    return { finding: ok(`${opens} and is sound.`), readable: true }
  } catch (error) {
    if (isDamaged(error)) return unreadable(await lost('damaged'))
    return unreadable(denied ?? problem('It does not open.', messageOf(error)))
  }
}

function isFileSound(path: string): boolean {
  const db = openSqlite(path, { fileMustExist: true })
  try {
    return isSound(db)
  } finally {
    db.close()
  }
}

function whyNotWritable(path: string): Finding | undefined {
  try {
    accessSync(path, constants.R_OK | constants.W_OK)
    return undefined
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    return problem(
      `${path} cannot be written: ${fileErrorCause(error) ?? messageOf(error)}.`,
      'Give your user write access to the profile and its files, or set ZOD_HOME to another folder.',
    )
  }
}

const wasInUse = async (cli: Cli): Promise<boolean> =>
  existsSync(archiveIdPath(cli.home)) || !!notedOwner(cli.home) || !!(await newestBackup(cli))

async function howToRecover(cli: Cli): Promise<string> {
  if (notedOwner(cli.home)) return 'Start the app, which fills it again from its own copy.'
  const backup = await newestBackup(cli).catch(() => undefined)
  if (backup) return `Run \`zod backup restore ${backup.name}\`.`
  return `There is no backup. Move ${cli.home} away to begin again, and use \`zod import FILE\` if you have an export.`
}

function checkDisk(home: string): Finding {
  let folder = home
  while (!existsSync(folder) && dirname(folder) !== folder) folder = dirname(folder)
  const { bavail, bsize } = statfsSync(folder)
  return judgeSpace(
    bavail * bsize,
    sizeOf(archivePath(home)),
    `Free some space on the disk of ${folder}. \`zod usage\` shows what the profile holds.`,
  )
}
