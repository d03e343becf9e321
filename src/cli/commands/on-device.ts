import { resolve } from 'node:path'
import type { Command } from 'commander'
import type { OnDeviceModel } from '@core/api/types'
import {
  addModelFile,
  changeOnDevice,
  describeProgress,
  isInProgress,
  listOnDevice,
  ON_DEVICE_ID,
  usersOf,
} from '@core/llm/on-device'
import { queries } from '@core/store/queries'
import { readSettings, updateSettings } from '@core/store/settings'
import { list } from '@core/store/transact'
import { sleep } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import { quoteNames } from '@core/util/text'
import { expandTilde } from '@host/base/paths'
import { action, type Cli, type Result } from '../action'
import { agrees } from '../output/question'
import { table } from '../output/table'
import { inline, note } from '../output/text'

const POLL_MS = 200

/** Adds to `zod model`. */
export function registerOnDevice(model: Command): void {
  model
    .command('get')
    .description('download a model that runs on this computer, or use a GGUF file of your own')
    .argument('[name|file]', 'without one, the model that suits this computer')
    .option('--yes', 'download without asking')
    .action(action(get))
  model
    .command('remove')
    .description('remove a model from this computer; a file of your own is left where it is')
    .argument('<name>')
    .action(action(remove))
}

async function get(
  cli: Cli,
  wanted: string | undefined,
  { yes }: { yes?: boolean },
): Promise<Result> {
  await requireWritable(cli)
  if (wanted && /\.gguf$|[/\\]/i.test(wanted)) {
    const { name } = await addModelFile(cli.hostFetch, resolve(expandTilde(wanted)))
    return readyResult(cli, await findModel(cli, name))
  }

  const offered = (await listOnDevice(cli)).filter(({ listed }) => listed)
  const model = offered.find(({ name, listed }) => (wanted ? name === wanted : listed?.recommended))
  if (!model) {
    const names = offered.map(({ name }) => name).join(', ')
    throw new InputError(`No model is called "${wanted}". Name a .gguf file, or one of ${names}.`)
  }
  const missingBytes = model.bytes - model.receivedBytes
  if (missingBytes > 0 && model.listed?.fits) {
    if (!wanted && !yes && !cli.json) note(`${offersTable(offered)}\n`)
    const left = model.receivedBytes > 0 ? `, of which ${formatBytes(missingBytes)} is left` : ''
    const size = `${model.title} is a download of ${formatBytes(model.bytes)}${left}.`
    if (yes) note(size)
    else if (!(await agrees(`${size} Download it?`))) {
      throw new InputError(`${size} Nothing was downloaded. Pass --yes to agree.`)
    }
  }

  await changeOnDevice(cli.hostFetch, 'get', model.name)
  const ended = await follow(cli, model.name)
  if (ended.error || ended.state !== 'ready') {
    throw new Error(ended.error ?? `Stopped. \`zod model get ${model.name}\` resumes the download.`)
  }
  return readyResult(cli, ended)
}

/** A closed app's profile refuses writes. Find that out before any file is changed. */
async function requireWritable({ via, store }: Cli): Promise<void> {
  if (via === 'archive') await updateSettings(store, {})
}

function offersTable(models: OnDeviceModel[]): string {
  const rows = models.map(({ name, bytes, listed }) => [
    name,
    formatBytes(bytes),
    formatBytes(listed?.memoryBytes ?? 0),
    listed?.recommended ? 'suits this computer' : listed?.fits ? '' : 'too big for this computer',
  ])
  return table(['model', 'download', 'memory', ''], rows, '')
}

async function findModel(cli: Cli, name: string): Promise<OnDeviceModel> {
  const model = (await listOnDevice(cli)).find((each) => each.name === name)
  if (model) return model
  throw new InputError(`No model on this computer is called "${name}". See \`zod model list\`.`)
}

/** Shows progress until the download ends. Ctrl-C cancels it, even where the app is doing it. */
async function follow(cli: Cli, name: string): Promise<OnDeviceModel> {
  const { isTTY } = process.stderr
  let interrupted = false
  const interrupt = (): void => void (interrupted = true)
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt)
  try {
    for (let lastStep = ''; ; await sleep(cli.clock, POLL_MS)) {
      if (interrupted) await changeOnDevice(cli.hostFetch, 'cancel', name)
      const model = await findModel(cli, name)
      if (!isInProgress(model)) return model
      // A log gets a line for each tenth.
      const step = `${model.state} ${Math.floor((10 * model.receivedBytes) / model.bytes)}`
      if (isTTY) process.stderr.write(`\r\x1b[K${describeProgress(model)}`)
      else if (step !== lastStep && model.receivedBytes > 0) note(describeProgress(model))
      lastStep = step
    }
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt)
    if (isTTY) process.stderr.write('\r\x1b[K')
  }
}

async function readyResult(cli: Cli, { name, file, bytes }: OnDeviceModel): Promise<Result> {
  const { defaultModel } = await readSettings(cli.store)
  const isDefault = defaultModel?.providerId === ON_DEVICE_ID && defaultModel.model === name
  const use = isDefault
    ? ', and is the default model.'
    : `. To use it, pass --model ${name} --provider "This computer".`
  return { json: { name, file, bytes, default: isDefault }, text: () => `${name} is ready${use}` }
}

async function remove(cli: Cli, name: string): Promise<Result> {
  const { state, listed, file, receivedBytes } = await findModel(cli, name)
  if (state === 'available') throw new InputError(`${name} is not on this computer.`)
  await requireWritable(cli)
  await changeOnDevice(cli.hostFetch, 'remove', name)
  const users = usersOf(
    name,
    await list(cli.store, queries.all('tasks')),
    await list(cli.store, queries.all('harnesses')),
  )
  const freedBytes = listed ? receivedBytes : 0
  const outcome = listed
    ? `, which frees ${formatBytes(freedBytes)}`
    : `. ${file} was left as it is`
  return {
    json: { name, freedBytes, usedBy: users.map((user) => user.name) },
    text: () => inline(`Removed ${name}${receivedBytes > 0 ? outcome : ''}.`),
    after() {
      if (users.length > 0) note(inline(`${quoteNames(users)} will need another model.`))
    },
  }
}
