// Turns what a model wrote into tool calls, including calls that a small model writes as text.
import { newId } from '../ids'
import { isObject, parseObject, quoteLongNumbers, unquoteLongNumbers } from '../json'
import type { Turn } from '../ports/models'
import type { ToolCall } from '../records'
import type { RawCall } from './answer'

/** Mistral takes back only ids of exactly this many letters and digits. */
export const CALL_ID_LENGTH = 9

export function finishCalls(calls: RawCall[]): ToolCall[] {
  const taken = new Set([''])
  return calls
    .filter(({ name }) => name)
    .map(({ id: given, name, json, echo }) => {
      const id = taken.has(given) ? newId().slice(0, CALL_ID_LENGTH) : given
      taken.add(id)
      const quoted = quoteLongNumbers(json)
      const input = /^\s*(null)?\s*$/.test(json) ? {} : parseObject(quoted)
      return {
        id,
        name,
        arguments: input ?? {},
        ...(input && quoted !== json && { exactJson: json }),
        ...(!input && { brokenArguments: json }),
        ...(echo && { echo }),
      }
    })
}

/** The markers of the Hermes and Qwen, Granite 3, Mistral and Llama chat templates. */
const MARKER = /<tool_call>|<\|tool_call\|>|\[TOOL_CALLS\]|<\|python_tag\|>/
const MARKED_CALL = new RegExp(
  `(${MARKER.source})\\s*([{[]|<function|[\\w-]+\\s*(\\[ARGS\\]|[{(]|<arg))|<function=[\\w-]+>`,
)
const BARE_CALL = /^\s*(```\w*\s*)?\[?\s*\{\s*"name"\s*:\s*"[\w-]+"\s*,\s*"(arguments|parameters)"/

/**
 * Undefined when `text` holds no call. `calls` is empty unless the text ends with nothing but
 * well-formed calls to tools on offer; `before` is what the model said ahead of them.
 */
export function callsInText(
  text: string,
  offered: string[],
  turns: Turn[],
): { before: string; calls: RawCall[] } | undefined {
  const start = BARE_CALL.test(text) ? 0 : text.search(MARKED_CALL)
  if (start < 0) return undefined
  const before = text.slice(0, start)
  const pieces = text
    .slice(start)
    .split(new RegExp(`(?:^|</tool_call>|\\n)\\s*(?:${MARKER.source})|</tool_call>\\s*$`))
    .map((piece) => piece.trim())
    .filter(Boolean)
  const calls = pieces.flatMap(parseCalls)
  const inCode = before.split('`').length % 2 === 0
  const isPlain =
    !inCode &&
    calls.every((call) => call && offered.includes(call.name)) &&
    !pieces.some((piece) => isRepeatedFrom(turns, piece))
  return { before: before.trimEnd(), calls: isPlain ? calls.filter((call) => !!call) : [] }
}

/** An entry is undefined where the JSON is not a call. */
function parseCalls(json: string): (RawCall | undefined)[] {
  const mark = newId()
  const parsed = parseObject(`{"calls":${quoteLongNumbers(json, mark)}}`)?.calls
  return [parsed].flat().map((call: unknown) => {
    if (!isObject(call) || typeof call.name !== 'string') return undefined
    const input = call.arguments ?? call.parameters ?? {}
    const written = typeof input === 'string' ? input : JSON.stringify(input)
    return { id: '', name: call.name, json: unquoteLongNumbers(written, mark) }
  })
}

/** A model that quotes a page or a file has not decided to make the call that is written there. */
function isRepeatedFrom(turns: Turn[], json: string): boolean {
  const squeeze = (text: string): string => text.replace(/\s+/g, '')
  const material = turns.flatMap((turn) => {
    if (turn.role === 'tool') return turn.text
    const files = turn.role === 'user' ? (turn.attachments ?? []) : []
    return files.flatMap((file) => (file.kind === 'text' ? file.text : []))
  })
  return material.some((text) => squeeze(text).includes(squeeze(json)))
}
