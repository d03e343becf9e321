import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, isAbsolute } from 'node:path'
import type { Access, CommandStatus, HostCall } from '@core/api/types'
import { userCommandPermission } from '@core/policy/commands'
import { isOpen } from '@core/schema'
import { read } from '@core/store/transact'
import { MINUTE_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { formatDuration } from '@core/util/format'
import type { HostContext } from '../../base/context'
import type { Program } from '../../base/process-tree'
import { isInside, type Folders } from '../folders'
import { NotBegun, OutcomeUnknown } from '../tool'
import { createConsent, type Consent } from './consent'
import type { ExecuteOptions, Execution } from './execute'
import type { Capture } from './output'

const DEFAULT_LIMIT_MS = 15 * MINUTE_MS
const MAX_TIMER_MS = 2 ** 31 - 1
/** A command ends this long before its run's deadline, so that its output is still saved. */
const DEADLINE_MARGIN_MS = 2_000
const MAX_READ_LENGTH = 5_000_000
const RUN_CHECK_MS = 250
const HOST_GRANT = /^(?:fetch_url|http_request):(.+)/

export interface CommandRequest {
  command: string
  /** Standard input. */
  input?: string
  /** Added to the environment of a command that the user wrote. */
  env?: Record<string, string>
  maxStdout?: ExecuteOptions['maxStdout']
  sandboxed: boolean
  access: Access
  signal: AbortSignal
  step?: HostCall['step']
}

export interface CommandResult extends Pick<Execution, 'status' | 'stdout' | 'stderr' | 'output'> {
  /** How it ended, as a sentence. */
  ending: string
  notes: string[]
}

export interface Commands {
  consent: Consent
  status(): Promise<CommandStatus>
  /** The caller has checked that it may run. Throws `OutcomeUnknown` if it is stopped midway. */
  run(request: CommandRequest): Promise<CommandResult>
  /**
   * Runs a command that the user wrote, with the user's rights, and returns its standard output.
   * Throws a message for the user if it fails, or if `access` or the host's list does not have it.
   */
  readUserCommand(command: string, access: Access, signal: AbortSignal): Promise<string>
  /** What a step's command has written so far, while it runs. */
  liveOutput(runId: string, key: string): string | null
}

export function createCommands(context: HostContext, folders: Folders): Commands {
  const consent = createConsent(context, async () => (await status()).noSandbox === null)
  const live = new Map<string, Capture>()
  const running = new Set<Promise<unknown>>()
  const closing = new AbortController()
  context.onClose(async () => {
    closing.abort()
    await Promise.allSettled(running)
  })

  let path: Promise<string> | undefined
  async function userEnv(): Promise<NodeJS.ProcessEnv & { PATH: string }> {
    path ??= import('../../base/process-tree').then(({ searchPath }) => searchPath(context.env))
    // The provider's key is Zod's, and a command's output is saved and may go to a model.
    const { OPENAI_API_KEY, ...env } = context.env
    return { ...env, PATH: await path }
  }

  /** For bwrap and git, which Zod runs with the user's rights: no command can have put one here. */
  const safePath = (path: string): string =>
    path
      .split(delimiter)
      .filter(
        (entry) => isAbsolute(entry) && !folders.list().some((folder) => isInside(entry, folder)),
      )
      .join(delimiter)

  // Only success is remembered, so that installing a missing program needs no restart.
  let sandboxWorks = false
  async function status(): Promise<CommandStatus> {
    const platform = await (await import('./sandbox')).platformSandbox()
    if (!platform) return { noSandbox: 'Zod has one only on Linux and macOS.', noNetwork: null }
    const PATH = safePath((await userEnv()).PATH)
    const noSandbox = sandboxWorks ? null : ((await platform.problem(PATH)) ?? null)
    sandboxWorks = noSandbox === null
    return { noSandbox, noNetwork: (await platform.networkProblem(PATH)) ?? null }
  }

  async function start(
    { command, sandboxed, access, env: added }: CommandRequest,
    options: ExecuteOptions,
  ): Promise<Execution & { notes?: string[] }> {
    const [env, open] = await Promise.all([userEnv(), folders.openTo(access)])
    if (access.folders.length > 0 && open.length === 0)
      throw new InputError(
        `The command was not run, as its folder is missing or no longer allowed: ${access.folders.join(', ')}.`,
      )
    const shell = existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh'
    const { platformSandbox, runInSandbox } = await import('./sandbox')
    const platform = sandboxed && (await platformSandbox())
    if (platform) {
      const hosts = access.grants.flatMap((grant) => HOST_GRANT.exec(grant)?.[1] ?? [])
      const spec = { shell, command, env, folders: open, hosts, profile: context.home }
      return runInSandbox(platform, { ...spec, safePath: safePath(env.PATH) }, options)
    }
    if (sandboxed) throw new InputError('There is no sandbox here.')
    const cwd = open[0] ?? (env.HOME || homedir())
    // Node's pipes are sockets, so bash would take this for a remote login and read ~/.bashrc.
    const flags = shell.endsWith('bash') ? ['--norc', '-c'] : ['-c']
    const program: Program =
      process.platform === 'win32'
        ? { command, args: [], shell: true, env: { ...env, ...added }, cwd }
        : { command: shell, args: [...flags, command], env: { ...env, ...added }, cwd }
    return (await import('./execute')).execute(program, options)
  }

  /**
   * An action outlives the runner that asked for it, and any process may cancel the run. So the
   * store is what says that a command is no longer wanted.
   */
  function whenRunEnds(runId: string, stop: () => void): NodeJS.Timeout {
    return setInterval(async () => {
      const run = await read(context.store, 'runs', runId).catch(() => undefined)
      if (run && !isOpen(run.status)) stop()
    }, RUN_CHECK_MS)
  }

  async function run(request: CommandRequest): Promise<CommandResult> {
    if (closing.signal.aborted) throw new NotBegun('Zod is closing.')
    const { step, input, maxStdout } = request
    const leftMs = Math.min(Math.max(step?.leftMs ?? DEFAULT_LIMIT_MS, 0), MAX_TIMER_MS)
    const limitMs = Math.round(leftMs - Math.min(DEADLINE_MARGIN_MS, leftMs / 10))
    const ended = new AbortController()
    let timedOut = false
    const timer = setTimeout(() => ((timedOut = true), ended.abort()), limitMs)
    const check = step && whenRunEnds(step.runId, () => ended.abort())
    const liveKey = `${step?.runId}/${step?.key}`
    const started = start(request, {
      input,
      maxStdout,
      signal: AbortSignal.any([request.signal, closing.signal, ended.signal]),
      onStart: (output) => step && live.set(liveKey, output),
    })
    running.add(started)
    const {
      leftRunning,
      notes = [],
      ...execution
    } = await started.finally(() => {
      clearTimeout(timer)
      clearInterval(check)
      running.delete(started)
      live.delete(liveKey)
    })

    if (execution.status === null && !timedOut) throw new OutcomeUnknown('The command was stopped.')
    if (leftRunning && execution.status !== null)
      notes.push('A command left a process in the background. Zod ends those, unless they detach.')
    const ending =
      execution.status === null
        ? `The command was stopped after ${formatDuration(limitMs)}, at the run's deadline.`
        : `The command ended with exit status ${execution.status}.`
    return { ...execution, ending, notes }
  }

  async function readUserCommand(
    command: string,
    access: Access,
    signal: AbortSignal,
  ): Promise<string> {
    const permission = userCommandPermission(command)
    if (!access.grants.includes(permission) || !(await consent.has(permission)))
      throw new InputError(
        'This command has not been allowed on this computer. Give it again, in the task form or with `zod task edit`.',
      )
    const result = await run({
      command,
      sandboxed: false,
      access: ownFolders(access),
      signal,
      maxStdout: MAX_READ_LENGTH,
    })
    if (result.stdout.isCut())
      throw new InputError(
        `The command wrote more than ${MAX_READ_LENGTH / 1e6} million characters.`,
      )
    if (result.status !== 0) throw new InputError(`${result.ending} ${result.stderr.text()}`.trim())
    if (result.stdout.isCut())
      throw new InputError(
        'The command wrote too much to compare. Narrow its output, or pipe it to sha256sum.',
      )
    return result.stdout.text()
  }

  return {
    consent,
    status,
    run,
    readUserCommand,
    liveOutput: (runId, key) => live.get(`${runId}/${key}`)?.text() ?? null,
  }
}

/** A user's command starts in a folder that its task names, or else at home, as under cron. */
export const ownFolders = (access: Access): Access =>
  access.folders.length > 0 ? access : { ...access, noFolders: true }
