import { ModelError, type Delta, type ModelRequest } from '../ports/models'
import type { ModelReply, Usage } from '../records'
import { addUsage, NO_USAGE } from '../runs/spend'
import { createAnswer, type Answer } from './answer'
import type { Target } from './choose'
import { exchange, type Transport } from './exchange'
import { explain, Failure, mend, type FailureFacts } from './failure'
import { PROTOCOLS } from './protocols'
import {
  COMMON_OUTPUT_LIMIT,
  isBadGeneration,
  isOverflow,
  remediesFor,
  type Quirks,
} from './quirks'
import { replyOf, unreadInput } from './reply'
import { prepare, type Prepared } from './request'
import { usageOf } from './usage'

/** Enough for the quirks of one model, and for a request a tenth as long as the first. */
const MAX_TRIES = 12
/** How often a model may write an unreadable tool call before the run's own retries take over. */
const MAX_BAD_GENERATIONS = 3

/**
 * Asks one model, changing the request for as long as its refusals say how. Gives the quirks that
 * worked along with the reply.
 */
export async function askModel(
  transport: Transport,
  request: ModelRequest,
  target: Target,
  known: Quirks,
  onDelta: (delta: Delta) => void,
): Promise<{ reply: ModelReply; quirks: Quirks }> {
  const first = prepare(request, target, known)
  let prepared = first
  let usage: Usage | undefined
  let badGenerations = 0
  /** The refusal that made Zod try another protocol. */
  let protocolRefusal: Failure | undefined

  /** The first remedy that changes the request. */
  function withRemedy(remedies: Quirks[]): Prepared | undefined {
    const sent = JSON.stringify(prepared.body)
    for (const remedy of remedies) {
      const next = prepare(request, target, { ...prepared.prompt.quirks, ...remedy })
      if (JSON.stringify(next.body) !== sent) return next
    }
    return undefined
  }

  function afterFailure(facts: FailureFacts): Prepared | undefined {
    const next = withRemedy(remediesFor(facts, prepared))
    if (next && next.protocol !== prepared.protocol) protocolRefusal = new Failure(facts)
    return (
      next ??
      (isBadGeneration(facts) && ++badGenerations < MAX_BAD_GENERATIONS ? prepared : undefined)
    )
  }

  function failureOf(error: unknown, partialText: string): ModelError {
    const facts = error instanceof Failure ? error.facts : undefined
    const lacksProtocol = protocolRefusal && (facts?.status === 404 || facts?.status === 405)
    const { kind, message, details } =
      facts && isOverflow(facts)
        ? tooLong(target, prepared, facts)
        : facts && isBadGeneration(facts)
          ? new ModelError(
              'busy',
              `${target.model} keeps writing tool calls that cannot be read. Try again, or pick another model.`,
            )
          : explain(lacksProtocol ? protocolRefusal : error, target, transport.clock.now())
    return new ModelError(kind, message, { ...details, partialText, usage })
  }

  for (let tries = 1; ; tries++) {
    if (prepared.inputTokens > target.contextTokens) throw tooLong(target, prepared)
    const answer = createAnswer((delta) => transport.signal.aborted || onDelta(delta))
    const failed = await exchange(transport, target.provider, prepared, answer).then(
      () => undefined,
      (error: unknown) => ({ error }),
    )
    transport.signal.throwIfAborted()
    const facts = failed?.error instanceof Failure ? failed.error.facts : undefined
    const hasStreamed = Boolean(answer.text || answer.reasoning)
    const isBilled = !failed || hasStreamed || answer.calls.length > 0 || answer.usage?.inputTokens
    if (isBilled || (facts && isBadGeneration(facts)))
      usage = addUsage(usage ?? NO_USAGE, usageOf(answer, prepared.inputTokens, target.prices))

    const mayRetry = tries < MAX_TRIES
    const next =
      mayRetry &&
      (failed ? facts && afterFailure(facts) : withRemedy(remediesAfter(answer, prepared)))
    if (!next) {
      if (failed) throw failureOf(failed.error, answer.text)
      const reply = replyOf(
        answer,
        prepared,
        request,
        usage ?? NO_USAGE,
        workarounds(first, prepared),
      )
      if (reply.text !== answer.text) restream(reply, onDelta)
      return { reply, quirks: { ...prepared.prompt.quirks, staleEcho: undefined } }
    }
    prepared = next
    if (hasStreamed) onDelta({ type: 'restart' })
  }
}

/** An answer can show a quirk too, without any error. */
function remediesAfter(answer: Answer, prepared: Prepared): Quirks[] {
  const { calls, stop, usage } = answer
  const { prompt } = prepared
  if (prompt.target.facts.ollama && unreadInput(answer, prepared)) return [{ protocol: 'ollama' }]
  if (prompt.forbidTools && calls.length > 0) return [{ noToolChoice: true }]
  const used = (usage?.inputTokens ?? 0) + (usage?.outputTokens ?? 0)
  const filledWindow = stop === 'length' && used > 0.98 * prompt.windowTokens
  return filledWindow ? [{ minWindowTokens: 2 * prompt.windowTokens }] : []
}

/** Notes on the changes that cost the job nothing, given once, by the call that found them needed. */
function workarounds(first: Prepared, last: Prepared): string[] {
  const { target, quirks, maxOutputTokens: limit } = last.prompt
  const before = first.prompt
  const lostEcho = quirks.staleEcho ?? (quirks.noEcho && !before.quirks.noEcho)
  const hadEcho = before.messages.some((message) => message.role === 'assistant' && message.echo)
  return [
    last.protocol !== first.protocol &&
      `${target.model} could not take this through ${PROTOCOLS[first.protocol].name}, so Zod used ${PROTOCOLS[last.protocol].name}.`,
    lostEcho &&
      hadEcho &&
      `${target.model} refused its own earlier reasoning, so it went on without it.`,
    limit &&
      limit < Math.min(before.maxOutputTokens ?? Infinity, COMMON_OUTPUT_LIMIT) &&
      `${target.provider.name} refused a longer answer, so Zod limited it to ${limit.toLocaleString('en')} tokens.`,
  ].filter((note) => typeof note === 'string')
}

/** Takes back what was streamed, when part of it turned out to be a tool call. */
function restream({ reasoning, text }: ModelReply, onDelta: (delta: Delta) => void): void {
  onDelta({ type: 'restart' })
  if (reasoning) onDelta({ type: 'reasoning', text: reasoning })
  if (text) onDelta({ type: 'text', text })
}

function tooLong({ model }: Target, { inputTokens }: Prepared, facts?: FailureFacts): ModelError {
  const size = `The request, about ${inputTokens} tokens,`
  const advice = 'Shorten the prompt, offer fewer tools, or'
  return mend(
    'fatal',
    /tokens per min/i.test(facts?.message ?? '')
      ? `${size} does not fit the tokens that your account may send to ${model} in a minute. ${advice} raise that limit.`
      : `${size} does not fit the context of ${model}. ${advice} give the model a larger context size.`,
  )
}
