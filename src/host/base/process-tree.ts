import type { ChildProcess, ChildProcessWithoutNullStreams } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { delimiter } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import spawn from 'cross-spawn'

const WINDOWS = process.platform === 'win32'
const GRACE_MS = 1_000
const LOGIN_SHELL_LIMIT_MS = 5_000

export interface ProcessTree {
  child: ChildProcessWithoutNullStreams
  /** Ends the program and all that it started. `spareDaemons` leaves those that have detached. */
  end(options?: { spareDaemons?: boolean }): Promise<void>
}

export interface Program {
  command: string
  args: string[]
  env: NodeJS.ProcessEnv
  cwd?: string
  /** `command` is a line for the system's shell. */
  shell?: boolean
  /** A folder to delete when the tree has been ended, even by a crash. */
  tempFolder?: string
}

/**
 * Waits on a pipe from this process, so it also acts when this process is killed. On Linux it finds
 * the processes that have left the group by the variable that they inherited.
 */
const GUARD = `read _
signal() {
  strays=$(grep -lszx "$1" /proc/[0-9]*/environ | cut -d/ -f3)
  kill -s "$2" -- "-$0" || [ -n "$strays" ] || return 1
  [ -z "$strays" ] || kill -s "$2" $strays
  return 0
}
signal "$1" TERM && sleep 1 && signal "$1" KILL
[ -z "$2" ] || { chmod -R u+rwx "$2"; rm -rf "$2"; }`

/** Wrappers such as npx leave their children behind, so a program gets a process group of its own. */
export async function startTree(program: Program): Promise<ProcessTree> {
  const { command, args, cwd, shell, tempFolder = '' } = program
  const mark = `ZOD_TREE_${randomUUID().replaceAll('-', '')}`
  const env = { ...program.env, [mark]: '1' }
  const child = spawn(command, args, { cwd, env, shell, detached: !WINDOWS, windowsHide: true })
  // Started at once, so that there is hardly a moment in which a crash would leave the child alone.
  const guard =
    WINDOWS || !child.pid
      ? undefined
      : spawn('/bin/sh', ['-c', GUARD, `${child.pid}`, `${mark}=1`, tempFolder], {
          detached: true,
          stdio: ['pipe', 'ignore', 'ignore'],
        }).on('error', () => signalGroup(child, 'SIGKILL'))
  const exited = new Promise((resolve) => child.once('exit', resolve))
  await once(child, 'spawn')
  // On Windows, cross-spawn reports a missing program only now, with `error` in place of `exit`.
  child.on('error', ({ message }) => {
    child.stderr?.emit('data', `Error: ${message}\n`)
    child.emit('exit', 1, null)
  })
  let ending: Promise<void> | undefined

  async function end(spareDaemons: boolean): Promise<void> {
    child.stdin?.end()
    if (WINDOWS)
      return void spawn.sync('taskkill', ['/pid', `${child.pid}`, '/T', '/F'], {
        windowsHide: true,
      })
    if (spareDaemons) guard?.kill()
    else guard?.stdin?.end()
    guard?.unref()
    signalGroup(child, 'SIGTERM')
    await Promise.race([exited, sleep(GRACE_MS, undefined, { ref: false })])
    signalGroup(child, 'SIGKILL')
    await exited
  }

  return {
    child: child as ChildProcessWithoutNullStreams,
    end: ({ spareDaemons = false } = {}) => (ending ??= end(spareDaemons)),
  }
}

function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal)
  } catch {
    // The group has ended already.
  }
}

/** A program that was not started from a terminal lacks what the user's profile adds to PATH. */
export async function searchPath({ PATH, TERM, SHELL }: NodeJS.ProcessEnv): Promise<string> {
  if (WINDOWS || TERM) return PATH ?? process.env.PATH ?? ''
  const { shellEnv } = await import('shell-env')
  const tooSlow = sleep(LOGIN_SHELL_LIMIT_MS, undefined, { ref: false })
  const login = await Promise.race([shellEnv(SHELL).catch(() => undefined), tooSlow])
  return [login?.PATH, PATH].filter(Boolean).join(delimiter)
}
