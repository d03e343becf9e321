import type { JsonObject } from '@core/util/json'

/** The part of a Chat Completions request that a model on this computer reads. */
export interface ChatRequest {
  model: string
  messages: {
    role: 'system' | 'user' | 'assistant' | 'tool'
    content?: string | null
    reasoning_content?: string
    tool_calls?: { id: string; function: { name: string; arguments: string } }[]
    tool_call_id?: string
  }[]
  tools?: { function: { name: string; description?: string; parameters?: JsonObject } }[]
  tool_choice?: string
  max_tokens?: number
  reasoning_effort?: 'none' | 'low' | 'medium' | 'high'
  temperature?: number
}

export interface Completion {
  toolCalls: { name: string; arguments: string }[]
  finishReason: 'stop' | 'length' | 'tool_calls'
  promptTokens: number
  cachedTokens: number
  completionTokens: number
}

/** What the engine, which is the process that holds the model, can be asked to do. */
export interface Jobs {
  /** Fails where llama.cpp cannot run. */
  probe: { input: object; result: null }
  /** Loads a model, and returns the context size that suits it on this computer. */
  check: { input: { file: string }; result: { contextTokens: number } }
  chat: { input: { file: string; request: ChatRequest }; result: Completion }
}

export type Job = { [Type in keyof Jobs]: { type: Type } & Jobs[Type]['input'] }[keyof Jobs]

/** The engine gets one job at a time, so no message needs an id. */
export type ToEngine = Job | { type: 'stop' }

export type JobEvent =
  /** The job is waiting its turn, or has loaded or read a little more. */
  | { type: 'progress' }
  /** The model is loaded and the prompt fits. */
  | { type: 'accepted' }
  | { type: 'text' | 'reasoning'; text: string }

export type FromEngine =
  | JobEvent
  | { type: 'ready' }
  | { type: 'backend'; gpu: string | false }
  | { type: 'done'; result: unknown }
  | { type: 'failed'; kind: EngineError['kind']; message: string }

/** Passed as an argument to an engine that must leave Vulkan alone. */
export const NO_VULKAN = '--no-vulkan'

export class EngineError extends Error {
  constructor(
    /** Only a `transient` error can pass by itself. */
    readonly kind: 'overflow' | 'unusable' | 'transient',
    message: string,
  ) {
    super(message)
  }
}
