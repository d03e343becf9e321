import type { Command } from 'commander'
import { callHost } from '@core/api/client'
import { InputError } from '@core/util/errors'
import { action, type Cli, type Result } from '../action'
import { inline } from '../output/text'

export function register(program: Command): void {
  const command = program.command('command').description('see the commands that may run here')
  command.command('list').description('list what you have allowed').action(action(list))
  command
    .command('remove')
    .description('take one back, so that whatever uses it asks again')
    .argument('<entry>', 'as the list has it')
    .action(action(remove))
  command
    .command('allow-approvals')
    .description("let you approve the model's commands from elsewhere, to run in the sandbox")
    .action(action(allowApprovals))
}

async function list({ hostFetch }: Cli): Promise<Result> {
  const entries = await callHost(hostFetch, 'GET /api/commands')
  return { json: entries, text: () => entries.map(inline).join('\n') || 'No command is allowed.' }
}

async function remove(cli: Cli, entry: string): Promise<Result> {
  if (!(await callHost(cli.hostFetch, 'GET /api/commands')).includes(entry))
    throw new InputError(`"${entry}" is not in \`zod command list\`.`)
  await callHost(cli.hostFetch, 'POST /api/commands/remove', { entry })
  return list(cli)
}

async function allowApprovals(cli: Cli): Promise<Result> {
  const { noSandbox } = await callHost(cli.hostFetch, 'GET /api/commands/status')
  if (noSandbox)
    throw new InputError(`With no sandbox, each command is confirmed here. ${noSandbox}`)
  await callHost(cli.hostFetch, 'POST /api/commands/approve', { command: '', sandboxed: true })
  const text = (): string => 'A command that you approve from anywhere now runs in the sandbox.'
  return { ...(await list(cli)), text }
}
