import { outputAskedIn } from '../../harness/output'
import type { JsonObject } from '../../util/json'
import type { WireMessage, WireRequest } from '../wire'

export interface Call {
  name: string
  arguments: JsonObject
}

export interface Outcome extends Call {
  text: string
  failed: boolean
}

/** What a script reads, all of it taken from the request that a real provider would get. */
export interface Scene {
  /** The prompt's first paragraph. What follows it is material, such as a file or a step's output. */
  ask: string
  material: string
  /** The tools that may be called now. */
  tools: string[]
  /** The calls made since the prompt. */
  outcomes: Outcome[]
  /** The JSON Schema that the answer must fit. */
  output?: JsonObject
}

/** An answer, or tools to call. */
export type Move = string | Call[]

/** Gives undefined for a prompt that is not its own. */
export type Script = (scene: Scene) => Move | undefined

export const LABEL = '[badges]\n$Scripted demo'

/** What Zod tells a model about a task's run, which is not material to work on. */
const RUN_FACTS =
  /\n\n### File: (About this run|Previous result|Your note|Your memories)\n[^]*?(?=\n\n### File: |$)/g

/** Long enough for any request in words, and short enough that no pattern can take long. */
const MAX_ASK_LENGTH = 1_000

export function sceneOf({ messages, tools = [], tool_choice }: WireRequest): Scene {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === 'user'))
  const prompt = textOf(turn[0]).replace(RUN_FACTS, '').replaceAll(LABEL, '').trim()
  const [paragraph = ''] = prompt.split(/\n\s*\n/, 1)
  const ask = paragraph.startsWith('### File: ') ? '' : paragraph.slice(0, MAX_ASK_LENGTH)
  const outcomes = turn
    .flatMap((message) => message.tool_calls ?? [])
    .map(({ id, function: call }) => {
      const text = textOf(turn.find((message) => message.tool_call_id === id))
      const input = JSON.parse(call.arguments) as JsonObject
      return { name: call.name, arguments: input, text, failed: text.startsWith('Error: ') }
    })
  return {
    ask,
    material: prompt.slice(ask.length).trim(),
    tools: tool_choice ? [] : tools.map((tool) => tool.function.name),
    outcomes,
    output: outputAskedIn(textOf(messages.find(({ role }) => role === 'system'))),
  }
}

function textOf(message: WireMessage | undefined): string {
  const content = message?.content ?? ''
  if (typeof content === 'string') return content
  return content.map((part) => (part.type === 'text' ? part.text : '')).join('')
}

/** Makes the calls, and when their results are in, answers with what `tell` makes of them. */
export function withTools(scene: Scene, calls: Call[], tell: (done: Outcome[]) => Move): Move {
  const done = scene.outcomes.filter(({ name }) => calls.some((call) => call.name === name))
  if (done.length === 0) {
    const missing = calls.find(({ name }) => !scene.tools.includes(name))
    return missing ? `That takes the tool \`${missing.name}\`, which is not on offer here.` : calls
  }
  const worked = done.filter(({ failed }) => !failed)
  const errors = done
    .filter(({ failed }) => failed)
    .map(({ name, text }) => `[error:${name}]\n${text.replace('Error: ', '')}\n[/error]`)
  const move = worked.length > 0 ? tell(worked) : ''
  return Array.isArray(move) ? move : [move, ...errors].join('\n\n').trim()
}

/** The same, for one call. */
export const withTool = (
  scene: Scene,
  name: string,
  input: JsonObject,
  tell: (result: string) => Move = (result) => result,
): Move => withTools(scene, [{ name, arguments: input }], ([done]) => tell(done?.text ?? ''))
