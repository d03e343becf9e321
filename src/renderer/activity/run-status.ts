import type { Run } from '@core/schema'
import type { Status } from '../ui/status'

/** A flagged run must not look green. */
export const statusOf = (run: Run): Status =>
  run.status === 'done' && run.flags.length > 0 ? 'flagged' : run.status
