import { stat } from 'node:fs/promises'
import { availableParallelism } from 'node:os'
import { setTimeout } from 'node:timers/promises'
import {
  getLlama,
  GgufInsights,
  InsufficientMemoryError,
  LlamaLogLevel,
  readGgufFileInfo,
  type Llama,
  type LlamaContextSequence,
  type LlamaModel,
} from 'node-llama-cpp'
import { messageOf } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import { comfortableMemory, totalMemory } from '../catalog'
import { EngineError, type FromEngine } from '../protocol'

export interface LoadedModel {
  model: LlamaModel
  /** The context size to tell the rest of Zod. */
  suggestedTokens: number
  /** The largest context that both the model and the memory allow. */
  maxTokens: number
  /** A context of at least this size, up to `maxTokens`. Growing one empties it. */
  sequenceFor(tokens: number): Promise<LlamaContextSequence>
}

export interface Loader {
  llama(): Promise<Llama>
  /** Keeps one model, and unloads it when another file is asked for. */
  load(file: string, signal: AbortSignal): Promise<LoadedModel>
}

/** A context takes its memory at once, so it starts small and grows in these steps. */
const CONTEXT_STEP_TOKENS = 4_096
const MAX_SUGGESTED_TOKENS = 16_384
/** llama.cpp's log comes from another thread, a moment after the failure that it explains. */
const LOG_DELAY_MS = 100

export function createLoader(options: {
  vulkan: boolean
  send(message: FromEngine): void
}): Loader {
  let started: Promise<Llama> | undefined
  let kept: { key: string; loaded: LoadedModel } | undefined
  /** llama.cpp logs why a load failed, and throws only that it did. */
  let firstLoggedError: string | undefined

  async function start(): Promise<Llama> {
    const llama = await getLlama({
      build: 'never',
      gpu: { type: 'auto', exclude: options.vulkan ? ['cuda'] : ['cuda', 'vulkan'] },
      progressLogs: false,
      logLevel: LlamaLogLevel.error,
      logger(_, message) {
        firstLoggedError ??= message.trim()
        console.error(message)
      },
    }).catch(() => {
      throw new EngineError(
        'unusable',
        `Zod has no build of llama.cpp that runs on this computer (${process.platform}, ${process.arch}). If it was installed with --omit=optional, install it again without. Otherwise use Ollama or another provider.`,
      )
    })
    // Its threads wait for each other, so it crawls when one of them has to share a core.
    llama.maxThreads = Math.max(1, Math.min(llama.cpuMathCores, availableParallelism() - 1))
    options.send({ type: 'backend', gpu: llama.gpu })
    return llama
  }

  const llama = (): Promise<Llama> => (started ??= start())

  async function open(file: string, fileBytes: number, signal: AbortSignal): Promise<LoadedModel> {
    const runtime = await llama()
    firstLoggedError = undefined
    try {
      const info = await readGgufFileInfo(file, { sourceType: 'filesystem', logWarnings: false })
      const insights = await GgufInsights.from(info, runtime)
      if (info.splicedParts === 1 && insights.modelSize > fileBytes) {
        throw new Error(`it has ${formatBytes(fileBytes)} of ${formatBytes(insights.modelSize)}`)
      }
      const sizes = contextSizes(insights, file)
      const model = await runtime.loadModel({
        modelPath: file,
        gpuLayers: { fitContext: { contextSize: sizes.suggestedTokens } },
        loadSignal: signal,
        onLoadProgress: () => options.send({ type: 'progress' }),
      })
      return { model, ...sizes, sequenceFor: growingContext(model, sizes.maxTokens) }
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof EngineError) throw error
      if (error instanceof InsufficientMemoryError) throw outOfMemory()
      await setTimeout(LOG_DELAY_MS)
      throw new EngineError(
        'unusable',
        `${file} is damaged, or is not a model that Zod can run. Download it again, or pick another. (${firstLoggedError ?? messageOf(error)})`,
      )
    }
  }

  return {
    llama,
    async load(file, signal) {
      const { mtimeMs, size } = await stat(file)
      const key = `${file} ${mtimeMs} ${size}`
      if (kept?.key === key) return kept.loaded
      await kept?.loaded.model.dispose()
      kept = undefined
      kept = { key, loaded: await open(file, size, signal) }
      return kept.loaded
    },
  }
}

function contextSizes(
  insights: GgufInsights,
  file: string,
): Pick<LoadedModel, 'suggestedTokens' | 'maxTokens'> {
  const trained = insights.trainContextSize ?? CONTEXT_STEP_TOKENS
  const smallest = Math.min(trained, CONTEXT_STEP_TOKENS)
  const total = totalMemory()
  const bytesFor = (contextSize: number): number =>
    insights.modelSize +
    insights.estimateContextResourceRequirements({
      contextSize,
      modelGpuLayers: 0,
      flashAttention: insights.flashAttentionSupported,
    }).cpuRam

  function largestWithin(bytes: number, limit: number): number {
    let tokens = Math.min(trained, limit)
    while (tokens > smallest && bytesFor(tokens) > bytes) tokens = Math.floor(tokens / 2)
    return Math.max(tokens, smallest)
  }

  if (bytesFor(smallest) > total) {
    throw new EngineError(
      'unusable',
      `${file} needs about ${formatBytes(bytesFor(smallest))} of memory, and this computer has ${formatBytes(total)}. Pick a smaller model.`,
    )
  }
  const maxTokens = largestWithin(total, trained)
  // Zod's own prompt and tools would leave little of the smallest size, so twice that comes first.
  const comfortable = largestWithin(comfortableMemory(total), MAX_SUGGESTED_TOKENS)
  return { maxTokens, suggestedTokens: Math.min(maxTokens, Math.max(comfortable, 2 * smallest)) }
}

function growingContext(model: LlamaModel, maxTokens: number): LoadedModel['sequenceFor'] {
  let sequence: LlamaContextSequence | undefined
  return async (tokens) => {
    const steps = Math.max(1, Math.ceil(tokens / CONTEXT_STEP_TOKENS))
    const contextSize = Math.min(maxTokens, steps * CONTEXT_STEP_TOKENS)
    if (sequence && sequence.contextSize >= contextSize) return sequence
    await sequence?.context.dispose()
    sequence = undefined
    const context = await model.createContext({ contextSize }).catch((error: unknown) => {
      throw error instanceof InsufficientMemoryError ? outOfMemory() : error
    })
    return (sequence = context.getSequence())
  }
}

const outOfMemory = (): EngineError =>
  new EngineError(
    'transient',
    'Too little memory is free for the model. Close other programs, or pick a smaller model',
  )
