import type { ChildProcess, ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { delimiter } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js'
import spawn from 'cross-spawn'
import { InputError } from '@core/util/errors'
import type { Command } from './launch'

const WINDOWS = process.platform === 'win32'
const GRACE_MS = 1_000
const LOGIN_SHELL_LIMIT_MS = 5_000

export interface ProcessTree {
  child: ChildProcessWithoutNullStreams
  /** Ends the command and all that it started. */
  end(): Promise<void>
}

/** Wrappers such as npx leave their children behind, so a command gets a process group of its own. */
export async function startTree(launch: Command, hostEnv: NodeJS.ProcessEnv): Promise<ProcessTree> {
  const { command, args, cwd } = launch
  if (cwd && !existsSync(cwd)) throw new InputError(`Its folder ${cwd} does not exist.`)
  const env = { ...getDefaultEnvironment(), PATH: await searchPath(hostEnv), ...launch.env }
  const child = spawn(command, args, { cwd, env, detached: !WINDOWS, windowsHide: true })
  await once(child, 'spawn').catch((error: NodeJS.ErrnoException) => {
    const advice = command.includes(' ')
      ? 'Its arguments belong under "args".'
      : 'Install it, or give its full path.'
    throw error.code === 'ENOENT'
      ? new InputError(`The command ${command} was not found. ${advice}`)
      : error
  })
  const exited = new Promise((resolve) => child.once('exit', resolve))
  const guard = WINDOWS ? undefined : guardGroup(child)
  let ending: Promise<void> | undefined

  async function end(): Promise<void> {
    child.stdin?.end()
    if (WINDOWS)
      return void spawn.sync('taskkill', ['/pid', `${child.pid}`, '/T', '/F'], {
        windowsHide: true,
      })
    signalGroup(child, 'SIGTERM')
    await Promise.race([exited, sleep(GRACE_MS, undefined, { ref: false })])
    signalGroup(child, 'SIGKILL')
    guard?.kill()
    await exited
  }

  return { child: child as ChildProcessWithoutNullStreams, end: () => (ending ??= end()) }
}

/** A shell that waits on a pipe from this process, and ends the group if this process is killed. */
function guardGroup(child: ChildProcess): ChildProcess {
  const script = 'read _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"'
  const guard = spawn('/bin/sh', ['-c', script, `${child.pid}`], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  return guard.on('error', () => signalGroup(child, 'SIGKILL'))
}

function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal)
  } catch {
    // The group has ended already.
  }
}

/** A program that was not started from a terminal lacks what the user's profile adds to PATH. */
async function searchPath({ PATH, TERM, SHELL }: NodeJS.ProcessEnv): Promise<string> {
  if (WINDOWS || TERM) return PATH ?? process.env.PATH ?? ''
  const { shellEnv } = await import('shell-env')
  const tooSlow = sleep(LOGIN_SHELL_LIMIT_MS, undefined, { ref: false })
  const login = await Promise.race([shellEnv(SHELL).catch(() => undefined), tooSlow])
  return [login?.PATH, PATH].filter(Boolean).join(delimiter)
}
