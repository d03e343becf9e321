import type { Encoding, ModelReply, ProtocolId, ReplyFlag, ToolSchema } from '../schema'
import { checksum, quoteNames } from '../util/text'
import { refOf, sameModel, targetOf, type Target } from './choose'
import { fit } from './fit'
import { paragraphs, toMessages, withPictures } from './messages'
import type { ModelRequest, Turn } from './port'
import { OLLAMA_DEFAULT_CONTEXT } from './presets'
import { PROTOCOLS } from './protocols'
import type { Prompt } from './protocols/protocol'
import { PICTURE_REFUSED, type Quirks } from './quirks'
import { estimateTokens } from './tokens'
import { withPlainRoot } from './tool-schemas'

/** Something that the user must know about a call. With a flag, the run does not count as clean. */
export interface Caveat {
  note: string
  flag?: ReplyFlag
}

export interface Prepared {
  protocol: ProtocolId
  /** As they were fitted. */
  turns: Turn[]
  prompt: Prompt
  body: object
  /** An estimate. */
  inputTokens: number
  /** What the model and its context leave for the answer. */
  longestAnswer: number
  /** Where Zod cuts the answer off, if the provider does not. */
  allowance: number
  caveats: Caveat[]
}

const MAX_ANSWER_ROOM_TOKENS = 8_192
/** What a context that is set for each request leaves for the answer. It grows if that is too little. */
const WINDOW_ANSWER_TOKENS = 2_048
const MIN_WINDOW_TOKENS = 8_192

/** The same request always gives the same bytes, so that a provider can cache their start. */
export function prepare(request: ModelRequest, target: Target, quirks: Quirks): Prepared {
  const offered = quirks.noTools
    ? []
    : request.tools.filter(({ name }) => !quirks.refusedTools?.includes(name)).map(withPlainRoot)
  const toolTokens = offered.length > 0 ? estimateTokens(JSON.stringify(offered)) : 0
  const contextTokens = Math.min(target.contextTokens, quirks.contextTokens ?? Infinity)
  const answerRoom = Math.min(Math.floor(contextTokens / 8), MAX_ANSWER_ROOM_TOKENS)
  const room = Math.min(contextTokens - answerRoom, quirks.maxInputTokens ?? Infinity)
  const { turns, tokens, cutNotes, historyNotes } = fit(request.turns, room - toolTokens)
  const inputTokens = tokens + toolTokens

  const protocol = protocolFor(target, quirks, inputTokens)
  const { lacksToolChoice, defaultOutputTokens } = PROTOCOLS[protocol]
  const tools = request.forbidTools && (quirks.noToolChoice ?? lacksToolChoice) ? [] : offered
  const isImageRefused = quirks.thisCall?.refusedImages
  const seesImages = !quirks.noImages && !isImageRefused && target.facts.seesImages !== false
  const wantedEffort = request.effort ?? target.effort
  const isEffortRefused = wantedEffort && quirks.refusedEfforts?.includes(wantedEffort)
  const wanted = Math.min(
    request.maxOutputTokens ?? Infinity,
    quirks.thisCall?.maxOutputTokens ?? Infinity,
  )
  const modelLimit = quirks.maxOutputTokens ?? target.facts.maxOutputTokens ?? defaultOutputTokens
  const longestAnswer = Math.min(modelLimit ?? Infinity, contextTokens - inputTokens)

  const prompt: Prompt = {
    target,
    quirks,
    system: paragraphs(turns.flatMap((turn) => (turn.role === 'system' ? turn.text : []))),
    messages: toMessages(turns, {
      wrote: (reply) =>
        sameModel(reply.model, refOf(target)) && (reply.protocol ?? 'chat') === protocol,
      echo: !quirks.noEcho && !quirks.thisCall?.staleEcho,
      tools: (lacksToolChoice ? offered : tools).length > 0,
      images: seesImages,
    }),
    tools,
    forbidTools: request.forbidTools && tools.length > 0,
    maxOutputTokens: defaultOutputTokens
      ? Math.max(1, Math.min(wanted, longestAnswer))
      : answerLimit(wanted, longestAnswer, target, quirks),
    effort: isEffortRefused ? undefined : wantedEffort,
    windowTokens: Math.min(contextTokens, windowFor(inputTokens, target, quirks)),
  }

  const { model } = target
  const caveats: (Caveat | false | undefined)[] = [
    ...cutNotes.map((note): Caveat => ({ note, flag: 'input-cut' })),
    ...historyNotes.map((note) => ({ note })),
    toolCaveat(request.tools, quirks, model),
    !seesImages &&
      turns.some(hasImage) && {
        note: isImageRefused
          ? PICTURE_REFUSED
          : `${model} cannot see images, so they were left out.`,
        flag: 'input-cut',
      },
    isEffortRefused && {
      note: `${model} refused the reasoning effort "${wantedEffort}", so it used its own default.`,
    },
  ]
  const body = PROTOCOLS[protocol].encode(prompt)
  return {
    protocol,
    turns,
    prompt,
    body,
    inputTokens,
    longestAnswer,
    allowance: request.maxOutputTokens ?? Infinity,
    caveats: caveats.filter((caveat) => !!caveat),
  }
}

