import * as z from 'zod/mini'
import { instant, jsonObject, strings } from './common'

/** What is compared, of all that a source gives. */
const focus = {
  /** A path into JSON, such as `offers.0.price`. */
  json: z.optional(z.string()),
  /** Lines that contain one of these texts, or match one written as `/REGEX/`, are left out. */
  ignore: z.optional(strings),
  /** With a limit, only the check at which the number passes it is a change. */
  below: z.optional(z.number()),
  above: z.optional(z.number()),
}

export const WatchSourceSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('url'),
    url: z.string(),
    selector: z.optional(z.string()),
    /** Each is `NAME: VALUE`, and may contain `{{secret.NAME}}`. */
    headers: z.optional(strings),
    /** Runs the page's scripts first, which only the desktop app can do. */
    draw: z.optional(z.boolean()),
    ...focus,
  }),
  z.object({ kind: z.literal('path'), path: z.string(), match: z.optional(z.string()), ...focus }),
  z.object({ kind: z.literal('tool'), tool: z.string(), arguments: jsonObject, ...focus }),
  z.object({ kind: z.literal('command'), command: z.string(), ...focus }),
])
export type WatchSource = z.infer<typeof WatchSourceSchema>

export const hasLimit = ({ below, above }: WatchSource): boolean => (below ?? above) !== undefined

/** Something that a run did, by which the next check knows the task's own changes to files. */
const OwnActionSchema = z.object({
  from: instant,
  to: instant,
  /** The paths that it was given, or its command line. */
  text: z.string(),
  /** What it may have done to files that `text` does not name: change or remove, or also add. */
  unnamed: z.optional(z.enum(['change', 'add'])),
})
export type OwnAction = z.infer<typeof OwnActionSchema>

/** A source as a run saw it, and what that run did afterwards. */
export const BaselineSchema = z.object({
  /** Only the host reads it. */
  snapshot: z.string(),
  actions: z.optional(z.array(OwnActionSchema)),
})
export type Baseline = z.infer<typeof BaselineSchema>

/** A watch's fields in the row that a task carries from run to run. */
export const watchCarryoverShape = {
  /** The snapshot that was last reported. */
  watched: z.optional(z.string()),
  /** Where it came from, as `sourceKey` gives it. */
  watchedSource: z.optional(z.string()),
  /** What the run that reported it did. */
  watchedActions: BaselineSchema.shape.actions,
  /** A change whose runs ended with problems: how many in a row, and what the latest one saw. */
  unfinished: z.optional(
    z.object({
      ...BaselineSchema.shape,
      source: z.string(),
      runId: z.string(),
      runs: z.number(),
      at: instant,
    }),
  ),
  /** The watched number each time that it changed, oldest first. */
  numbers: z.optional(
    z.object({ source: z.string(), points: z.array(z.tuple([instant, z.number()])) }),
  ),
}

/** A check's fields in a run's journal. */
export const watchStepShape = {
  /** The snapshot. It is dropped once the run no longer needs it. */
  text: z.optional(z.string()),
  /** `same`: there was no change. `held`: there is only one that has been tried too often. */
  quiet: z.optional(z.enum(['same', 'held'])),
  number: z.optional(z.number()),
  /** The change is only new files that the last run's command may have written. */
  maybeOwn: z.optional(z.boolean()),
  notes: z.optional(strings),
}
