import { realpathSync } from 'node:fs'
import { homedir, userInfo } from 'node:os'
import { Command, type Option } from 'commander'
import type { HostOptions } from '@host/base/context'
import { hostOptions, print, type Result } from '../action'
import type { DaemonOptions } from '../daemon'
import { note, printable } from '../output/text'
import { installService, serviceStatus, uninstallService, unitText } from '../service/install'
import type { ServiceStatus } from '../service/install'
import type { Machine } from '../service/manager'
import { checkDaemonOptions, register as registerRunners } from './serve'

interface InstallOptions extends DaemonOptions {
  print?: boolean
}

export function register(program: Command): void {
  const service = program
    .command('service')
    .description('keep the daemon running, with systemd or launchd')
  const install = service
    .command('install')
    .description('write the unit and start it; it takes the flags of `zod daemon`')
    .option('--print', 'only print the unit')
    .action(onThisMachine(installOrPrint))
  for (const option of daemonOptions()) install.addOption(option)
  service
    .command('status')
    .description('say whether the service is running')
    .action(onThisMachine(async (machine, { home }) => shown(await serviceStatus(machine, home))))
  service
    .command('uninstall')
    .description('stop the service and remove its unit')
    .action(
      onThisMachine(async (machine, { home }) => {
        const removed = await uninstallService(machine, home)
        const text = removed
          ? 'The service is stopped and removed. Its profile stays.'
          : 'This profile has no service.'
        return { json: { removed }, text: () => text }
      }),
    )
}

function daemonOptions(): readonly Option[] {
  const runners = new Command()
  registerRunners(runners)
  return runners.commands.find((command) => command.name() === 'daemon')?.options ?? []
}

/** These commands open no profile, since they must also work on one that a daemon would refuse. */
function onThisMachine(
  work: (machine: Machine, options: HostOptions, command: Command) => Promise<Result>,
): (this: Command) => Promise<void> {
  return async function () {
    const machine = {
      platform: process.platform,
      user: { ...userInfo(), homedir: homedir() },
      env: process.env,
      root: '/',
      // A version manager's link to `zod` can end with the shell that made it.
      zod: [process.execPath, realpathSync(process.argv[1] ?? '')],
    }
    const options = hostOptions({ info: () => {}, warn: note, error: note })
    print(await work(machine, options, this), this.optsWithGlobals().json === true)
  }
}

async function installOrPrint(
  machine: Machine,
  options: HostOptions,
  command: Command,
): Promise<Result> {
  const given = command.opts<InstallOptions>()
  await checkDaemonOptions(given)
  const flags = daemonOptions().flatMap((option) => {
    const key = option.attributeName()
    if (key === 'takeOver' || command.getOptionValueSource(key) !== 'cli') return []
    return option.required ? `${option.long}=${command.getOptionValue(key)}` : `${option.long}`
  })
  if (given.print) {
    const unit = unitText(machine, options.home, flags)
    return { json: { unit }, text: () => unit.trimEnd() }
  }
  const result = shown(await installService(machine, options, { flags, takeOver: given.takeOver }))
  const next = given.web ? '\nOpen the app on a device with `zod pair`.' : ''
  return { ...result, text: () => result.text() + next }
}

function shown(status: ServiceStatus): Result {
  const { name, installed, running, state, pid, notes } = status
  const lines = [
    running ? `${name} is running, as process ${pid}.` : `${name} is not running: ${state}.`,
    `Unit       ${status.unitFile}`,
    `Variables  ${status.environmentFile}`,
    `Log        ${status.logCommand}`,
  ]
  return {
    json: status,
    failed: !running,
    text: () =>
      installed
        ? printable(lines.join('\n'))
        : 'This profile has no service. `zod service install` adds one.',
    after: () => notes.forEach(note),
  }
}
