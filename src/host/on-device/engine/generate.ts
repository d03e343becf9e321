import {
  LlamaChat,
  resolveChatWrapper,
  type ChatHistoryItem,
  type ChatModelFunctions,
  type ChatModelResponse,
  type ChatWrapper,
  type LlamaContextSequence,
  type LlamaModel,
  type Token,
} from 'node-llama-cpp'
import { parseObject, quoteLongNumbers, stringifyExact } from '@core/util/json'
import { EngineError, type ChatRequest, type Completion, type JobEvent } from '../protocol'
import type { LoadedModel } from './loader'

type Effort = NonNullable<ChatRequest['reasoning_effort']>

const THOUGHT_TOKENS: Record<Effort, number> = { none: 0, low: 512, medium: 2_048, high: 8_192 }
/** The context grows to leave this much for the answer, where it can. */
const ANSWER_TOKENS = 4_096
/** Tokens that node-llama-cpp adds around thoughts and calls, and does not count as generated. */
const MARGIN_TOKENS = 64
/** The prompt is read in slices, between which a stop is heard and progress is reported. */
const SLICE_TOKENS = 128

const wrappers = new WeakMap<LlamaModel, Map<Effort, ChatWrapper>>()

/** Answers one request. What the last request shares with it is not read again. */
export async function generate(
  loaded: LoadedModel,
  request: ChatRequest,
  signal: AbortSignal,
  send: (event: JobEvent) => void,
): Promise<Completion> {
  const { model } = loaded
  const effort = request.reasoning_effort ?? 'medium'
  const chatWrapper = wrapperFor(model, effort)
  const chatHistory = historyOf(request)
  const functions = functionsOf(request)
  const prompt = chatWrapper
    .generateContextState({
      chatHistory,
      availableFunctions: functions,
      documentFunctionParams: true,
    })
    .contextText.tokenize(model.tokenizer)

  const used = prompt.length + MARGIN_TOKENS
  if (used >= loaded.maxTokens) {
    throw new EngineError(
      'overflow',
      `The prompt has ${prompt.length} tokens, and the maximum context length is ${loaded.maxTokens}.`,
    )
  }
  const thoughtTokens = chatWrapper.settings.segments?.thought ? THOUGHT_TOKENS[effort] : 0
  const wanted = Math.min(request.max_tokens ?? Infinity, ANSWER_TOKENS + thoughtTokens)
  const sequence = await loaded.sequenceFor(used + wanted)
  // With this limit the context never fills, so node-llama-cpp never drops the start of it.
  const maxTokens = Math.min(request.max_tokens ?? Infinity, sequence.contextSize - used)
  send({ type: 'accepted' })

  const cachedTokens = await readPrompt(sequence, prompt, signal, send)
  const before = sequence.tokenMeter.usedOutputTokens
  const chat = new LlamaChat({ contextSequence: sequence, chatWrapper })
  try {
    const { functionCalls = [], metadata } = await chat.generateResponse(chatHistory, {
      ...(functions ? { functions, documentFunctionParams: true } : {}),
      signal,
      maxTokens,
      temperature: request.temperature,
      // A penalty would bend the names and numbers that a tool call has to copy.
      repeatPenalty: false,
      budgets: { thoughtTokens: Math.min(thoughtTokens, Math.floor(maxTokens * 0.75)) },
      onResponseChunk: ({ type, text }) =>
        text && send({ type: type === 'segment' ? 'reasoning' : 'text', text }),
      ...(functions && { onFunctionCallParamsChunk: () => send({ type: 'progress' }) }),
    })
    const ended = functionCalls.length > 0 ? 'tool_calls' : 'stop'
    return {
      toolCalls: functionCalls.map((call) => ({
        name: call.functionName,
        arguments: stringifyExact(call.params),
      })),
      finishReason: metadata.stopReason === 'maxTokens' ? 'length' : ended,
      promptTokens: prompt.length,
      cachedTokens,
      completionTokens: sequence.tokenMeter.usedOutputTokens - before,
    }
  } finally {
    chat.dispose()
  }
}

/** Returns the number of tokens that were already in the context. */
async function readPrompt(
  sequence: LlamaContextSequence,
  prompt: Token[],
  signal: AbortSignal,
  send: (event: JobEvent) => void,
): Promise<number> {
  // The end is left to node-llama-cpp, which may change it to open a thought.
  const head = prompt.slice(0, -8)
  await sequence.adaptStateToTokens(head, false)
  const cachedTokens = sequence.nextTokenIndex
  for (let at = cachedTokens; at < head.length; at += SLICE_TOKENS) {
    signal.throwIfAborted()
    await sequence.evaluateWithoutGeneratingNewTokens(head.slice(at, at + SLICE_TOKENS))
    send({ type: 'progress' })
  }
  return cachedTokens
}

/** The model's chat template. Working it out takes many trial renderings, so it is kept. */
function wrapperFor(model: LlamaModel, effort: Effort): ChatWrapper {
  const known = wrappers.get(model) ?? new Map<Effort, ChatWrapper>()
  const reasoning = effort !== 'none'
  const wrapper =
    known.get(effort) ??
    resolveChatWrapper(model, {
      customWrapperSettings: {
        harmony: { reasoningEffort: reasoning ? effort : 'low' },
        qwen: reasoning ? {} : { thoughts: 'discourage' },
        gemma4: { reasoning },
        jinjaTemplate: { reasoning },
      },
    })
  wrappers.set(model, known.set(effort, wrapper))
  return wrapper
}

/** A model that sees tools will try to call them, so `tool_choice: none` hides them. */
function functionsOf({ tools = [], tool_choice }: ChatRequest): ChatModelFunctions | undefined {
  if (tools.length === 0 || tool_choice === 'none') return undefined
  const entries = tools.map(({ function: { name, description, parameters } }) => [
    name,
    { description, params: { type: 'object', ...parameters } },
  ])
  return Object.fromEntries(entries) as ChatModelFunctions
}

/** node-llama-cpp keeps a whole answer in one item, with each call's result beside the call. */
function historyOf({ messages }: ChatRequest): ChatHistoryItem[] {
  const history: ChatHistoryItem[] = []

  function openAnswer(): ChatModelResponse['response'] {
    const last = history.at(-1)
    if (last?.type === 'model') return last.response
    const response: ChatModelResponse['response'] = []
    history.push({ type: 'model', response })
    return response
  }

  for (const [place, message] of messages.entries()) {
    const { role, content, reasoning_content: thought, tool_calls: calls = [] } = message
    if (role === 'system' || role === 'user') history.push({ type: role, text: content ?? '' })
    if (role !== 'assistant') continue
    const response = openAnswer()
    if (thought)
      response.push({ type: 'segment', segmentType: 'thought', text: thought, ended: true })
    if (content) response.push(content)
    for (const [index, { id, function: call }] of calls.entries()) {
      response.push({
        type: 'functionCall',
        name: call.name,
        params: parseObject(quoteLongNumbers(call.arguments)) ?? {},
        result: messages.slice(place).find((later) => later.tool_call_id === id)?.content ?? '',
        startsNewChunk: index === 0,
      })
    }
  }
  openAnswer()
  return history
}
