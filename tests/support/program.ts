// Real servers, each started on a free loopback port with a folder of its own.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { connect } from 'node:net'
import { homedir, tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import which from 'which'
import { listen } from './site'

export const CACHE = process.env.XDG_CACHE_HOME || join(homedir(), '.cache')
/** Where scripts/install-test-servers.sh puts what is not on PATH. */
const INSTALLED = join(CACHE, 'zod-test-servers')
const START_TIMEOUT_MS = 120_000

/** This machine cannot get a model or a server. Any other error is a bug. */
export class Unavailable extends Error {
  name = 'Unavailable'
}

export function findProgram(name: string) {
  const prefixes = existsSync(INSTALLED) ? readdirSync(INSTALLED) : []
  // A prefix also holds its package's dependencies, so the program's own comes first.
  const folders = [name, ...prefixes].map((prefix) => join(INSTALLED, prefix, 'bin'))
  const path = which.sync(name, {
    nothrow: true,
    path: [...folders, process.env.PATH, '/usr/sbin'].join(delimiter),
  })
  if (!path) throw new Unavailable(`${name} is not on PATH (.ci/run shows how to install it)`)
  return path
}

export async function freePort() {
  const { port, close } = await listen()
  await close()
  return port
}

async function acceptsConnections(port: number) {
  const socket = connect(port, '127.0.0.1')
  return once(socket, 'connect')
    .then(() => true)
    .catch(() => false)
    .finally(() => socket.destroy())
}

/**
 * Runs its arguments, and kills the process group once standard input closes. That also happens
 * when the test process is killed, and the group includes the server's own children.
 */
const SUPERVISOR = 'exec 3<&0; { read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & exec "$@"'

/** The server is ready once `healthPath` answers or, without one, once its port takes connections. */
export async function startProgram(
  name: string,
  command: (port: number, folder: string) => { args: string[]; env?: Record<string, string> },
  { healthPath = '', port: wantedPort = 0 } = {},
) {
  const program = findProgram(name)
  const port = wantedPort || (await freePort())
  const origin = `http://127.0.0.1:${port}`
  const folder = mkdtempSync(join(tmpdir(), 'zod-server-'))
  const { args, env } = command(port, folder)
  // Only PATH is inherited, so the user's own settings for these servers do not apply.
  const child = spawn('sh', ['-c', SUPERVISOR, 'sh', program, ...args], {
    env: { PATH: process.env.PATH, HOME: folder, ...env },
    detached: true,
  })
  const closed = once(child, 'close')
  let log = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => (log += text))
  }

  async function close() {
    child.stdin.destroy()
    await closed
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }

  const isReady = async () =>
    healthPath ? (await fetch(origin + healthPath).catch(() => null))?.ok : acceptsConnections(port)
  const deadline = Date.now() + START_TIMEOUT_MS
  while (!(await isReady())) {
    if (child.exitCode !== null || child.signalCode || Date.now() > deadline) {
      await close()
      throw new Error(`${name} did not start:\n${log}`)
    }
    await sleep(100)
  }

  return {
    pid: child.pid!,
    port,
    origin,
    /** The server's home, which `close` removes. */
    folder,
    /** All that the server has printed so far. */
    log: () => log,
    close,
  }
}