/** What `prepareAgain` needs. Providers, their models and their quirks change, so it is kept. */
export function encodingOf({ prompt, protocol, body }: Prepared): Encoding {
  const { target, quirks, maxOutputTokens, effort, windowTokens } = prompt
  const { seesImages, noEffortLevels } = target.facts
  return {
    hash: checksum(JSON.stringify(body)),
    preset: target.provider.preset,
    contextTokens: target.contextTokens,
    ...{ noEffortLevels, maxOutputTokens, effort },
    ...(seesImages === false && { seesImages }),
    ...(Object.values(quirks).some(Boolean) && { quirks: { ...quirks } }),
    ...(protocol === 'ollama' && { windowTokens }),
  }
}

/** The request that `reply` answered, as it was prepared then. It needs no provider. */
export function prepareAgain(
  request: ModelRequest,
  { model: { providerId: id, model }, protocol = 'chat', encoding }: ModelReply,
): Prepared & { isExact: boolean } {
  const { preset = '', contextTokens, quirks = {}, seesImages, noEffortLevels } = encoding ?? {}
  const models = [{ id: model, contextTokens }]
  const provider = { id, name: id, baseUrl: 'http://localhost', preset, protocol, models }
  const prepared = prepare(
    request,
    targetOf(provider, model, { seesImages, noEffortLevels }),
    quirks,
  )
  if (!encoding) return { ...prepared, isExact: false }
  const { maxOutputTokens, effort, windowTokens = 0, hash } = encoding
  const prompt = { ...prepared.prompt, maxOutputTokens, effort, windowTokens }
  const body = PROTOCOLS[protocol].encode(prompt)
  return { ...prepared, prompt, body, isExact: checksum(JSON.stringify(body)) === hash }
}

/** An Ollama at an unknown address is spoken to as any other server, until that would cut. */
function protocolFor(target: Target, quirks: Quirks, inputTokens: number): ProtocolId {
  if (target.provider.protocol) return target.protocol
  const { ollama } = target.facts
  const given = ollama?.defaultTokens ?? OLLAMA_DEFAULT_CONTEXT
  if (ollama && inputTokens + WINDOW_ANSWER_TOKENS > given) return 'ollama'
  return quirks.protocol ?? target.protocol
}

/** Ollama reloads the model for each new size, so sizes go in doubles and a loaded one is kept. */
function windowFor(inputTokens: number, { facts }: Target, quirks: Quirks): number {
  const needed = inputTokens + WINDOW_ANSWER_TOKENS
  const current = facts.ollama?.loadedTokens ?? facts.ollama?.defaultTokens ?? 0
  const size = current >= needed ? current : 2 ** Math.ceil(Math.log2(needed))
  return Math.max(size, quirks.minWindowTokens ?? MIN_WINDOW_TOKENS)
}

/** Undefined where the model's own limit is the only one, and the protocol lets that go unsaid. */
function answerLimit(
  wanted: number,
  longest: number,
  { sources }: Target,
  { maxOutputTokens, refusedLimit = Infinity }: Quirks,
): number | undefined {
  // A local server may shift its context and write on, so it is always told.
  const isBinding = wanted < (sources.context === 'table' ? longest : Infinity)
  const limit = Math.max(1, Math.floor(Math.min(wanted, longest)))
  return (isBinding || maxOutputTokens) && limit < refusedLimit ? limit : undefined
}

function toolCaveat(tools: ToolSchema[], quirks: Quirks, model: string): Caveat | false {
  const refused = tools.filter(({ name }) => quirks.noTools ?? quirks.refusedTools?.includes(name))
  const note = quirks.noTools
    ? `${model} does not support tools, so it answered without them.`
    : `${model} refused the definition of ${quoteNames(refused)}, so Zod left that out.`
  return refused.length > 0 && { note, flag: 'tools-dropped' }
}

const hasImage = (turn: Turn): boolean =>
  turn.role === 'tool'
    ? !!turn.images?.length
    : turn.role === 'user' && withPictures(turn.attachments).some(({ kind }) => kind === 'image')
