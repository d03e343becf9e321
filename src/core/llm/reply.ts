// Makes a reply of a finished answer, and says what is wrong with it.
import { ModelError, type ModelRequest } from './port'
import type { ModelReply, Usage } from '../schema'
import { MAX_ANSWER_CHARS } from '../util/limits'
import type { Answer } from './answer'
import { DEMO_PROVIDER, refOf } from './choose'
import { encodingOf, type Caveat, type Prepared } from './request'
import { leastTokens } from './tokens'
import { callsInText, finishCalls } from './tool-calls'
import { usageOf } from './usage'

/** No model holds less, so a lower count is a placeholder and not a sign of a cut. */
const SMALLEST_CONTEXT_TOKENS = 200

export function replyOf(
  answer: Answer,
  prepared: Prepared,
  request: ModelRequest,
  usage: Usage,
  workarounds: string[],
): ModelReply {
  const { target, tools } = prepared.prompt
  const offered = request.forbidTools ? [] : tools.map(({ name }) => name)
  const isDemo = target.provider === DEMO_PROVIDER
  const cutShort = answer.stop === 'length' && answer.cutAt !== 'size'
  // Some models write the call before they have closed their reasoning, and then say nothing.
  const hasText = answer.text.trim() !== ''
  const written =
    answer.calls.length > 0 || isDemo || answer.cutAt
      ? undefined
      : callsInText(hasText ? answer.text : answer.reasoning, offered, request)
  const recovered = written?.calls.length ? written : undefined
  const text = recovered && hasText ? recovered.before : answer.text
  // A model that had to be stopped may have been repeating a call, so none of them is run.
  const calls = request.forbidTools || answer.cutAt ? [] : (recovered?.calls ?? answer.calls)
  // A call that was cut off before its arguments must not run as one that has none.
  const last = calls.at(-1)
  if (cutShort && last && /^(\{\})?$/.test(last.json)) last.json = '(cut off)'
  const toolCalls = finishCalls(calls)

  const isEmpty = !text.trim() && toolCalls.length === 0
  const shortfall = shortfallOf(answer, isEmpty, target.model)
  // After a tool has done the work, a model may rightly have nothing to add.
  if (isEmpty && request.turns.at(-1)?.role !== 'tool') {
    const message = `${shortfall?.note} Try again, or pick another model.`
    throw new ModelError('fatal', message, { usage, cutShort })
  }

  const caveats = [
    ...workarounds.map((note): Caveat => ({ note })),
    ...prepared.caveats,
    unreadInput(answer, prepared),
    // With tool calls the model has another round, in which it learns of a broken one.
    shortfall && toolCalls.length > 0 ? { note: shortfall.note } : shortfall,
    recovered && { note: `${target.model} wrote a tool call as text, and Zod ran it.` },
  ].filter((caveat) => !!caveat)
  const flags = [
    ...caveats.flatMap(({ flag }: Caveat) => flag ?? []),
    ...(written && !recovered ? (['call-not-run'] as const) : []),
  ]
  // What the provider signed is the text with its markup, so a recovered call goes back without.
  const echo = !recovered && toolCalls.length > 0 ? answer.echo : undefined
  return {
    text,
    reasoning: answer.reasoning,
    toolCalls,
    usage,
    model: refOf(target),
    ...(prepared.protocol !== 'chat' && { protocol: prepared.protocol }),
    demo: isDemo,
    notes: caveats.map(({ note }) => note),
    ...(flags.length > 0 && { flags: [...new Set(flags)] }),
    ...(cutShort && { cutShort }),
    ...(echo && Object.keys(echo).length > 0 && { echo }),
    encoding: encodingOf(prepared),
  }
}

function shortfallOf(answer: Answer, isEmpty: boolean, model: string): Caveat | undefined {
  const flag = 'answer-cut'
  if (answer.cutAt === 'size') {
    const limit = MAX_ANSWER_CHARS.toLocaleString('en')
    return { note: `${model} did not stop, so Zod cut it off at ${limit} characters.`, flag }
  }
  if (answer.stop === 'length')
    return { note: 'The answer was cut short at its length limit.', flag }
  if (answer.stop === 'filter') return { note: "The provider's filter stopped the answer.", flag }
  if (answer.refused) return { note: `${model} refused to answer.`, flag }
  return isEmpty ? { note: `${model} gave an empty answer.` } : undefined
}

/** Some servers cut a prompt to their context and report nothing but the lower count. */
export function unreadInput(
  answer: Answer,
  { prompt, protocol, inputTokens }: Prepared,
): Caveat | undefined {
  const read = usageOf(answer, inputTokens).inputTokens
  if (read < SMALLEST_CONTEXT_TOKENS || read >= inputTokens) return undefined
  const texts = [prompt.system, ...prompt.messages.map(({ text }) => text)]
  // A smaller cut still shows in Ollama's count, which is then exactly the size of its context.
  const isFull =
    protocol !== 'ollama' && prompt.target.facts.ollama && Number.isInteger(Math.log2(read))
  if (!isFull && read >= 0.9 * leastTokens(texts.join(' '))) return undefined
  const count = (tokens: number): string => tokens.toLocaleString('en')
  return {
    note: `The server read only ${count(read)} of about ${count(inputTokens)} tokens, and dropped the rest. Give the model a larger context on the server.`,
    flag: 'input-cut',
  }
}
