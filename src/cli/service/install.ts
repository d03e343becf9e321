// The daemon as a service of the system, for one profile.
import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { copyFile, mkdir, rm } from 'node:fs/promises'
import { delimiter, dirname, isAbsolute, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { InputError, messageOf } from '@core/util/errors'
import { replaceFile } from '@host/base/atomic-file'
import type { HostOptions } from '@host/base/context'
import { environmentOf } from '@host/base/environment'
import { defaultHome } from '@host/base/paths'
import { currentHolder } from '@host/profile/lock'
import { notedOwner } from '@host/profile/owner'
import { fileProblem } from '../files'
import { launchd } from './launchd'
import { WRITTEN_BY_ZOD, type Machine, type Service } from './manager'
import type { ServiceManager, ServiceState } from './manager'
import { systemd } from './systemd'

const PROVIDER_VARIABLES = ['OPENAI_BASE_URL', 'OPENAI_API_KEY', 'ZOD_MODEL', 'ZOD_PROTOCOL']
const OTHER_VARIABLES =
  /^(ZOD_MODEL|ZOD_PROTOCOL|(HTTPS?|NO)_PROXY|(https?|no)_proxy|NODE_USE_ENV_PROXY|NODE_EXTRA_CA_CERTS|OLLAMA_HOST|LM_STUDIO_HOST|HF_ENDPOINT|LANG|TZ)$/

const START_CHECKS = 80
const START_CHECK_MS = 250
/** A daemon that cannot have its port ends just after it has locked the profile. */
const STEADY_CHECKS = 6

export interface ServiceStatus extends ServiceState {
  name: string
  installed: boolean
  unitFile: string
  environmentFile: string
  logCommand: string
  notes: string[]
}

const environmentFileOf = (home: string): string => join(home, 'secrets', 'service.env')
const textOf = (file: string): string => (existsSync(file) ? readFileSync(file, 'utf8') : '')

/** Each profile has a service of its own, and the usual profile's has the plain name. */
function managerOf(machine: Machine, home: string): ServiceManager {
  const isUsual = home === defaultHome({ ...machine.env, ZOD_HOME: undefined })
  const suffix = isUsual ? '' : `-${createHash('sha256').update(home).digest('hex').slice(0, 8)}`
  if (machine.platform === 'linux') return systemd(machine, suffix)
  if (machine.platform === 'darwin') return launchd(machine, suffix, home)
  throw new InputError(
    '`zod service` needs systemd or launchd. On Windows, use the app with Always-on, or have Task Scheduler start `zod daemon`.',
  )
}

function serviceOf({ env, zod }: Machine, home: string, flags: string[]): Service {
  // A service gets a bare PATH, on which neither `npx` nor the user's commands would be found.
  const folders = [...(env.PATH ?? '').split(delimiter), dirname(zod[0] ?? '')].filter(isAbsolute)
  const variables = { ZOD_HOME: home, PATH: [...new Set(folders)].join(delimiter) }
  const command = [...zod, 'daemon', ...flags]
  for (const text of [...command, ...Object.values(variables)])
    refuseControls(JSON.stringify(text), text)
  return { command, variables, environmentFile: environmentFileOf(home) }
}

function refuseControls(what: string, text: string): void {
  if (/\p{Cc}/u.test(text))
    throw new InputError(`${what} has a line break or another control character in it.`)
}

/** Lines that are there stay, unless this shell has a new value. A key never outlives its address. */
function environmentText(env: NodeJS.ProcessEnv, earlier: string): string {
  const hasProvider = Boolean(env.OPENAI_BASE_URL?.trim() || env.OPENAI_API_KEY?.trim())
  const provider = hasProvider ? PROVIDER_VARIABLES : []
  const given = Object.keys(env).filter(
    (name) => env[name]?.trim() && (provider.includes(name) || OTHER_VARIABLES.test(name)),
  )
  const kept = earlier
    .split('\n')
    .filter((line) => line && ![...provider, ...given].includes(line.split('=')[0]?.trim() ?? ''))
  const added = given.map((name) => {
    const value = env[name]?.trim() ?? ''
    refuseControls(name, value)
    return `${name}="${value.replace(/["\\$`]/g, '\\$&')}"`
  })
  return [...kept, ...added].map((line) => `${line}\n`).join('')
}

export const unitText = (machine: Machine, home: string, flags: string[]): string =>
  managerOf(machine, home).unitOf(serviceOf(machine, home, flags))

