// Reads a provider's refusal, and proposes changes to the request that would get round it.
import type { Effort, ProtocolId } from '../schema'
import { WANTS_RESPONSES, type FailureFacts } from './failure'
import { OLLAMA_DEFAULT_CONTEXT } from './presets'
import type { Prepared } from './request'

/** What a model has shown that it needs, or does not take. */
export interface Quirks {
  /** It cannot be used through the protocol that its address suggests. */
  protocol?: ProtocolId
  noStreamOptions?: true
  noCacheMarks?: true
  noSummary?: true
  noImages?: true
  noTools?: true
  refusedTools?: string[]
  /** It refuses `tool_choice`, or calls tools in spite of it. */
  noToolChoice?: true
  /** It does not take its reasoning back. */
  noEcho?: true
  /** It wants `reasoning_content` on every message of the assistant, even if empty. */
  needsReasoning?: true
  /** It wants a signature on every round of tool calls. */
  needsSignatures?: true
  noEffortLevels?: true
  refusedEfforts?: Effort[]
  /** It wants the other of `max_tokens` and `max_completion_tokens`. */
  otherLimitName?: true
  /** The longest answer that it has said it can give. */
  maxOutputTokens?: number
  /** A limit on the answer this high was refused, and the model did not say what its own is. */
  refusedLimit?: number
  /** What one request and its answer may add up to. */
  contextTokens?: number
  /** The estimate that fitted, after a longer request did not. */
  maxInputTokens?: number
  /** For Ollama: a smaller context was too small. */
  minWindowTokens?: number
  /** What is true of one conversation, and so is not remembered for the model. */
  thisCall?: {
    /** Its signatures no longer hold, as its start has changed. */
    staleEcho?: true
    /** One of its pictures was refused, though the model can see others. */
    refusedImages?: true
    /** A longer answer would not fit beside its input. */
    maxOutputTokens?: number
  }
}

const OVERFLOW =
  /context.(length|size|window|limit)|maximum context|(prompt|input|request) (is )?too (long|large)|too many (input )?tokens|reduce the length|input token count|maximum prompt length/i
