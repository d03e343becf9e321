import { createRequire } from 'node:module'
import { MINUTE_MS } from '@core/util/clock'
import { createMutex } from '@core/util/mutex'
import type { HostContext, Subprocess } from '../base/context'
import { forkNode } from '../base/subprocess'
import {
  EngineError,
  NO_VULKAN,
  type FromEngine,
  type Job,
  type JobEvent,
  type Jobs,
} from './protocol'

export interface Engine {
  /** Jobs run one at a time, in the order given. */
  run<Given extends Job>(
    job: Given,
    signal: AbortSignal,
    onEvent?: (event: JobEvent) => void,
  ): Promise<Jobs[Given['type']]['result']>
  /** Ends the process if it holds this file, as it must before Windows will delete it. */
  release(file: string): Promise<void>
}

interface Running {
  child: Subprocess
  ready: Promise<void>
  /** Resolves, with the reason, when the process has gone. */
  exited: Promise<string>
  listener?: (message: FromEngine) => void
  file?: string
  /** Unknown until llama.cpp has started. */
  gpu?: string | false
}

const IDLE_MS = 5 * MINUTE_MS
/** An engine that is stuck in llama.cpp cannot hear a stop, and is killed after this long. */
const STOP_MS = 20_000
const WAITING_PROGRESS_MS = 30_000
const MAX_STDERR_LENGTH = 2_000

const engines = new WeakMap<HostContext, Engine>()

/** Each host has one engine. Its process starts with the first job, and ends when idle. */
export function engineOf(context: HostContext): Engine {
  const engine = engines.get(context) ?? createEngine(context)
  engines.set(context, engine)
  return engine
}

function createEngine(context: HostContext): Engine {
  const mutex = createMutex()
  let running: Running | undefined
  let idleTimer: NodeJS.Timeout | undefined
  let useVulkan = true
  let closed = false

  function start(): Running {
    // package.json says where the build puts it, for the app, the command and the tests alike.
    const require = createRequire(import.meta.url)
    const script = require.resolve('#engine')
    const child = (context.fork ?? forkNode)(script, useVulkan ? [] : [NO_VULKAN])
    let stderr = ''
    child.stderr?.on('data', (text) => (stderr = (stderr + text).slice(-MAX_STDERR_LENGTH)))
    const started: Running = {
      child,
      exited: new Promise((resolve) => child.onExit(resolve)),
      ready: new Promise((resolve) =>
        child.onMessage((given) => {
          const message = given as FromEngine
          if (message.type === 'ready') resolve()
          if (message.type === 'backend') started.gpu = message.gpu
          started.listener?.(message)
        }),
      ),
    }
    void started.exited.then((how) => {
      if (running !== started) return
      running = undefined
      context.log.warn(`The model's process ended unexpectedly (${how}). ${stderr}`.trim())
      if (!useVulkan || (started.gpu ?? 'vulkan') !== 'vulkan') return
      useVulkan = false
      context.log.warn('In case a graphics driver was the cause, Vulkan is off until Zod restarts.')
    })
    return started
  }

  async function end(): Promise<void> {
    const ending = running
    running = undefined
    clearTimeout(idleTimer)
    ending?.child.kill()
    await ending?.exited
  }

  async function perform(
    job: Job,
    signal: AbortSignal,
    onEvent: (event: JobEvent) => void,
  ): Promise<unknown> {
    signal.throwIfAborted()
    if (closed) throw new EngineError('transient', 'Zod is closing')
    clearTimeout(idleTimer)
    const engine = (running ??= start())
    if ('file' in job) engine.file = job.file
    let stopTimer: NodeJS.Timeout | undefined
    const stop = (): void => {
      void engine.ready.then(() => engine.child.send({ type: 'stop' }))
      stopTimer = setTimeout(end, STOP_MS)
    }
    try {
      return await new Promise((resolve, reject) => {
        engine.listener = (message) => {
          if (message.type === 'done') resolve(message.result)
          else if (message.type === 'failed') reject(new EngineError(message.kind, message.message))
          else if (message.type === 'ready' || message.type === 'backend')
            onEvent({ type: 'progress' })
          else onEvent(message)
        }
        void engine.ready.then(() => engine.child.send(job))
        void engine.exited.then((how) =>
          reject(new EngineError('transient', `The model's process ended with ${how}`)),
        )
        signal.addEventListener('abort', stop)
      })
    } finally {
      signal.removeEventListener('abort', stop)
      clearTimeout(stopTimer)
      engine.listener = undefined
      idleTimer = setTimeout(end, IDLE_MS).unref()
    }
  }

  context.onClose(() => {
    closed = true
    return end()
  })

  return {
    run(job, signal, onEvent = () => undefined) {
      signal.throwIfAborted()
      // A process that has started llama.cpp is proof enough, and may be busy for minutes.
      if (job.type === 'probe' && running?.gpu !== undefined) return Promise.resolve(null)
      const waiting = setInterval(() => onEvent({ type: 'progress' }), WAITING_PROGRESS_MS)
      return new Promise((resolve, reject) => {
        // The caller is answered at once. The next job still waits for the engine to stop.
        const abort = (): void => reject(signal.reason)
        signal.addEventListener('abort', abort)
        mutex(() => {
          clearInterval(waiting)
          return perform(job, signal, onEvent)
        })
          .then((result) => resolve(result as never), reject)
          .finally(() => signal.removeEventListener('abort', abort))
      })
    },
    release: async (file) => (running?.file === file ? end() : undefined),
  }
}
