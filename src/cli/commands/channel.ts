import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { Option, type Command } from 'commander'
import type { ChannelInput } from '@core/api/channels'
import { callHost } from '@core/api/client'
import { KIND_INFO, type ChannelField } from '@core/delivery/channels/kinds'
import {
  addChannel,
  pairChannel,
  removeChannel,
  requireChannel,
  setDefaultChannel,
  setQuietHours,
  testChannel,
} from '@core/delivery/channels/manage'
import { channelStatus, describeRemoval } from '@core/delivery/channels/status'
import { parseHours } from '@core/schedule/words'
import {
  CHANNEL_KINDS,
  channelListenerOf,
  isTwoWay,
  type Channel,
  type ChannelKindId,
} from '@core/schema'
import { readSettings } from '@core/store/settings'
import { everyRow, read, transact } from '@core/store/transact'
import { InputError } from '@core/util/errors'
import { plural } from '@core/util/format'
import type { JsonObject } from '@core/util/json'
import { action, type Cli, type Result } from '../action'
import { table } from '../output/table'
import { inline, note } from '../output/text'

const INPUT_WAIT_MS = 250
const NEEDS_RUNNER = 'Zod hears you only while `zod daemon` or the app is running.'

export function register(program: Command): void {
  const channel = program
    .command('channel')
    .description('get results and approvals on your phone, by mail or in a team chat')
  const add = channel.command('add').description('add a channel')
  for (const kind of CHANNEL_KINDS) registerKind(add, kind)
  channel.command('list').description('list the channels and their state').action(action(list))
  channel
    .command('test')
    .description('send a test message now')
    .argument('<name>')
    .action(action(test))
  channel
    .command('default')
    .description('use a channel for reminders, alerts and every task that names none')
    .argument('<name>')
    .option('--off', 'stop using it as a default')
    .action(
      action(async (cli, name: string, { off }: { off?: boolean }) => {
        await setDefaultChannel(cli, name, !off)
        return list(cli)
      }),
    )
  channel
    .command('pair')
    .description("forget a Telegram bot's paired person, and print a new pairing code")
    .argument('<name>')
    .action(action(pair))
  channel
    .command('allow-commands')
    .description('let a channel that was set up in Settings approve commands')
    .argument('<name>')
    .action(action(allowCommands))
  channel
    .command('quiet')
    .description('show or set the hours in which only urgent messages go out')
    .argument('[hours]', 'such as 22:00-07:00, or "off"')
    .option('--tz <zone>', "a time zone such as Europe/Paris (default: this computer's)")
    .action(action(quiet))
  channel
    .command('remove')
    .description('remove a channel, and forget its address')
    .argument('<name>')
    .action(action(remove))
}

function registerKind(add: Command, kind: ChannelKindId): void {
  const { summary, fields } = KIND_INFO[kind]
  const command = add.command(kind).description(summary)
  const helpOf = ({ label, hint = '' }: ChannelField): string => `${label}. ${hint}`.trim()
  const readers = fields.map((field): (() => Promise<string | undefined> | string | undefined) => {
    const { name, from, optional } = field
    if (from === 'argument') {
      const index = command.registeredArguments.length
      command.argument(`<${name}>`, helpOf(field))
      return () => command.args[index]
    }
    if (from === 'stdin' && !optional) {
      command.addHelpText('after', `\nOn standard input: ${helpOf(field)}`)
      return () => readSecret(kind, field)
    }
    const option =
      from === 'stdin'
        ? new Option(`--${name}-stdin`, `read from standard input: ${helpOf(field)}`)
        : new Option(`--${name} <value>`, helpOf(field))
    command.addOption(option)
    return async () => {
      const value = command.getOptionValue(option.attributeName()) as string | true | undefined
      if (from !== 'stdin') return value as string | undefined
      return value || (await hasInput()) ? readSecret(kind, field) : undefined
    }
  })

  command
    .option('--name <name>', 'what tasks call it', kind)
    .option('--default', 'use it for reminders, alerts and every task that names no channel')
    .option('--replace', 'give the channel of that name a new address')
    .action(
      action(async (cli) => {
        const input: ChannelInput = {}
        for (const [index, { name }] of fields.entries()) {
          const value = await readers[index]?.()
          if (value !== undefined) input[name] = value
        }
        const options = command.opts<{ name: string; default?: true; replace?: true }>()
        const { name, default: isDefault, replace } = options
        const { channel, extra } = await addChannel(cli, { kind, name, isDefault, replace, input })
        await noteIfNothingListens(cli, channel)
        return {
          json: { ...(await viewOf(cli, channel)), ...extra },
          text: () =>
            [inline(`Added the channel "${channel.name}".`), ...toDo(channel, extra)].join('\n'),
          after: () => note(nextSteps(channel)),
        }
      }),
    )
}

/** Whether something was piped in. A script's standard input can stay open with nothing in it. */
async function hasInput(): Promise<boolean> {
  const { stdin } = process
  if (stdin.isTTY) return false
  await once(stdin, 'readable', { signal: AbortSignal.timeout(INPUT_WAIT_MS) }).catch(() => null)
  if (stdin.readableLength === 0) stdin.destroy()
  return stdin.readableLength > 0
}

