import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { sandboxArgs } from '../scripts/machine.js'
import { median } from './figures'

type Env = Record<string, string>

function start(program: string, args: string[], env: Env) {
  const startedAt = Date.now()
  const child = spawn(program, args, { env, stdio: ['pipe', 'pipe', 'ignore'] })
  const exited = once(child, 'exit')
  const lines = createInterface(child.stdout)
  return {
    child,
    startedAt,
    /** The next line that matches. */
    line: (pattern: RegExp) =>
      new Promise<string>((resolve, reject) => {
        lines.on('line', (line) => pattern.test(line) && resolve(line))
        exited.then(() => reject(new Error(`${program} ended before printing ${pattern}.`)))
      }),
    async stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal)
      await exited
    },
  }
}

export async function startNode(args: string[], env: Env) {
  const started = start(process.execPath, args, env)
  await started.line(/ready/)
  return started
}

export const startDaemon = (env: Env) => startNode(['bin/zod.js', 'daemon'], env)

export function startElectron(args: string[], env: Env) {
  return start(createRequire(import.meta.url)('electron'), [...sandboxArgs, ...args], env)
}

/** The median of seven launches, after one that fills the caches. */
export async function launchMs(entry: string, env: Env) {
  const took = []
  for (let n = 0; n < 8; n++) {
    const app = startElectron(['-r', resolve('bench/programs/probe.cjs'), entry], env)
    took.push(Number((await app.line(/^usable/)).split(' ')[1]) - app.startedAt)
    await sleep(n === 0 ? 3_000 : 1_000)
    await app.stop()
  }
  return median(took.slice(1))
}

/** Reads Linux's /proc. A process can end at any moment, and then reads as empty. */
function procFile(pid: number, name: string) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8')
  } catch {
    return ''
  }
}

const allPids = () => readdirSync('/proc').map(Number).filter(Boolean)

export function treeOf(root: number) {
  const parents = allPids().map((pid) => [
    pid,
    Number(/PPid:\s+(\d+)/.exec(procFile(pid, 'status'))?.[1]),
  ])
  const tree = new Set([root])
  for (const member of tree)
    for (const [pid, parent] of parents) if (parent === member) tree.add(pid!)
  return [...tree]
}

export const commandOf = (pid: number) => procFile(pid, 'cmdline').replaceAll('\0', ' ')

/** Processes that name this folder in their arguments or their environment. */
export const processesUsing = (folder: string) =>
  allPids().filter((pid) => (commandOf(pid) + procFile(pid, 'environ')).includes(folder))

/** `Pss` shares out the pages that processes have in common, so it can be added up. */
export function memoryMiB(pids: number[], kind: 'Rss' | 'Pss') {
  const kiB = (pid: number) =>
    Number(new RegExp(`^${kind}:\\s+(\\d+)`, 'm').exec(procFile(pid, 'smaps_rollup'))?.[1] ?? 0)
  return pids.reduce((sum, pid) => sum + kiB(pid), 0) / 1024
}

export function filesWrittenSince(folder: string, since: number) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' })
  return names.filter(
    (name) => (statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0) > since,
  )
}
