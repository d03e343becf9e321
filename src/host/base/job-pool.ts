import { createRequire } from 'node:module'
import { InputError } from '@core/util/errors'
import type { HostOptions, Subprocess } from './context'
import { OUT_OF_MEMORY, type JobError, type JobReply, type JobRequest } from './job-protocol'
import { forkNode } from './subprocess'

export interface PoolOptions {
  /** `'pages'` for `pages.jobs.ts`, in any folder of `src/host`. */
  module: string
  /** How many jobs run at once. The others wait in order, and never for another pool. */
  processes: number
  /** For each process, on the heap and off it. */
  memoryMb: number
}

export interface JobOptions {
  /** Begins the message about a limit: "Reading a.pdf". */
  what: string
  /** Counted from the job's start, without time that the machine slept. */
  timeLimitMs: number
  signal?: AbortSignal
}

type JobModule<Jobs> = Record<keyof Jobs, (...args: never[]) => unknown>

export interface JobPool<Jobs extends JobModule<Jobs>> {
  /**
   * Calls a function that the module exports. Arguments and results are structured clones, so
   * take bytes as `Uint8Array`. An error keeps its message and `code`, and an `InputError` its
   * class. A job that is aborted or passes a limit is killed, and has gone when this rejects.
   */
  run<Name extends keyof Jobs & string>(
    name: Name,
    args: Parameters<Jobs[Name]>,
    options: JobOptions,
  ): Promise<Awaited<ReturnType<Jobs[Name]>>>
  /** Ends every job. An idle pool needs no closing: it does not keep Zod from exiting. */
  close(): Promise<void>
}

interface JobProcess {
  child: Subprocess
  ready: Promise<void>
  exited: Promise<string>
  stderr: string
  onReply?(reply: Exclude<JobReply, { type: 'ready' }>): void
  onEnd?(how: string): void
  idleTimer?: NodeJS.Timeout
}

const IDLE_MS = 20_000
const START_LIMIT_MS = 60_000
const TICK_MS = 100
const MAX_STDERR_LENGTH = 8_000

/**
 * Runs heavy work in other processes, which start on first use and end when idle. A thread would
 * not do: its limits leave out buffers, and running out of memory there can end the host.
 *
 *     const pool = createJobPool<typeof Pages>(context, { module: 'pages', ... })
 *     await pool.run('feedItems', [xml], { what: 'Reading the feed', timeLimitMs: 4_000 })
 *
 * `Pages` comes from `import type * as Pages from './pages.jobs'`.
 */
