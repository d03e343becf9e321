import type { Baseline, ToolResult } from '../schema'

/** What a check compares with. Without `reported`, it is the task's first. */
export interface WatchHistory {
  reported?: Baseline
  /** A change that has been tried too often. It counts again only once the source differs from this. */
  held?: Baseline
  /** For a snapshot of an earlier release, which covers less than today's. */
  checkedAt?: number
  reportedAt?: number
}

/** One check. At a first check, `text` is the source as it is compared. With no history, that is all. */
export interface Observation extends ToolResult {
  /** How it is compared: "A feed with 20 items". */
  summary?: string
  /** Set when all that is watched is one number. */
  number?: number
  /** What to compare with next time. Absent if that is the reported snapshot. */
  snapshot?: string
  /** `first` and `changed` come with `text` for the model. */
  outcome?: 'first' | 'changed' | 'same' | 'held'
  /** See the step's field of this name. */
  maybeOwn?: boolean
}
