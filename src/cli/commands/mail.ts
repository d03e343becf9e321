import { text } from 'node:stream/consumers'
import { Option, type Command } from 'commander'
import { callHost } from '@core/api/client'
import { MAIL_PRESETS, type MailAccount } from '@core/schema/mail'
import { InputError } from '@core/util/errors'
import { action, type Cli, type Result } from '../action'
import { table } from '../output/table'
import { inline, note } from '../output/text'

interface AddFlags {
  imap?: string
  smtp?: string
  address?: string
  preset?: string
  test: boolean
}

export function register(program: Command): void {
  const mail = program.command('mail').description('keep the mail accounts that Zod may use')
  mail
    .command('add')
    .description('add or replace an account, with the password on standard input')
    .argument('<name>')
    .option('--imap <url>', 'such as imaps://me@example.com@imap.example.com')
    .option('--smtp <url>', 'to send too, such as smtps://smtp.example.com')
    .option('--address <address>', "the account's mail address, if it is not the user name")
    .addOption(
      new Option('--preset <provider>', "a provider's servers; needs --address").choices(
        Object.keys(MAIL_PRESETS),
      ),
    )
    .option('--no-test', 'save it without logging in first')
    .action(action(add))
  mail
    .command('list')
    .description('list the accounts, without their passwords')
    .action(action(async ({ hostFetch }) => listed(await callHost(hostFetch, 'GET /api/mail'))))
  mail
    .command('test')
    .description("log in to an account's servers, and send nothing")
    .argument('<name>')
    .action(action(test))
  mail
    .command('remove')
    .description('forget an account')
    .argument('<name>')
    .action(
      action(async ({ hostFetch }, name: string) =>
        listed(await callHost(hostFetch, 'POST /api/mail/remove', { name })),
      ),
    )
}

async function add({ hostFetch }: Cli, name: string, flags: AddFlags): Promise<Result> {
  const preset = MAIL_PRESETS[flags.preset ?? '']
  const { imap = preset?.imap, smtp = preset?.smtp, address, test } = flags
  if (!imap) throw new InputError('Give --imap URL, or --preset with --address.')
  // As an argument, the password would show in the shell's history and in the list of processes.
  const password = process.stdin.isTTY ? '' : await text(process.stdin)
  if (!password.trim())
    throw new InputError(
      `Pipe the password in: zod mail add ${name} … < password.txt. ${preset?.help ?? ''}`,
    )
  const input = { name, imap, smtp, address, password, test }
  const { account, problems } = await callHost(hostFetch, 'POST /api/mail/add', input)
  for (const problem of problems) note(inline(`${problem} The account is saved all the same.`))
  return { json: { ...account, problems }, text: () => listed([account]).text() }
}

async function test({ hostFetch }: Cli, name: string): Promise<Result> {
  const { problems } = await callHost(hostFetch, 'POST /api/mail/test', { name })
  return {
    json: { name, ok: problems.length === 0, problems },
    text: () => problems.map(inline).join('\n') || inline(`${name} works.`),
    failed: problems.length > 0,
  }
}

function listed(accounts: MailAccount[]): Result {
  const rows = accounts.map(({ name, address, imap, smtp }) => [name, address, imap, smtp ?? '-'])
  const none = 'No mail accounts. Add one with `zod mail add NAME --imap URL`.'
  return { json: accounts, text: () => table(['name', 'address', 'reads', 'sends'], rows, none) }
}
