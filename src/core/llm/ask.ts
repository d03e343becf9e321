import type { ModelReply, Usage } from '../schema'
import { createAnswer, type Answer } from './answer'
import type { Target } from './choose'
import { exchange, type Transport } from './exchange'
import { explain, Failure, providerError, type FailureFacts } from './failure'
import { ModelError, type Bill, type Delta, type ModelRequest } from './port'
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
import { addUsage, billedCost, NO_USAGE, tokensOf, usageOf } from './usage'

/** Enough for the quirks of one model, and for a request a tenth as long as the first. */
const MAX_TRIES = 12
/** How often a model may write an unreadable tool call before the run's own retries take over. */
const MAX_BAD_GENERATIONS = 3
/** An unfinished event that is longer than this was part of an answer. */
const LONGEST_ERROR_CHARS = 1_000

/**
 * Asks one model, changing the request for as long as its refusals say how. Returns the quirks that
 * worked along with the reply.
 */
export async function askModel(
  transport: Transport,
  request: ModelRequest,
  target: Target,
  known: Quirks,
  onDelta: (delta: Delta) => void,
  onBill?: (bill: Bill) => void,
): Promise<{ reply: ModelReply; quirks: Quirks }> {
  const first = prepare(request, target, known)
  let prepared = first
  let usage: Usage | undefined
  let badGenerations = 0
  /** The refusal that made Zod try another protocol. */
  let protocolRefusal: unknown

  /** The quirks with the first remedy that changes the request. */
  function remedied(remedies: Quirks[]): Quirks | undefined {
    const bodyWith = (quirks: Quirks): string =>
      JSON.stringify(prepare(request, target, quirks).body)
    const { quirks } = prepared.prompt
    const sent = remedies.length > 0 && bodyWith(quirks)
    return remedies
      .map((remedy) => ({ ...quirks, ...remedy }))
      .find((next) => bodyWith(next) !== sent)
  }

  for (let tries = 1; ;) {
    if (prepared.inputTokens > target.contextTokens) throw tooLong(prepared)
    transport.signal.throwIfAborted()
    const answer = createAnswer((delta) => transport.signal.aborted || onDelta(delta))
    const error = await exchange(transport, target.provider, prepared, answer).catch(
      (thrown: unknown) => thrown,
    )
    const facts = error instanceof Failure ? error.facts : undefined
    const isBad = facts !== undefined && isBadGeneration(facts)
    // A provider bills the input of a request that it was still reading when Zod hung up.
    if (!error || isBad || hasBegun(answer) || transport.signal.aborted) {
      const bill = billOf(answer, prepared)
      usage = addUsage(usage ?? NO_USAGE, bill.usage)
      onBill?.(bill)
    }
    transport.signal.throwIfAborted()

    const remedies = error
      ? facts
        ? remediesFor(facts, prepared)
        : []
      : remediesAfter(answer, prepared)
    const asksAgain = isBad && ++badGenerations < MAX_BAD_GENERATIONS
    const quirks = remedied(remedies) ?? (asksAgain ? prepared.prompt.quirks : undefined)
    const rest = lessUsed(request, usage ? tokensOf(usage) : 0)
    if (quirks && tries < MAX_TRIES && rest.maxOutputTokens !== 0) {
      // Providers refuse tools one at a time, and there may be many.
      if (quirks.refusedTools === prepared.prompt.quirks.refusedTools) tries++
      if (quirks.protocol !== prepared.prompt.quirks.protocol) protocolRefusal = error
      prepared = prepare(rest, target, quirks)
      if (answer.text || answer.reasoning) onDelta({ type: 'restart' })
    } else if (error) {
      const lacksProtocol = facts?.status === 404 || facts?.status === 405
      const cause = (lacksProtocol && protocolRefusal) || error
      const { kind, message, details } = explainCall(cause, prepared, transport.clock.now())
      throw new ModelError(kind, message, { ...details, partialText: answer.text, usage })
    } else {
      const notes = workarounds(first, prepared)
      const reply = replyOf(answer, prepared, request, usage ?? NO_USAGE, notes)
      if (reply.text !== answer.text) restream(reply, onDelta)
      return { reply, quirks: { ...prepared.prompt.quirks, thisCall: undefined } }
    }
  }
}