/** As an argument, it would show in the shell's history and in the list of processes. */
async function readSecret(kind: ChannelKindId, { name, label }: ChannelField): Promise<string> {
  const value = process.stdin.isTTY ? '' : (await text(process.stdin)).trim()
  if (value) return value
  throw new InputError(
    `Pipe the ${label.toLowerCase()} in: zod channel add ${kind} … < ${name}.txt`,
  )
}

function toDo({ address, setup }: Channel, extra: JsonObject = {}): string[] {
  const { pairingCode, pairingLink, note: remark } = extra
  const lines = pairingCode
    ? [`To pair, send ${address} this message: /start ${pairingCode}`, `Or open ${pairingLink}`]
    : [setup, remark]
  return lines.flatMap((line) => (line ? inline(String(line)) : []))
}

async function noteIfNothingListens(cli: Cli, { kind }: Channel): Promise<void> {
  if (isTwoWay(kind) && !(await cli.hasRunner())) note(NEEDS_RUNNER)
}

async function pair(cli: Cli, name: string): Promise<Result> {
  const { channel, extra } = await pairChannel(cli, name)
  await noteIfNothingListens(cli, channel)
  return {
    json: { ...(await viewOf(cli, channel)), ...extra },
    text: () => toDo(channel, extra).join('\n'),
  }
}

async function allowCommands({ store, hostFetch }: Cli, name: string): Promise<Result> {
  const { id, kind } = await transact(store, (tx) => requireChannel(tx, name))
  await callHost(hostFetch, 'POST /api/channels/allow-commands', { id, kind })
  return { json: { id, approvesCommands: true }, text: () => 'Its buttons can approve commands.' }
}

function nextSteps({ id, isDefault }: Channel): string {
  const name = /^[\w.-]+$/.test(id) ? id : `"${id}"`
  const use = `Use it with \`--send ${name}\` on a task, or for all with \`zod channel default ${name}\`. `
  return `${isDefault ? '' : use}\`zod channel test ${name}\` sends a message.`
}

interface ChannelView extends Pick<Channel, 'id' | 'name' | 'kind' | 'address'> {
  default: boolean
  state: string
  status: string
  waiting: number
}

async function viewOf({ store, clock }: Cli, channel: Channel): Promise<ChannelView> {
  const { id, name, kind, address, isDefault } = channel
  const queue = await read(store, 'queues', id)
  const { state, text: status } = channelStatus(channel, queue, clock.now())
  return { id, name, kind, address, default: isDefault, state, status, waiting: queue?.length ?? 0 }
}

/** Adds whether a channel with buttons hears the user. A stopped Zod is no fault of the channel. */
async function withListening(
  cli: Cli,
  view: ChannelView,
): Promise<ChannelView & { listening?: boolean }> {
  if (!isTwoWay(view.kind)) return view
  const deaf = (why: string): string => `Not listening. ${why} ${view.status}`
  if (!(await cli.hasRunner())) return { ...view, listening: false, status: deaf(NEEDS_RUNNER) }
  const listeners = await callHost(cli.hostFetch, 'GET /api/listeners')
  const problem = listeners.find(({ id }) => id === channelListenerOf(view.id))?.problem
  if (!problem) return { ...view, listening: true }
  return { ...view, listening: false, state: 'failing', status: deaf(problem) }
}

async function list(cli: Cli): Promise<Result> {
  const channels = await everyRow(cli.store, 'channels')
  const views = await Promise.all(
    channels.map(async (channel) => withListening(cli, await viewOf(cli, channel))),
  )
  const rows = views.map((view) => [
    ...[view.name, view.kind, view.address, view.default ? 'yes' : ''],
    { text: view.status, colour: view.state === 'failing' ? ('red' as const) : undefined },
  ])
  const none = 'No channels. Add one with `zod channel add`.'
  return {
    json: views,
    text: () => table(['name', 'kind', 'address', 'default', 'state'], rows, none),
  }
}

async function test(cli: Cli, name: string): Promise<Result> {
  const error = await testChannel(cli, name)
  return {
    json: { sent: error === undefined, error },
    text: () => inline(error === undefined ? 'Sent a test message.' : `Not sent. ${error}`),
    failed: error !== undefined,
  }
}

async function quiet(cli: Cli, span: string | undefined, { tz }: { tz?: string }): Promise<Result> {
  const isOff = /^(off|none)$/i.test(span ?? '')
  if (tz !== undefined && (span === undefined || isOff))
    throw new InputError('--tz needs the hours as well, such as 22:00-07:00.')
  if (span !== undefined)
    await setQuietHours(cli, isOff ? null : { ...parseHours(span), timeZone: tz })
  const { quietHours: hours } = await readSettings(cli.store)
  const zone = hours?.timeZone ?? "this computer's time"
  return {
    json: hours,
    text: () =>
      hours ? `Quiet from ${hours.from} to ${hours.to} (${zone}).` : 'There are no quiet hours.',
  }
}

async function remove(cli: Cli, name: string): Promise<Result> {
  const { channel, dropped } = await removeChannel(cli, name)
  const remarks = [
    `Removed the channel "${channel.name}".`,
    dropped > 0 && `Dropped ${plural(dropped, 'waiting message')}.`,
    describeRemoval(channel, await everyRow(cli.store, 'tasks')),
  ]
  return {
    json: { removed: channel.name, dropped },
    text: () => inline(remarks.filter(Boolean).join(' ')),
  }
}
