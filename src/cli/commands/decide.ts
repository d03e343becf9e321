import { Option, type Command } from 'commander'
import type { Run } from '@core/schema'
import { cancelRun, decide, keepGoing, retryRun } from '@core/actions/runs'
import { confirmApprovedCommands } from '@core/policy/commands'
import { action, type Cli, type Result } from '../action'
import { requireRun, runResult } from '../output/run'

export function register(program: Command): void {
  const about = (name: string, description: string): Command =>
    program.command(name).description(description).argument('<run>', 'its id')

  about('approve', 'let a waiting run go on, and wait for it')
    .option('--always', 'and do not ask again for this task or session')
    .addOption(
      new Option('--done', 'treat an action whose outcome is unknown as done').conflicts('always'),
    )
    .addOption(
      new Option(
        '--unsandboxed',
        'run its command with your rights, outside the sandbox',
      ).conflicts(['always', 'done']),
    )
    .action(action(approve))
  about('reject', 'refuse what a run asks; the model is told').action(
    action(async (cli, id: string) => goOn(cli, await decide(cli, id, 'reject'))),
  )
  about('cancel', 'stop a run').action(action(cancel))
  about('retry', 'go on with a failed run from its unfinished step').action(
    action(async (cli, id: string) => goOn(cli, await retryRun(cli, id))),
  )
  about('continue', 'give a run that used all of its rounds as many again').action(
    action(async (cli, id: string) => goOn(cli, await keepGoing(cli, id))),
  )
}

async function approve(
  cli: Cli,
  id: string,
  { always, done, unsandboxed }: { always?: boolean; done?: boolean; unsandboxed?: boolean },
): Promise<Result> {
  const decision = always ? 'always' : done ? 'done' : unsandboxed ? 'unsandboxed' : 'once'
  await confirmApprovedCommands(cli.hostFetch, (await requireRun(cli.store, id)).run, decision)
  return goOn(cli, await decide(cli, id, decision))
}

async function goOn(cli: Cli, run: Run): Promise<Result> {
  return (await import('../runner')).runToEnd(cli, run)
}

async function cancel(cli: Cli, id: string): Promise<Result> {
  await cancelRun(cli, id)
  return { ...runResult(await requireRun(cli.store, id)), failed: false }
}
