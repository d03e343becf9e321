import type { FailureFacts } from './failure'
import type { Prepared, Quirks } from './request'

const OVERFLOW =
  /context.(length|size|window|limit)|maximum context|(prompt|input|request) (is )?too (long|large)|too many (input )?tokens|reduce the length|input token count|maximum prompt length/i
const NO_TOOLS =
  /(not support|unsupported|support for|no endpoints).{0,40}(tool|function.call)|(tool|function.call).{0,40}(not (supported|enabled|available)|unsupported|requires --)/i
const NO_IMAGES =
  /(support|unknown variant|invalid content type).{0,40}(image|vision|multi.?modal)|image.{0,40}(not|only) support|not a multi.?modal|content must be a string/i
const ECHO = /reasoning_content|reasoning_details|extra_content/
const TOO_HIGH = /too (large|big|high)|at most|less than|maximum|exceed|range/i
/** How much of a request that was too long the next one may be. */
const SHRINK_TO = 0.6

/** Ollama and llama.cpp refuse some requests with a 500, and OpenRouter with a 404. */
const mayBeRefusal = ({ cause, status = 400 }: FailureFacts): boolean =>
  cause === 'answer' && [400, 404, 413, 422, 500].includes(status)

export const isOverflow = (facts: FailureFacts): boolean =>
  mayBeRefusal(facts) && (facts.status === 413 || OVERFLOW.test(`${facts.codes} ${facts.message}`))

/** The change that gets round a refusal, if the request holds what the refusal names. */
export function quirkBehind(
  facts: FailureFacts,
  { body, inputTokens }: Prepared,
  known: Quirks,
): Quirks | undefined {
  if (!mayBeRefusal(facts)) return undefined
  const words = `${facts.codes} ${facts.message}`
  const limit = body.max_tokens ?? body.max_completion_tokens

  if (body.stream_options && /stream_options|include_usage/.test(words)) {
    return { noStreamOptions: true }
  }
  if (limit && /max_(completion_)?tokens/.test(words)) {
    const renames = !known.otherLimitName && !TOO_HIGH.test(words)
    return renames ? { otherLimitName: true } : { refusedLimit: limit }
  }
  if (!known.noEcho && ECHO.test(words)) return { noEcho: true }
  if (body.tool_choice && /tool.choice/i.test(words)) return { noToolChoice: true }
  if (body.tools && NO_TOOLS.test(words)) return { noTools: true }
  if (body.messages.some(({ content }) => Array.isArray(content)) && NO_IMAGES.test(words)) {
    return { noImages: true }
  }
  return isOverflow(facts) ? { maxInputTokens: Math.floor(inputTokens * SHRINK_TO) } : undefined
}
