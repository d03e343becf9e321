// The entry point of a job pool's processes. See base/job-pool.ts.
import { writeFileSync } from 'node:fs'
import { Worker } from 'node:worker_threads'
import { InputError, messageOf } from '@core/util/errors'
import { OUT_OF_MEMORY, type JobReply, type JobRequest } from './base/job-protocol'

type Jobs = Record<string, (...args: unknown[]) => unknown>

const MODULES = import.meta.glob<Jobs>('./**/*.jobs.ts')

/** A thread of its own, because a job may never yield. It also ends a process that lost its host. */
const WATCHDOG = `
  const { maxBytes, message, hostPid } = require('node:worker_threads').workerData
  const die = () => process.kill(process.pid, 'SIGKILL')
  const timer = setInterval(() => {
    if (process.ppid !== hostPid) die()
    if (process.memoryUsage.rss() <= maxBytes) return
    clearInterval(timer)
    // The host kills this process when it reads the message. Electron drops output after an exit.
    setTimeout(die, 100)
    require('node:fs').writeSync(2, message)
  }, 20)`

/** Electron's utility process has this in place of Node's channel. */
const { parentPort } = process as {
  parentPort?: {
    postMessage(message: JobReply): void
    on(event: 'message', listener: (event: { data: JobRequest }) => void): void
  }
}

const [module, memoryMb] = process.argv.slice(-2)
const baseBytes = process.memoryUsage.rss()
const usedBytes = (): number => process.memoryUsage.rss() - baseBytes

function send(reply: JobReply): void {
  if (parentPort) parentPort.postMessage(reply)
  else process.send?.(reply)
}

async function perform(jobs: Jobs, { name, args }: JobRequest): Promise<void> {
  try {
    const job = jobs[name]
    if (!job) throw new Error(`${module}.jobs.ts has no job named ${name}. Build Zod again.`)
    send({ type: 'done', result: await job(...args), usedBytes: usedBytes() })
  } catch (thrown) {
    const { stack, code } = Object(thrown) as NodeJS.ErrnoException
    const error = { isInput: thrown instanceof InputError, message: messageOf(thrown), stack, code }
    send({ type: 'failed', error, usedBytes: usedBytes() })
  }
}

function limitMemory(): void {
  const maxBytes = baseBytes + Number(memoryMb) * 1e6
  const workerData = { maxBytes, message: `${OUT_OF_MEMORY}\n`, hostPid: process.ppid }
  new Worker(WATCHDOG, { eval: true, workerData }).unref()
  if (process.platform !== 'linux') return
  try {
    // On a machine with less free memory than the limit, Linux then ends this and not the host.
    writeFileSync('/proc/self/oom_score_adj', '1000')
  } catch {
    // Some sandboxes forbid it. The watchdog still applies.
  }
}

async function main(): Promise<void> {
  limitMemory()
  const load = Object.entries(MODULES).find(([path]) => path.endsWith(`/${module}.jobs.ts`))?.[1]
  if (!load) throw new Error(`There is no ${module}.jobs.ts. Build Zod again.`)
  const jobs = await load()
  if (parentPort) parentPort.on('message', ({ data }) => void perform(jobs, data))
  else process.on('message', (request: JobRequest) => void perform(jobs, request))
  send({ type: 'ready' })
}

// Electron would only warn of a rejection, and leave the host waiting.
main().catch((error: unknown) => {
  console.error(error)
  process.exit(1)
})