/** A budget was reserved for one try, so what an earlier try used comes off the answer's allowance. */
function lessUsed(request: ModelRequest, usedTokens: number): ModelRequest {
  const { maxOutputTokens: limit } = request
  return limit ? { ...request, maxOutputTokens: Math.max(0, limit - usedTokens) } : request
}

/** A call that fails after this point is billed. */
const hasBegun = ({ streamed, calls, usage, unreadChars = 0 }: Answer): boolean =>
  Boolean(streamed || calls.length > 0 || usage?.inputTokens || unreadChars > LONGEST_ERROR_CHARS)

function billOf(answer: Answer, { inputTokens, prompt: { target } }: Prepared): Bill {
  const usage = usageOf(answer, inputTokens, target.prices)
  const reportedCostUsd = billedCost(answer)
  if (reportedCostUsd === undefined && target.sources.prices === 'learned') usage.estimated = true
  return { usage, estimatedInput: inputTokens, reportedCostUsd, listedPrices: target.listedPrices }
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
  const lostEcho = quirks.thisCall?.staleEcho ?? (quirks.noEcho && !before.quirks.noEcho)
  const hadEcho = before.messages.some((message) => message.role === 'assistant' && message.echo)
  return [
    last.protocol !== first.protocol &&
      `${target.model} could not take this through ${PROTOCOLS[first.protocol].name}, so Zod used ${PROTOCOLS[last.protocol].name}.`,
    lostEcho &&
      hadEcho &&
      `${target.model} refused its own earlier reasoning, so it went on without it.`,
    limit &&
      limit < COMMON_OUTPUT_LIMIT &&
      (quirks.thisCall?.maxOutputTokens ?? last.longestAnswer) <
        Math.min(before.maxOutputTokens ?? Infinity, first.longestAnswer) &&
      `${target.provider.name} refused a longer answer, so Zod limited it to ${limit.toLocaleString('en')} tokens.`,
  ].filter((note) => typeof note === 'string')
}

/** Takes back what was streamed, when part of it turned out to be a tool call. */
function restream({ reasoning, text }: ModelReply, onDelta: (delta: Delta) => void): void {
  onDelta({ type: 'restart' })
  if (reasoning) onDelta({ type: 'reasoning', text: reasoning })
  if (text) onDelta({ type: 'text', text })
}

function explainCall(error: unknown, prepared: Prepared, now: number): ModelError {
  const { target } = prepared.prompt
  const facts = error instanceof Failure ? error.facts : undefined
  if (facts && isOverflow(facts)) return tooLong(prepared, facts)
  if (!facts || !isBadGeneration(facts)) return explain(error, target, now)
  const message = `${target.model} keeps writing tool calls that cannot be read. Try again, or pick another model.`
  return new ModelError('busy', message)
}

function tooLong({ prompt, inputTokens }: Prepared, facts?: FailureFacts): ModelError {
  const { model, provider } = prompt.target
  if (facts?.status === 413 && !/token|context/i.test(facts.message))
    return providerError(
      'fatal',
      `${provider.name} refused the request as too large. Send smaller or fewer files.`,
    )
  const size = `The request, about ${inputTokens} tokens,`
  const advice = 'Shorten the prompt, offer fewer tools, or'
  return providerError(
    'fatal',
    /tokens per min/i.test(facts?.message ?? '')
      ? `${size} does not fit the tokens that your account may send to ${model} in a minute. ${advice} raise that limit.`
      : `${size} does not fit the context of ${model}. ${advice} give the model a larger context size.`,
  )
}
