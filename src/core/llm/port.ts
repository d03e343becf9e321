import type {
  Attachment,
  Effort,
  ModelRef,
  ModelReply,
  Prices,
  Provider,
  RunError,
  ToolResult,
  ToolSchema,
  Usage,
} from '../schema'

/** A conversation before it is fitted to a model and encoded for its protocol. */
export type Turn = { role: 'system'; text: string } | UserTurn | AssistantTurn | ToolTurn

interface UserTurn {
  role: 'user'
  text: string
  attachments?: Attachment[]
  /** It makes no sense without the prompt before it, so the two are kept or dropped together. */
  continues?: boolean
}

export interface AssistantTurn {
  role: 'assistant'
  text: string
  reply?: ModelReply
  /** Its calls' arguments were shortened, so they differ from those in its echo. */
  shortened?: boolean
}

export interface ToolTurn extends Pick<ToolResult, 'text' | 'images'> {
  role: 'tool'
  callId: string
  /** Zod's own words to the model, after the result. They are never cut. */
  notice?: string
  /** How the model can get the whole result, if it has to be shortened. */
  rest?: string
}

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
  /** The model that would answer. */
  provider: Provider
  model: string
  inputTokens: number
  /** The longest answer that the model has room for. */
  maxOutputTokens: number
  /** The input is priced as though none of it were in the provider's cache. */
  prices?: Prices
}

/** What one request to a provider used. A call takes several when the request has to be changed. */
export interface Bill {
  usage: Usage
  /** Zod's count of the input. */
  estimatedInput: number
  /** Absent when the provider reported none. */
  reportedCostUsd?: number
  /** The user's, the server's or the table's. */
  listedPrices?: Prices
}

export interface Models {
  /** What a request would take, without sending it. Rejects with a `ModelError`. */
  quote(request: ModelRequest): Promise<Quote>
  /**
   * Asks one model. Rejects with a `ModelError`, or with the signal's reason. `onBill` is also
   * called for a request that was aborted.
   */
  call(
    request: ModelRequest,
    signal: AbortSignal,
    onDelta: (delta: Delta) => void,
    onBill?: (bill: Bill) => void,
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
      /** Absent when the call failed before a model was chosen. */
      model?: ModelRef
    } = {},
  ) {
    super(message)
  }
}

/** For `catch`. Anything else, such as the reason of an abort, is thrown again. */
export function asModelError(error: unknown): ModelError {
  if (error instanceof ModelError) return error
  throw error
}
