// The engine's entry point. It is a process of its own, so a crash in llama.cpp spares Zod.
import { messageOf } from '@core/util/errors'
import { EngineError, NO_VULKAN, type FromEngine, type Job, type ToEngine } from '../protocol'
import { generate } from './generate'
import { createLoader } from './loader'

/** Electron's utility process has this in place of Node's channel. */
const { parentPort } = process as {
  parentPort?: {
    postMessage(message: FromEngine): void
    on(event: 'message', listener: (event: { data: ToEngine }) => void): void
  }
}

function send(message: FromEngine): void {
  if (parentPort) parentPort.postMessage(message)
  else process.send?.(message)
}

const loader = createLoader({ vulkan: !process.argv.includes(NO_VULKAN), send })
let current = new AbortController()

async function perform(job: Job, signal: AbortSignal): Promise<unknown> {
  if (job.type === 'probe') return loader.llama().then(() => null)
  const loaded = await loader.load(job.file, signal)
  if (job.type === 'chat') return generate(loaded, job.request, signal, send)
  await loaded.sequenceFor(0)
  return { contextTokens: loaded.suggestedTokens }
}

function receive(message: ToEngine): void {
  if (message.type === 'stop') return current.abort()
  current = new AbortController()
  perform(message, current.signal).then(
    (result) => send({ type: 'done', result }),
    (error: unknown) => {
      const kind = error instanceof EngineError ? error.kind : 'transient'
      send({ type: 'failed', kind, message: messageOf(error) })
    },
  )
}

if (parentPort) parentPort.on('message', ({ data }) => receive(data))
else process.on('message', receive)

// The channel closes however Zod ends. `process.exit` would wait for llama.cpp's threads.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'))
send({ type: 'ready' })
