// A for-each step's items in the journal. Each has a scope of its own: `STEP#1`, `STEP#2` and so on.
import type { HarnessStep } from '../schema'

export const DEFAULT_MAX_ITEMS = 100
export const MAX_ITEMS = 1_000
export const DEFAULT_AT_ONCE = 3
export const MAX_AT_ONCE = 10

/** A step's name cannot hold a "#". */
export const itemScope = (step: string, index: number): string => `${step}#${index + 1}`

/** The harness step that a scope belongs to, whether it is the step's own or an item's. */
export const stepOf = (scope: string): string => scope.replace(/#\d+$/, '')

/** "each · item 3", for people. */
export const describeScope = (scope: string): string => scope.replace(/#(\d+)$/, ' · item $1')

/** A step that does work, and so can have an `output` and a `for-each`. */
export type WorkStep = Exclude<HarnessStep, { kind: 'approval' }>
export type ForEachStep = WorkStep & { forEach: string }

export const isForEach = (step: HarnessStep | undefined): step is ForEachStep =>
  !!step && step.kind !== 'approval' && step.forEach !== undefined

/** How many model calls the step can have under way. */
export const modelCallsAtOnce = (step: HarnessStep): number =>
  step.kind !== 'agent' ? 0 : isForEach(step) ? (step.atOnce ?? DEFAULT_AT_ONCE) : 1
