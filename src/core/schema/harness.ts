import type { JsonObject } from '../util/json'
import type { ModelRef } from './provider'

export interface Condition {
  step: string
  test: 'contains' | 'lacks' | 'equals'
  text: string
}

interface StepBase {
  name: string
  /** Absent means the step above. */
  needs?: string[]
  when?: Condition
  onError?: 'stop' | 'continue'
}

export type HarnessStep = StepBase &
  (
    | { kind: 'agent'; prompt: string; instructions?: string; model?: ModelRef; tools?: string[] }
    | { kind: 'tool'; tool: string; arguments: JsonObject }
    | { kind: 'approval'; prompt: string }
  )

export interface Harness {
  id: string
  name: string
  description: string
  steps: HarnessStep[]
  updatedAt: number
}
