import type { RunEvent } from '../schema'
import { quoteLongNumbers } from '../util/json'

export const INPUT = /\{\{\s*input\s*\}\}/g

/** An event's fields, one on each line, and then its text. */
export function eventText({ fields, text }: Pick<RunEvent, 'fields' | 'text'>): string {
  const lines = Object.entries(fields).map(
    ([name, value]) => `${name}: ${value.replace(/\s*[\r\n]\s*/g, ' ')}`,
  )
  return [lines.join('\n'), text].filter(Boolean).join('\n\n')
}

/**
 * The value of `event` or `event.FIELD`, or undefined if there is none. The event's own fields come
 * before those of a JSON body, so that a mail's text cannot claim another sender.
 */
export function eventValue(event: Pick<RunEvent, 'fields' | 'text'>, variable: string): unknown {
  if (variable === 'event') return event.text || eventText(event)
  const path = variable.slice('event.'.length)
  if (Object.hasOwn(event.fields, path)) return event.fields[path]
  return bodyField(event.text, path) ?? (path === 'text' ? event.text : undefined)
}

/** A field of a JSON text, by a path such as `commits.0.id`. */
export function bodyField(text: string, path: string): unknown {
  let value: unknown
  try {
    value = JSON.parse(quoteLongNumbers(text))
  } catch {
    return undefined
  }
  for (const name of path.split('.')) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, name)) return undefined
    value = (value as Record<string, unknown>)[name]
  }
  return value
}
