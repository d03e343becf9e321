import { text } from 'node:stream/consumers'
import type { Command } from 'commander'
import { callHost } from '@core/api/client'
import { secretPlaceholder, type NamedSecret } from '@core/schema/secret'
import { InputError } from '@core/util/errors'
import { action, type Cli, type Result } from '../action'
import { table } from '../output/table'

export function register(program: Command): void {
  const secret = program
    .command('secret')
    .description('keep API keys and private addresses that no model gets to see')
  secret
    .command('set')
    .description('save the secret on standard input, for {{secret.NAME}}')
    .argument('<name>')
    .option(
      '--host <host>',
      'a host that may get it; repeatable, and not needed if the secret is an address',
      (host: string, earlier: string[] = []) => [...earlier, host],
    )
    .action(action(set))
  secret
    .command('list')
    .description('list the secrets, without their values')
    .action(action(async ({ hostFetch }) => listed(await callHost(hostFetch, 'GET /api/secrets'))))
  secret
    .command('remove')
    .description('forget a secret')
    .argument('<name>')
    .action(
      action(async ({ hostFetch }, name: string) =>
        listed(await callHost(hostFetch, 'POST /api/secrets/remove', { name })),
      ),
    )
}

async function set(
  { hostFetch }: Cli,
  name: string,
  { host = [] }: { host?: string[] },
): Promise<Result> {
  // As an argument, the value would show in the shell's history and in the list of processes.
  const value = process.stdin.isTTY ? '' : await text(process.stdin)
  if (!value.trim())
    throw new InputError(`Pipe the value in: zod secret set ${name} --host HOST < key.txt`)
  return listed(await callHost(hostFetch, 'POST /api/secrets/set', { name, hosts: host, value }))
}

function listed(secrets: NamedSecret[]): Result {
  const rows = secrets.map(({ name, hosts }) => [name, secretPlaceholder(name), hosts.join(', ')])
  const none = 'No secrets. Add one with `zod secret set NAME --host HOST`.'
  return { json: secrets, text: () => table(['name', 'write it as', 'goes only to'], rows, none) }
}
