import type { Command } from 'commander'
import { renderUnicodeCompact } from 'uqr'
import { callHost } from '@core/api/client'
import type { Confirmation, Device } from '@core/runner/thin-client'
import { InputError } from '@core/util/errors'
import { formatClock, formatDate } from '@core/util/format'
import { action, type Cli, type Result } from '../action'
import { agrees } from '../output/question'
import { table } from '../output/table'
import { iso, note, printable } from '../output/text'
import { answerConfirmation, pendingConfirmations } from '../server/confirmations'
import { openDevices } from '../server/devices'
import { servedAt } from '../server/running'

export function register(program: Command): void {
  program
    .command('pair')
    .description('give a one-time link and QR code for the app of `zod daemon --web`')
    .action(action(pair))
  const devices = program.command('devices').description('list or revoke paired devices')
  devices.command('list', { isDefault: true }).description('list them').action(action(list))
  devices
    .command('revoke')
    .description('shut one out, at once')
    .argument('<device>', 'its id or name')
    .action(action(revoke))
  program
    .command('confirm')
    .description('allow a command, folder or MCP server that a paired device has asked for')
    .argument('[code]', 'as the page shows it; without one, list what is waiting')
    .option('--yes', 'do not ask')
    .action(action(confirm))
}

async function pair({ home, hostFetch }: Cli): Promise<Result> {
  const served = servedAt(home)
  if (!served) throw new InputError('Nothing serves the app. Start `zod daemon --web` first.')
  const { url, code, expiresAt } = openDevices(home).invite(served.url)
  const allowed = await callHost(hostFetch, 'GET /api/commands')
  function text(): string {
    const qr = renderUnicodeCompact(url, { border: 2 })
    // White on black whatever the terminal's theme, since not every camera reads the reverse.
    const shown = process.stdout.isTTY ? qr.replace(/^.*$/gm, '\x1b[97;40m$&\x1b[0m') : qr
    return `${shown}\n\n${url}\n\nScan it or open the link, or type ${code} on the pairing screen. It works once, until ${formatClock(expiresAt)}.`
  }
  return {
    json: { url, code, expiresAt: iso(expiresAt) },
    text,
    after() {
      if (new URL(url).hostname === '127.0.0.1')
        note('This address works on this machine or through SSH. For a phone, see --public-url.')
      if (allowed.length === 0)
        note("To approve the model's commands from there too: zod command allow-approvals")
    },
  }
}

const viewOf = (device: Device): object => ({
  ...device,
  pairedAt: iso(device.pairedAt),
  lastSeenAt: iso(device.lastSeenAt),
})

async function list({ home, clock }: Cli): Promise<Result> {
  const devices = openDevices(home).list()
  const when = (at: number): string => formatDate(at, clock.now())
  const rows = devices.map((d) => [d.id, when(d.pairedAt), when(d.lastSeenAt), d.name])
  return {
    json: devices.map(viewOf),
    text: () =>
      table(['id', 'paired', 'last seen', 'name'], rows, 'No device is paired. Use `zod pair`.'),
  }
}

async function revoke({ home }: Cli, wanted: string): Promise<Result> {
  const device = openDevices(home).revoke(wanted)
  return { json: viewOf(device), text: () => printable(`Revoked "${device.name}".`) }
}

const describe = ({ question, detail }: Confirmation): string => `${detail}\n${question}`

async function confirm(
  { home }: Cli,
  code: string | undefined,
  { yes }: { yes?: boolean },
): Promise<Result> {
  const pending = servedAt(home) ? pendingConfirmations(home) : []
  if (code === undefined) {
    if (yes) throw new InputError('--yes needs the code that the page shows.')
    const lines = pending.map((asked) => `${describe(asked)}\n  zod confirm ${asked.code}`)
    return { json: pending, text: () => printable(lines.join('\n\n')) || 'Nothing is waiting.' }
  }
  const asked = pending.find((each) => each.code === code.toLowerCase())
  if (!asked)
    throw new InputError(`Nothing waits under the code "${code}". Ask again from the page.`)
  if (!yes && !process.stdin.isTTY)
    throw new InputError('There is no terminal to ask in. Read `zod confirm`, then add --yes.')
  const allowed = yes === true || (await agrees(describe(asked)))
  answerConfirmation(home, asked.code, allowed)
  const verdict = allowed ? 'Allowed.' : 'Declined.'
  return {
    json: { ...asked, allowed },
    text: () => (yes ? printable(`${asked.detail}\n${verdict}`) : verdict),
  }
}
