import type {
  Attachment,
  Effort,
  ModelRef,
  ModelReply,
  Prices,
  RunError,
  ToolSchema,
  Usage,
} from '../schema'

/** A conversation before it is fitted to a model and encoded for its protocol. */
export type Turn =
  | { role: 'system'; text: string }
  | { role: 'user'; text: string; attachments?: Attachment[] }
  | { role: 'assistant'; text: string; reply?: ModelReply }
  | { role: 'tool'; callId: string; text: string }

export interface ModelRequest {
  /** Null follows the default. */
  model: ModelRef | null
  turns: Turn[]
  tools: ToolSchema[]
  forbidTools: boolean
  maxOutputTokens?: number
  /** Absent follows the model's own setting. */
  effort?: Effort
}

/** `restart` withdraws what was streamed so far, because the call begins again. */
export type Delta = { type: 'text' | 'reasoning'; text: string } | { type: 'restart' }

export interface Quote {
  inputTokens: number
  /** The longest answer that the model has room for. */
  maxOutputTokens?: number
  /** The input is priced as though none of it were in the provider's cache. */
  prices?: Prices
}

export interface Models {
  /** What a request would take, without sending it. */
  quote(request: ModelRequest): Promise<Quote>
  /** Rejects with a `ModelError`, or with the signal's reason. */
  call(
    request: ModelRequest,
    signal: AbortSignal,
    onDelta: (delta: Delta) => void,
  ): Promise<ModelReply>
}

/** All but `fatal` are transient: `refused` is a connection, `busy` a 429, a 5xx or a broken stream. */
export type FaultKind = 'offline' | 'refused' | 'busy' | 'fatal'

export class ModelError extends Error {
  override name = 'ModelError'

  constructor(
    readonly kind: FaultKind,
    message: string,
    readonly details: {
      retryAfterMs?: number
      partialText?: string
      fix?: RunError['fix']
      /** What the call used although it failed, as when the model thought and gave no answer. */
      usage?: Usage
      /** It reached its length limit before it had begun to answer. */
      cutShort?: boolean
    } = {},
  ) {
    super(message)
  }
}
