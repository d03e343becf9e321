import { parseObject } from '../../util/json'
import { estimateTokens } from '../tokens'
import type { WireChunk, WireDelta, WireRequest } from '../wire'
import { calculate, remember, remind, schedule, tellTime } from './errands'
import { explainUnfiled, readInvoice, triage } from './events'
import { readFiles, readMaterial, readPages, recap, reportWatched } from './reading'
import { sampleOf } from './sample'
import { LABEL, sceneOf, type Move, type Scene, type Script } from './scene'
import { acknowledge, OFFER, showCards } from './tour'
import { brief, critique, draft, revise } from './writing'

/** The first script that knows the prompt answers it. */
const SCRIPTS: Script[] = [
  reportWatched,
  readInvoice,
  explainUnfiled,
  triage,
  draft,
  critique,
  revise,
  brief,
  remind,
  remember,
  schedule,
  readPages,
  recap,
  readFiles,
  calculate,
  tellTime,
  showCards,
  acknowledge,
  readMaterial,
]

const PIECES = /[^]{1,32}/gu
const PIECE_DELAY_MS = 8

/** Answers a request as a provider would, with a stream of server-sent events. */
export function demoResponse(request: WireRequest): Response {
  const scene = sceneOf(request)
  const scripted = moveFor(scene)
  const move =
    typeof scripted !== 'string'
      ? scripted
      : scene.output
        ? JSON.stringify(parseObject(scripted) ?? sampleOf(scene.output))
        : labelled(scripted)
  const events = [...chunksOf(move, request).map((chunk) => JSON.stringify(chunk)), '[DONE]']
  const stream = new ReadableStream<string>({
    async pull(controller) {
      await new Promise((resolve) => setTimeout(resolve, PIECE_DELAY_MS))
      controller.enqueue(`data: ${events.shift()}\n\n`)
      if (events.length === 0) controller.close()
    },
  })
  return new Response(stream.pipeThrough(new TextEncoderStream()), {
    headers: { 'content-type': 'text/event-stream' },
  })
}

function moveFor(scene: Scene): Move {
  for (const script of SCRIPTS) {
    const move = script(scene)
    if (move) return move
  }
  return OFFER
}

/** The label is part of the text, so that it reaches notifications, webhooks and exports too. */
const labelled = (text: string): string => text.replace(/\n\[suggestions\]\n|$/, `\n${LABEL}$&`)

function chunksOf(move: Move, request: WireRequest): WireChunk[] {
  const isText = typeof move === 'string'
  const deltas: WireDelta[] = isText
    ? Array.from(move.matchAll(PIECES), ([content]) => ({ content }))
    : move.map(({ name, arguments: input }, index) => ({
        tool_calls: [{ index, function: { name, arguments: JSON.stringify(input) } }],
      }))
  const usage = {
    prompt_tokens: estimateTokens(JSON.stringify([request.tools, request.messages])),
    completion_tokens: estimateTokens(JSON.stringify(move)),
  }
  return [
    ...deltas.map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ delta: {}, finish_reason: isText ? 'stop' : 'tool_calls' }], usage },
  ]
}