/** Waiting cannot help a request that is larger than all the tokens allowed in a minute. */
const OVER_RATE_LIMIT = /request too large/i
const STATED_CONTEXT =
  /(?:\bLimit:?|maximum context length is|available context size \(|tokens >|\+ \d+ >) ?(\d+)/
/** llama-server's words when the requests that it serves together have filled its cache. */
const SERVER_FULL = /context size has been exceeded/i
const OUT_OF_MEMORY = /requires more system memory|out of memory|unable to allocate/i
const LIMIT_NAME = /max_(completion_|output_)?tokens|maxOutputTokens/
const TOO_HIGH = /too (large|big|high)|at most|less than|maximum|exceed|range|afford/i
const STATED_LIMIT = /(?:at most|or equal to|can only afford|\d >|\[1,|maximum value of) *`?(\d+)/i
const NO_TOOLS =
  /(not support|unsupported|support for|no endpoints).{0,40}(tool|function.call)|(tool|function.call).{0,40}(not (supported|enabled|available)|unsupported|requires --)/i
const NO_IMAGES =
  /(support|unknown variant|invalid content type|missing data).{0,40}(image|vision|multi.?modal)|image.{0,40}(not|only) support|not a multi.?modal|content must be a string/i
/** OpenAI's words for one bad file, which must not pass for a model that sees none. */
const ONE_IMAGE = /unsupported image|image_parse_error|invalid_image/i
const BAD_IMAGE = /image|picture/i
const NEEDS_REASONING =
  /missing.{0,20}reasoning_content|reasoning_content.{0,60}(passed back|missing|required)/i
const STALE_ECHO =
  /(invalid|corrupt).{0,30}signature|signature.{0,30}(invalid|not valid)|thinking.{0,60}cannot be modified|encrypted.content.{0,80}(verif|decrypt)|invalid_encrypted_content|item .{0,80}(not found|without its required)/i
const ECHO =
  /reasoning_content|reasoning_details|extra_content|encrypted.content|(property|field|assistant\W+)\W*reasoning\b/i
/** Not after a hyphen, where it is part of a model's name. */
const EFFORT = /(?<!-)(effort|think|reasoning|output_config)/i
const BAD_GENERATION =
  /tool_use_failed|output_parse_failed|malformed.function.call|(error parsing|failed to parse) tool call|failed to parse input at/i

/** How much of a request that was too long the next one may be. */
const SHRINK_TO = 0.6
/** Zod's count is an estimate, so it stays a little under a size that a provider states. */
const MARGIN = 0.95
/** Nearly every model can give an answer of this length. */
export const COMMON_OUTPUT_LIMIT = 8_192
const LOWERED_LIMIT = { first: 4_096, least: 1_024 }

export const PICTURE_REFUSED =
  'The provider refused a picture, so the pictures were left out. Attach a smaller one, or a PNG or JPEG.'

const wordsOf = ({ codes = '', message }: FailureFacts): string => `${codes} ${message}`

/** Ollama and llama.cpp refuse some requests with a 500, and OpenRouter with a 404 or a 402. */
function isRefusal(facts: FailureFacts): boolean {
  const { cause, status = 400 } = facts
  if (cause !== 'answer') return false
  if (status === 429) return OVER_RATE_LIMIT.test(facts.message)
  if (status === 402) return LIMIT_NAME.test(facts.message)
  if (status !== 500) return [400, 404, 413, 422].includes(status)
  const known = [OVERFLOW, NO_TOOLS, NO_IMAGES, OUT_OF_MEMORY, BAD_GENERATION]
  return known.some((pattern) => pattern.test(wordsOf(facts))) && !SERVER_FULL.test(facts.message)
}

export const isOverflow = (facts: FailureFacts): boolean =>
  isRefusal(facts) && (facts.status === 413 || OVERFLOW.test(wordsOf(facts)))

/** The model wrote a call that its server could not read. The request itself is fine. */
export const isBadGeneration = (facts: FailureFacts): boolean => BAD_GENERATION.test(wordsOf(facts))

/** The gentlest first. The caller takes the first one that really changes the request. */
export function remediesFor(facts: FailureFacts, refused: Prepared): Quirks[] {
  if (!isRefusal(facts)) return []
  const words = wordsOf(facts)
  const { quirks, effort, tools, maxOutputTokens = 0 } = refused.prompt
  const when = (pattern: RegExp, remedy: Quirks): Quirks[] => (pattern.test(words) ? [remedy] : [])

  // Each of these has one cause, and its words would also match a remedy that does harm.
  if (isBadGeneration(facts)) return when(/tool.choice/i, { noToolChoice: true })
  if (WANTS_RESPONSES.test(words)) return [{ protocol: 'responses' }]
  if (/not supported with the responses api/i.test(words)) return [{ protocol: 'chat' }]
  if (NEEDS_REASONING.test(words)) return [{ needsReasoning: true, noEcho: undefined }]
  if (/missing a thought.signature/i.test(words)) return [{ needsSignatures: true }]
  if (STALE_ECHO.test(words)) return [{ thisCall: { ...quirks.thisCall, staleEcho: true } }]
  const stated = LIMIT_NAME.test(words) ? Number(STATED_LIMIT.exec(words)?.[1]) : NaN
  if (stated >= LOWERED_LIMIT.least && stated < (maxOutputTokens || Infinity))
    return [{ maxOutputTokens: stated }]
  if (isOverflow(facts)) return overflowRemedies(facts, refused)
  const tool = refusedTool(
    words,
    tools.map(({ name }) => name),
  )
  if (tool) return [{ refusedTools: [...(quirks.refusedTools ?? []), tool] }]

  const refusedEfforts = [...(quirks.refusedEfforts ?? []), ...(effort ? [effort] : [])]
  return [
    ...when(/stream_options|include_usage/, { noStreamOptions: true }),
    ...when(/cache_control/, { noCacheMarks: true }),
    ...(LIMIT_NAME.test(words) ? limitRemedies(words, refused) : []),
    ...when(ECHO, { noEcho: true }),
    ...when(/reasoning.summar/i, { noSummary: true }),
    ...when(EFFORT, { noEffortLevels: true }),
    ...when(EFFORT, { refusedEfforts }),
    ...when(/reasoning/i, { noSummary: true }),
    ...when(/tool.choice/i, { noToolChoice: true }),
    ...when(NO_TOOLS, { noTools: true }),
    ...(ONE_IMAGE.test(words) ? [] : when(NO_IMAGES, { noImages: true })),
    ...when(BAD_IMAGE, { thisCall: { ...quirks.thisCall, refusedImages: true } }),
    ...when(OUT_OF_MEMORY, smallerWindow(refused)),
    // A refusal in words that Zod does not know may still be of a high limit.
    ...(maxOutputTokens > COMMON_OUTPUT_LIMIT
      ? when(/token/i, { maxOutputTokens: COMMON_OUTPUT_LIMIT })
      : []),
  ]
}

/** Providers name the tool whose schema they refuse, or give its place in the list. */
function refusedTool(words: string, names: string[]): string | undefined {
  const named = /schema for (?:function|tool) ['"`]([\w-]+)/i.exec(words)?.[1]
  const place = /(?:function_?declarations\[|\btools[.[])(\d+)(?!.*function_?declarations)/is.exec(
    words,
  )
  return names.find((name) => name === named) ?? (place ? names[Number(place[1])] : undefined)
}

function limitRemedies(words: string, { prompt }: Prepared): Quirks[] {
  const limit = prompt.maxOutputTokens
  if (!limit) return []
  const withoutLimit = { refusedLimit: limit }
  const halved = { maxOutputTokens: Math.floor(limit / 2) }
  // A request with no limit lets the model use its own, unless the protocol requires one.
  const lower = prompt.target.protocol === 'anthropic' ? halved : withoutLimit
  return TOO_HIGH.test(words) ? [lower] : [{ otherLimitName: true }, lower]
}

/** The answer's limit is lowered before any of the input is cut. */
function overflowRemedies(facts: FailureFacts, { prompt, inputTokens }: Prepared): Quirks[] {
  const { maxOutputTokens: limit, windowTokens, quirks } = prompt
  const words = wordsOf(facts)
  const stated = Math.floor(Number(STATED_CONTEXT.exec(words)?.[1]) * MARGIN)
  const countsAnswer =
    limit && (facts.status === 413 || /tokens per min|max_|completion/i.test(words))
  const lowered = Math.min(Math.floor((limit ?? 0) / 2), LOWERED_LIMIT.first)
  return [
    { minWindowTokens: 2 * windowTokens },
    ...(stated < (quirks.contextTokens ?? Infinity) ? [{ contextTokens: stated }] : []),
    ...(countsAnswer && lowered >= LOWERED_LIMIT.least
      ? [{ thisCall: { ...quirks.thisCall, maxOutputTokens: lowered } }]
      : []),
    { maxInputTokens: Math.floor(inputTokens * SHRINK_TO) },
  ]
}

function smallerWindow({ prompt }: Prepared): Quirks {
  return { contextTokens: Math.max(OLLAMA_DEFAULT_CONTEXT, prompt.windowTokens / 2) }
}