export function createJobPool<Jobs extends JobModule<Jobs>>(
  { fork }: Pick<HostOptions, 'fork'>,
  { module, processes, memoryMb }: PoolOptions,
): JobPool<Jobs> {
  const alive = new Set<JobProcess>()
  const idle = new Set<JobProcess>()
  const waiting = new Set<() => void>()
  let freeSlots = processes
  let closed = false

  function start(): JobProcess {
    // package.json says where the build puts it, for the app, the command and the tests alike.
    const require = createRequire(import.meta.url)
    const script = require.resolve('#jobs')
    const args = [module, `${memoryMb}`]
    // The flag makes V8 collect garbage before the watchdog would count it.
    const child =
      fork?.(script, args) ?? forkNode(script, args, [`--max-old-space-size=${memoryMb}`])
    const started: JobProcess = {
      child,
      stderr: '',
      exited: new Promise((resolve) => child.onExit(resolve)),
      ready: new Promise((resolve) =>
        child.onMessage((message) => {
          const reply = message as JobReply
          if (reply.type === 'ready') resolve()
          else started.onReply?.(reply)
        }),
      ),
    }
    child.stderr?.on('data', (text) => {
      started.stderr = (started.stderr + text).slice(-MAX_STDERR_LENGTH)
      if (started.stderr.includes(OUT_OF_MEMORY)) void end(started)
    })
    alive.add(started)
    void started.exited.then((how) => {
      alive.delete(started)
      idle.delete(started)
      started.onEnd?.(how)
    })
    return started
  }

  async function end(worker: JobProcess): Promise<void> {
    idle.delete(worker)
    worker.child.keepAlive?.(true)
    worker.child.kill()
    await worker.exited
  }

  function take(): JobProcess {
    // The last one used, so that a second process goes once a burst is over.
    const worker = [...idle].at(-1) ?? start()
    idle.delete(worker)
    clearTimeout(worker.idleTimer)
    worker.child.keepAlive?.(true)
    return worker
  }

  function putBack(worker: JobProcess, usedBytes: number): void {
    // What one job left behind must not count against the next.
    if (usedBytes > (memoryMb * 1e6) / 3) return void end(worker)
    idle.add(worker)
    worker.child.keepAlive?.(false)
    worker.idleTimer = setTimeout(() => void end(worker), IDLE_MS).unref()
  }

  async function acquireSlot(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted()
    if (freeSlots > 0) return void freeSlots--
    await new Promise<void>((resolve, reject) => {
      const abort = (): void => {
        waiting.delete(proceed)
        reject(signal?.reason)
      }
      const proceed = (): void => {
        signal?.removeEventListener('abort', abort)
        resolve()
      }
      waiting.add(proceed)
      signal?.addEventListener('abort', abort)
    })
  }

  function releaseSlot(): void {
    const [next] = waiting
    if (!next) return void freeSlots++
    waiting.delete(next)
    next()
  }

  function perform(request: JobRequest, options: JobOptions): Promise<unknown> {
    const { what, timeLimitMs, signal } = options
    signal?.throwIfAborted()
    if (closed) throw new Error(`${what} was stopped, because Zod is closing.`)
    const worker = take()
    let stoppedBy: unknown
    const stop = (reason: unknown): void => {
      stoppedBy ??= reason
      void end(worker)
    }
    const abort = (): void => stop(signal?.reason)
    signal?.addEventListener('abort', abort)
    let cancelTimer = afterAwake(START_LIMIT_MS, () => stop(new Error(`${what} did not start.`)))

    function whyEnded(how: string): Error {
      if (closed) return new Error(`${what} was stopped, because Zod is closing.`)
      if (worker.stderr.includes(OUT_OF_MEMORY))
        return new InputError(`${what} needed more than ${memoryMb} MB of memory.`)
      const said = worker.stderr.split('\n').findLast((line) => /error\b/i.test(line)) ?? ''
      return new Error(`${what} failed: its process ended with ${how}. ${said}`.trim())
    }

    return new Promise((resolve, reject) => {
      worker.onEnd = (how) => reject(stoppedBy ?? whyEnded(how))
      worker.onReply = (reply) => {
        if (stoppedBy) return
        putBack(worker, reply.usedBytes)
        if (reply.type === 'done') resolve(reply.result)
        else reject(revive(reply.error))
      }
      worker.ready
        .then(() => {
          if (stoppedBy) return
          cancelTimer()
          cancelTimer = afterAwake(timeLimitMs, () =>
            stop(new InputError(`${what} took longer than ${timeLimitMs / 1000} seconds.`)),
          )
          worker.child.send(request)
        })
        .catch(stop)
    }).finally(() => {
      cancelTimer()
      signal?.removeEventListener('abort', abort)
      worker.onReply = worker.onEnd = undefined
    })
  }

  return {
    async run(name, args, options): Promise<never> {
      await acquireSlot(options.signal)
      try {
        return (await perform({ name, args }, options)) as never
      } finally {
        releaseSlot()
      }
    },
    async close() {
      closed = true
      await Promise.all([...alive].map(end))
    },
  }
}

/** A timeout that counts ticks, so that a sleep or a stopped process uses up only one. */
function afterAwake(ms: number, callback: () => void): () => void {
  let ticksLeft = Math.ceil(ms / TICK_MS)
  const timer = setInterval(() => --ticksLeft === 0 && callback(), TICK_MS)
  return () => clearInterval(timer)
}

function revive({ isInput, message, stack, code }: JobError): Error {
  return isInput ? new InputError(message) : Object.assign(new Error(message), { stack, code })
}
