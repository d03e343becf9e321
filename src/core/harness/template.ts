import type { HarnessStep } from '../schema'
import { replaceSecrets } from '../schema/secret'

// A secret's placeholder is left for the host.
const VARIABLE = /\{\{(?! *secret\.)([^{}]*)\}\}/g

export function variablesIn(template: string): string[] {
  return [...template.matchAll(VARIABLE)].map(([, name = '']) => name.trim())
}

/** Inserted text is never expanded again: not here, and not by the host if it names a secret. */
export function fill(template: string, valueOf: (variable: string) => string): string {
  return template.replace(VARIABLE, (_, name: string) =>
    replaceSecrets(valueOf(name.trim()), (secret) => `[secret.${secret}]`),
  )
}

/** Applies `change` to every string inside a JSON value. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_, part: unknown) =>
    typeof part === 'string' ? change(part) : part,
  ) as T
}

export function templatesOf(step: HarnessStep): string[] {
  if (step.kind === 'command') return []
  if (step.kind === 'approval') return [step.prompt]
  if (step.kind === 'agent') return [step.prompt, step.instructions ?? '']
  const found: string[] = []
  mapStrings(step.arguments, (text) => (found.push(text), text))
  return found
}
