import type { ModelRequest } from '../ports/models'
import { refOf, type Target } from './choose'
import { fit } from './fit'
import { toMessages } from './messages'
import { OPENAI } from './presets'
import { estimateTokens } from './tokens'
import type { WireRequest } from './wire'

/** What a model has shown that it does not take. */
export interface Quirks {
  noStreamOptions?: true
  noEcho?: true
  noTools?: true
  /** It refuses `tool_choice`, or calls tools in spite of it. */
  noToolChoice?: true
  noImages?: true
  /** It wants the other of `max_tokens` and `max_completion_tokens`. */
  otherLimitName?: true
  /** A limit on the answer this high was refused, so the model's own is lower. */
  refusedLimit?: number
  /** The estimate that fitted, after a longer request did not. */
  maxInputTokens?: number
}

export interface Prepared {
  body: WireRequest
  inputTokens: number
  notes: string[]
}

const MAX_ANSWER_ROOM_TOKENS = 8_192

/** The same request always gives the same bytes, so that a provider can cache their start. */
export function prepare(request: ModelRequest, target: Target, quirks: Quirks): Prepared {
  const { contextTokens, model } = target
  const withheld = quirks.noTools || (request.forbidTools && quirks.noToolChoice)
  const tools = (withheld ? [] : request.tools).map(({ name, description, parameters }) => ({
    type: 'function' as const,
    function: { name, description, parameters },
  }))
  const hasTools = tools.length > 0
  const toolTokens = hasTools ? estimateTokens(JSON.stringify(request.tools)) : 0
  const answerRoom = Math.min(Math.floor(contextTokens / 8), MAX_ANSWER_ROOM_TOKENS)
  const room = Math.min(contextTokens - answerRoom, quirks.maxInputTokens ?? Infinity)
  const { turns, tokens, notes } = fit(request.turns, room - toolTokens)
  const inputTokens = tokens + toolTokens

  if (quirks.noTools && request.tools.length > 0) {
    notes.push(`${model} does not support tools, so it answered without them.`)
  }
  const hasImages = turns.some(
    (turn) => turn.role === 'user' && turn.attachments?.some(({ kind }) => kind === 'image'),
  )
  if (quirks.noImages && hasImages) notes.push(`${model} cannot see images, so they were left out.`)

  const echoTo = quirks.noEcho ? null : refOf(target)
  const body: WireRequest = {
    model,
    stream: true,
    ...(!quirks.noStreamOptions && { stream_options: { include_usage: true } }),
    ...(hasTools && { tools }),
    messages: toMessages(turns, { echoTo, tools: hasTools, images: !quirks.noImages }),
    ...(hasTools && request.forbidTools && { tool_choice: 'none' }),
    ...answerLimit(request.maxOutputTokens, contextTokens - inputTokens, target, quirks),
  }
  return { body, inputTokens, notes }
}

function answerLimit(
  wanted: number | undefined,
  contextLeft: number,
  { provider }: Target,
  quirks: Quirks,
): Partial<WireRequest> {
  if (wanted === undefined) return {}
  const limit = Math.max(1, Math.floor(Math.min(wanted, contextLeft)))
  if (limit >= (quirks.refusedLimit ?? Infinity)) return {}
  const newerName = (provider.preset === OPENAI.id) !== Boolean(quirks.otherLimitName)
  return newerName ? { max_completion_tokens: limit } : { max_tokens: limit }
}
