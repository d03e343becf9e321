import * as z from 'zod/mini'
import { id, instant } from './common'
import { RunEventLabelSchema } from './run'
import { AttachmentSchema } from './session'

/** What started a run from outside, under the run's id. All of it may be a stranger's text. */
export const RunEventSchema = z.object({
  id,
  ...RunEventLabelSchema.shape,
  /** The same each time that this event arrives, such as a delivery id. */
  key: z.string(),
  at: instant,
  /** A webhook's body, a mail's text, or what the user typed. */
  text: z.string(),
  /** The text as it was sent, for a command, if reading it changed its line ends or its form. */
  raw: z.optional(z.string()),
  /** Short facts about it, such as a file's `path` or a mail's `subject`. */
  fields: z.record(z.string(), z.string()),
  attachments: z.array(AttachmentSchema),
})
export type RunEvent = z.infer<typeof RunEventSchema>
export type NewEvent = Omit<RunEvent, 'id'>
