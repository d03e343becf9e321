import * as z from 'zod/mini'
import { id, instant, jsonObject, roundLimit, strings } from './common'
import { ModelRefSchema } from './provider'

export const CONDITION_TESTS = ['contains', 'lacks', 'equals', 'above', 'below'] as const

const ConditionSchema = z.object({
  step: z.string(),
  /** A path into the step's JSON, such as `offers.0.price`. */
  field: z.optional(z.string()),
  test: z.enum(CONDITION_TESTS),
  /** What it is compared with. A number is kept as it was typed. */
  text: z.string(),
})
export type Condition = z.infer<typeof ConditionSchema>

const common = {
  name: z.string(),
  /** If absent, the step waits for the one above it. */
  needs: z.optional(strings),
  when: z.optional(ConditionSchema),
  onError: z.optional(z.enum(['stop', 'continue'])),
}

/** For every kind of step but an approval. */
const work = {
  ...common,
  /** A JSON Schema for its output, or for each item's. */
  output: z.optional(jsonObject),
  /** A template that gives a list, or one item a line. */
  forEach: z.optional(z.string()),
  maxItems: z.optional(z.number()),
  atOnce: z.optional(z.number()),
}

const HarnessStepSchema = z.discriminatedUnion('kind', [
  z.object({
    ...work,
    kind: z.literal('agent'),
    prompt: z.string(),
    instructions: z.optional(z.string()),
    model: z.optional(ModelRefSchema),
    tools: z.optional(strings),
    rounds: z.optional(roundLimit),
  }),
  z.object({ ...work, kind: z.literal('tool'), tool: z.string(), arguments: jsonObject }),
  z.object({ ...work, kind: z.literal('command'), command: z.string() }),
  z.object({ ...common, kind: z.literal('approval'), prompt: z.string() }),
])
export type HarnessStep = z.infer<typeof HarnessStepSchema>

export const HarnessSchema = z.object({
  id,
  name: z.string(),
  description: z.string(),
  steps: z.array(HarnessStepSchema),
  /** Sites and commands that its steps name, but that the user declined when importing it. */
  withheld: z.optional(strings),
  /** As on a task. */
  version: z.optional(z.number()),
  updatedAt: instant,
})
export type Harness = z.infer<typeof HarnessSchema>
