import * as z from 'zod/mini'
import { id, instant } from './common'
import { HarnessSchema } from './harness'
import { TaskSchema } from './task'

const common = {
  id,
  number: z.number(),
  at: instant,
  /** `unknown`: it was saved before Zod kept versions. */
  author: z.enum(['user', 'agent', 'import', 'unknown']),
  /** It came with an export, whose preview did not show its access. */
  imported: z.optional(z.boolean()),
  /** The number of the version that it went back to. */
  restores: z.optional(z.number()),
}

/** A task or a harness, as one save left it. */
export const VersionSchema = z.discriminatedUnion('table', [
  z.object({ ...common, table: z.literal('tasks'), content: TaskSchema }),
  z.object({ ...common, table: z.literal('harnesses'), content: HarnessSchema }),
])
export type Version = z.infer<typeof VersionSchema>
