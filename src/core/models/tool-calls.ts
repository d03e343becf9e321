import { newId } from '../ids'
import { parseObject } from '../json'
import type { JsonObject, ToolCall } from '../records'
import type { CallDelta } from './wire'

export interface OpenCall {
  index?: number
  id: string
  name: string
  json: string
  extra?: JsonObject
}

/** Mistral takes back only ids of exactly this many letters and digits. */
const ID_LENGTH = 9

export function addCallDelta(calls: OpenCall[], delta: CallDelta): void {
  let call = continued(calls, delta)
  if (!call) calls.push((call = { index: delta.index ?? undefined, id: '', name: '', json: '' }))
  const { name, arguments: input } = delta.function ?? {}
  call.id ||= delta.id ?? ''
  if (name && name !== call.name) call.name += name
  if (input) call.json += typeof input === 'string' ? input : JSON.stringify(input)
  call.extra = delta.extra_content ?? call.extra
}

/** Neither ids nor indexes can be relied on: servers omit them, repeat them and start at 1. */
function continued(
  calls: OpenCall[],
  { id, index, function: part }: CallDelta,
): OpenCall | undefined {
  const byId = id ? calls.findLast((call) => call.id === id) : undefined
  const byIndex = calls.findLast((call) => call.index === index)
  const hasNewIndex = typeof index === 'number' && !byIndex
  if (!part?.name) return byId ?? byIndex ?? (hasNewIndex && id ? undefined : calls.at(-1))
  if (hasNewIndex) return undefined

  const call = byId ?? byIndex ?? calls.at(-1)
  if (!call || (id && call.id && !byId)) return undefined
  // With nothing else to tell them apart, a name after whole arguments begins the next call.
  const beginsAnother = Boolean(part.arguments) || part.name !== call.name
  return call.name && beginsAnother && parseObject(call.json) ? undefined : call
}

export function finishCalls(calls: OpenCall[]): ToolCall[] {
  const taken = new Set([''])
  return calls
    .filter(({ name }) => name)
    .map(({ id: given, name, json, extra }) => {
      const id = taken.has(given) ? newId().slice(0, ID_LENGTH) : given
      taken.add(id)
      const input = /^\s*(null)?\s*$/.test(json) ? {} : parseObject(json)
      return {
        id,
        name,
        arguments: input ?? {},
        ...(!input && { brokenArguments: json }),
        ...(extra && { echo: { extra_content: extra } }),
      }
    })
}
