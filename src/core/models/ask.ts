import { ModelError, type Delta, type ModelRequest } from '../ports/models'
import type { ModelReply, Usage } from '../records'
import { addUsage, NO_USAGE } from '../runs/spend'
import type { Answer } from './answer'
import { DEMO_PROVIDER, refOf, type Target } from './choose'
import { exchange, type Line } from './exchange'
import { explain, Failure, mend } from './failure'
import { isOverflow, quirkBehind } from './quirks'
import { prepare, type Prepared, type Quirks } from './request'
import { usageOf, type Written } from './usage'

/** Enough for each quirk of one model, and for a request a tenth as long as the first. */
const MAX_TRIES = 7

/**
 * Asks one model, changing the request for as long as its refusals say how. Gives the quirks that
 * worked along with the reply.
 */
export async function askModel(
  line: Line,
  request: ModelRequest,
  target: Target,
  known: Quirks,
  onDelta: (delta: Delta) => void,
): Promise<{ reply: ModelReply; quirks: Quirks }> {
  let quirks = known
  let overflowed = Infinity
  let usage: Usage | undefined

  for (let tries = 1; ; tries++) {
    const prepared = prepare(request, target, quirks)
    if (prepared.inputTokens > target.contextTokens || prepared.inputTokens >= overflowed) {
      throw tooLong(target, prepared)
    }
    const streamed = { text: '', reasoning: '', toolCalls: [] }
    const paidFor = (written: Written): Usage =>
      addUsage(usage ?? NO_USAGE, usageOf(written, prepared.inputTokens, target.prices))
    let change: Quirks | undefined
    try {
      const answer = await exchange(line, target.provider, prepared.body, (type, text) => {
        streamed[type] += text
        onDelta({ type, text })
      })
      usage = paidFor(answer)
      // Ollama, for one, ignores `tool_choice`.
      const disobeyed = prepared.body.tool_choice && answer.toolCalls.length > 0
      if (!disobeyed) return { reply: replyOf(answer, prepared, usage, request, target), quirks }
      change = { noToolChoice: true }
    } catch (error) {
      line.signal.throwIfAborted()
      if (error instanceof ModelError) throw error
      if (streamed.text || streamed.reasoning) usage = paidFor(streamed)
      const facts = error instanceof Failure ? error.facts : undefined
      change = facts && tries < MAX_TRIES ? quirkBehind(facts, prepared, quirks) : undefined
      if (!change) {
        if (facts && isOverflow(facts)) throw tooLong(target, prepared)
        const { kind, message, details } = explain(error, target, line.clock.now())
        throw new ModelError(kind, message, { ...details, partialText: streamed.text, usage })
      }
      if (change.maxInputTokens !== undefined) overflowed = prepared.inputTokens
    }
    quirks = { ...quirks, ...change }
    if (streamed.text || streamed.reasoning) onDelta({ type: 'restart' })
  }
}

const tooLong = ({ model }: Target, { inputTokens }: Prepared): ModelError =>
  mend(
    'fatal',
    `The request, about ${inputTokens} tokens, does not fit the context of ${model}. Shorten the prompt, offer fewer tools, or give the model a larger context size.`,
  )

function replyOf(
  answer: Answer,
  prepared: Prepared,
  usage: Usage,
  request: ModelRequest,
  target: Target,
): ModelReply {
  const { text, reasoning, echo } = answer
  const toolCalls = request.forbidTools ? [] : answer.toolCalls
  const isEmpty = !text.trim() && toolCalls.length === 0
  const shortfall = shortfallOf(answer, isEmpty, target.model)
  // After a tool has done the work, a model may rightly have nothing to add.
  if (isEmpty && request.turns.at(-1)?.role !== 'tool') {
    throw new ModelError('fatal', `${shortfall} Try again, or pick another model.`, { usage })
  }
  return {
    text,
    reasoning,
    toolCalls,
    usage,
    model: refOf(target),
    demo: target.provider === DEMO_PROVIDER,
    notes: shortfall ? [...prepared.notes, shortfall] : prepared.notes,
    ...(isCutShort(answer) && { cutShort: true }),
    ...(toolCalls.length > 0 && Object.keys(echo).length > 0 && { echo }),
  }
}

/** Mistral says `model_length` when the context ran out. */
const isCutShort = (answer: Answer): boolean => answer.finishReason?.endsWith('length') ?? false

function shortfallOf(answer: Answer, isEmpty: boolean, model: string): string | undefined {
  if (isCutShort(answer)) return 'The answer was cut short at its length limit.'
  if (answer.finishReason === 'content_filter') return "The provider's filter stopped the answer."
  if (answer.refused) return `${model} refused to answer.`
  return isEmpty ? `${model} gave an empty answer.` : undefined
}
