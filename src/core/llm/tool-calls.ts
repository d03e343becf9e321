// Turns what a model wrote into tool calls, including calls that a small model writes as text.
import { newId } from '../util/ids'
import { isObject, parseExact, parseObject, quoteLongNumbers, stringifyExact } from '../util/json'
import type { ModelRequest, Turn } from './port'
import type { ToolCall } from '../schema'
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

/** What chat templates put before a call's JSON: Hermes and Qwen, Granite 3, Mistral, Llama. */
const OPENER = /<tool_call>|<tools>|<\|tool_call\|>|\[TOOL_CALLS\]|<\|python_tag\|>/
const CLOSER = /<\/tool_call>|<\/tools>/
/** The start of a call in any known form. Only those whose body is JSON can be run. */
const MARKUP = new RegExp(
  [
    `(?:${OPENER.source})\\s*(?:[{[]|\`\`\`|<function|[\\w-]+\\s*(?:\\[ARGS\\]|[{(]|<arg))`,
    /<function=[\w-]+>|<invoke name="|\bto=functions\.[\w-]+/.source,
    /<[|｜]+(?:DSML|tool[_▁]calls?(?:[_▁]section)?[_▁]begin|tool_call>)/.source,
  ].join('|'),
  'g',
)
const BARE_CALL = /^\s*\{\s*"name"\s*:\s*"[\w-]+"\s*,\s*"arguments"\s*:\s*\{/
const ARGUMENTS = /"(?:arguments|parameters)"\s*:\s*(?:\{|"\{)/

/**
 * Undefined when `text` holds no call. `calls` is empty unless the text ends with nothing but
 * well-formed calls to tools on offer; `before` is what the model said ahead of them.
 */
export function callsInText(
  text: string,
  offered: string[],
  { tools, turns }: ModelRequest,
): { before: string; calls: RawCall[] } | undefined {
  const marked = [...text.matchAll(MARKUP)].find(({ index }) => !isInlineCode(text, index))
  if (!marked) {
    const names = [...text.matchAll(/"name"\s*:\s*"([\w-]+)"/g)].map(([, name]) => name)
    const namesTool = tools.some(({ name }) => names.includes(name))
    if (!BARE_CALL.test(text) && !(namesTool && ARGUMENTS.test(text))) return undefined
  }
  const start = marked?.index ?? 0
  const before = text.slice(0, start)
  const pieces = text
    .slice(start)
    .split(
      new RegExp(`(?:^|${CLOSER.source}|\\n)\\s*(?:${OPENER.source})|(?:${CLOSER.source})\\s*$`),
    )
    // Inside the markup a code fence is decoration. With no markup it may be an example.
    .map((piece) => (marked ? piece.trim().replace(/^```\w*|```$/g, '') : piece).trim())
    .filter(Boolean)
  const calls = pieces.flatMap(parseCalls)
  const isPlain =
    before.split('```').length % 2 === 1 &&
    calls.every((call) => call && offered.includes(call.name)) &&
    !pieces.some((piece) => isRepeatedFrom(turns, piece))
  return { before: before.trimEnd(), calls: isPlain ? calls.filter((call) => !!call) : [] }
}

function isInlineCode(text: string, index: number): boolean {
  const line = text.slice(text.lastIndexOf('\n', index) + 1, index)
  return line.replaceAll('```', '').split('`').length % 2 === 0
}

/** An entry is undefined where the JSON is not a call. */
function parseCalls(json: string): (RawCall | undefined)[] {
  let parsed: unknown
  try {
    parsed = parseExact(json)
  } catch {
    return [undefined]
  }
  return [parsed].flat().map((written) => {
    const call = isObject(written) && isObject(written.function) ? written.function : written
    if (!isObject(call) || typeof call.name !== 'string') return undefined
    // A tool's definition has the same keys as a call, and a description.
    if ('description' in call) return undefined
    const input = call.arguments ?? call.parameters ?? {}
    return {
      id: '',
      name: call.name,
      json: typeof input === 'string' ? input : stringifyExact(input),
    }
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
