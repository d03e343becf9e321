import { fork } from 'node:child_process'
import type { Socket } from 'node:net'
import type { Subprocess } from './context'

/** Starts a script where `HostOptions.fork` is not given. Messages may contain bytes. */
export function forkNode(script: string, args: string[], nodeFlags: string[] = []): Subprocess {
  // Detached, so that Ctrl-C reaches Zod alone, which then returns the run to the queue.
  const child = fork(script, args, {
    detached: process.platform !== 'win32',
    execArgv: nodeFlags,
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  })
  return {
    stderr: child.stderr,
    // A message to a process that has just died is lost, and its exit reports that.
    send: (message) => void child.send(message, () => undefined),
    kill: () => void child.kill('SIGKILL'),
    onMessage: (listener) => void child.on('message', listener),
    onExit(listener) {
      child.once('close', (status, signal) => listener(signal ?? `status ${status}`))
      child.on('error', (error) => listener(error.message))
    },
    keepAlive(wanted) {
      for (const handle of [child, child.channel, child.stderr as Socket | null]) {
        if (wanted) handle?.ref()
        else handle?.unref()
      }
    },
  }
}
