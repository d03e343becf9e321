import type { HarnessStep } from '../schema'

const VARIABLE = /\{\{([^{}]*)\}\}/g

export function variablesIn(template: string): string[] {
  return [...template.matchAll(VARIABLE)].map(([, name = '']) => name.trim())
}

/** One pass, so that inserted text is never expanded again. */
export function fill(template: string, valueOf: (variable: string) => string): string {
  return template.replace(VARIABLE, (_, name: string) => valueOf(name.trim()))
}

/** Applies `change` to every string inside a JSON value. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_, part: unknown) =>
    typeof part === 'string' ? change(part) : part,
  ) as T
}

export function templatesOf(step: HarnessStep): string[] {
  if (step.kind === 'approval') return [step.prompt]
  if (step.kind === 'agent') return [step.prompt, step.instructions ?? '']
  const found: string[] = []
  mapStrings(step.arguments, (text) => (found.push(text), text))
  return found
}