/** The profile is taken here, once. A unit that did so would take it back from the app at each boot. */
async function freeProfile(options: HostOptions, takeOver: boolean): Promise<void> {
  const { home } = options
  if (currentHolder(home) === 'app')
    throw new InputError(
      `Zod is open on this profile (${home}), as the desktop app or \`zod web\`. Quit it, then add --take-over.`,
    )
  if (!notedOwner(home)) return
  if (!takeOver)
    throw new InputError(
      'This profile belongs to the Zod app. To have the service run its tasks instead, add --take-over.',
    )
  const { openHost } = await import('@host/host')
  await (await openHost({ ...options, holder: 'daemon', takeOver })).close()
}

export async function installService(
  machine: Machine,
  options: HostOptions,
  { flags, takeOver = false }: { flags: string[]; takeOver?: boolean },
): Promise<ServiceStatus> {
  const { home } = options
  const manager = managerOf(machine, home)
  const { unitFile } = manager
  const service = serviceOf(machine, home, flags)
  // Throws for a provider's variable that the daemon would refuse.
  environmentOf(machine.env)
  const variables = environmentText(machine.env, textOf(service.environmentFile))
  await manager.check()
  if (currentHolder(home) === 'daemon' && !(await manager.state()).running)
    throw new InputError('`zod daemon` is already running on this profile. Stop it first.')
  await freeProfile(options, takeOver)

  const notes: string[] = []
  if (await keepOwnUnit(unitFile))
    notes.push(
      `Your own unit is saved as ${unitFile}.before. Any variables that it set now belong in ${service.environmentFile}.`,
    )
  if (machine.user.uid === 0 && machine.env.SUDO_USER)
    notes.push(`It runs as root, on the profile ${home}. For one of your own, leave out sudo.`)
  await write(service.environmentFile, variables, 0o600)
  await write(unitFile, manager.unitOf(service), 0o644)
  await manager.start()
  await waitUntilSteady(manager, home)
  const status = await serviceStatus(machine, home)
  return { ...status, notes: [...notes, ...status.notes] }
}

/** Copies a unit that a person wrote, and returns whether there was one. */
async function keepOwnUnit(unitFile: string): Promise<boolean> {
  const isOwn = existsSync(unitFile) && !textOf(unitFile).includes(WRITTEN_BY_ZOD)
  if (isOwn) await copyFile(unitFile, `${unitFile}.before`)
  return isOwn
}

async function write(file: string, text: string, mode: number): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 })
    await replaceFile(file, text, mode)
  } catch (error) {
    throw fileProblem(`write ${file}`, error)
  }
}

/** To a service manager, a daemon that will end with an error in a moment has started. */
async function waitUntilSteady(manager: ServiceManager, home: string): Promise<void> {
  let wasRunning = false
  for (let checks = 0, steady = 0; checks < START_CHECKS; checks++) {
    await sleep(START_CHECK_MS)
    const { running } = await manager.state()
    if (wasRunning && !running) break
    wasRunning = running
    if (running && currentHolder(home) === 'daemon' && ++steady === STEADY_CHECKS) return
  }
  const log = await manager.lastLog().catch(messageOf)
  throw new Error(
    `${manager.name} is installed, but the daemon did not stay up. Fix the cause and install again, or run \`zod service uninstall\`. Its log ends: ${log}`,
  )
}

export async function serviceStatus(machine: Machine, home: string): Promise<ServiceStatus> {
  const manager = managerOf(machine, home)
  const { name, unitFile, logCommand } = manager
  const installed = existsSync(unitFile)
  const facts = { name, installed, unitFile, environmentFile: environmentFileOf(home), logCommand }
  if (!installed) return { ...facts, running: false, state: 'not installed', pid: null, notes: [] }
  await manager.check()
  const state = await manager.state()
  const notes = [
    await manager.bootProblem(),
    !state.running && `Its log ends:\n${await manager.lastLog().catch(messageOf)}`,
  ]
  return { ...facts, ...state, notes: notes.filter((note) => typeof note === 'string') }
}

/** Returns whether there was one. The profile stays, less the service's copy of the variables. */
export async function uninstallService(machine: Machine, home: string): Promise<boolean> {
  const manager = managerOf(machine, home)
  if (!existsSync(manager.unitFile)) return false
  await manager.check()
  await keepOwnUnit(manager.unitFile)
  await manager.remove()
  await rm(environmentFileOf(home), { force: true })
  return true
}
