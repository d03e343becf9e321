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
  return fieldsOfBody(event.text)(path) ?? (path === 'text' ? event.text : undefined)
}

/** Parses a body once, to look up its fields by paths such as `commits.0.id`. */
export function fieldsOfBody(text: string): (path: string) => unknown {
  let body: unknown
  try {
    // Only JSON is searched for long numbers: on other text that can take quadratic time.
    body = JSON.parse(text)
    const exact = quoteLongNumbers(text)
    if (exact !== text) body = JSON.parse(exact)
  } catch {
    return () => undefined
  }
  return (path) =>
    path.split('.').reduce((value, name) => {
      const has = typeof value === 'object' && value !== null && Object.hasOwn(value, name)
      return has ? (value as Record<string, unknown>)[name] : undefined
    }, body)
}
