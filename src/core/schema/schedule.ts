/** Clock times are `HH:MM` in the timing's zone. Weekdays count from Sunday, 0. */
export type Schedule =
  | { kind: 'once'; at: number }
  | { kind: 'every'; everyMs: number }
  | { kind: 'daily'; time: string }
  | { kind: 'weekly'; days: number[]; time: string }
  | { kind: 'cron'; expression: string }
  | { kind: 'after'; taskId: string }

/** All that decides when a task is due. Instants, here and in every record, are epoch ms. */
export interface Timing {
  schedule: Schedule
  timeZone: string
  /** Where `every` counts from. */
  anchorAt: number
  /** Times outside these hours are not due times. The span may cross midnight. */
  activeHours?: { from: string; to: string }
  endsAt?: number
}
