import type { Run, RunFlag } from '@core/records'
import type { Status } from '../ui/status'

/** A flagged run must not look green. */
export const statusOf = (run: Run): Status =>
  run.status === 'done' && run.flags.length > 0 ? 'flagged' : run.status

export const FLAGS: Record<RunFlag, string> = {
  'tools-failed': 'Every tool call failed, so the answer may be a guess.',
  'round-limit': 'It used all its tool rounds, and had to answer with what it had.',
  'step-failed': 'A step failed, and the harness went on without it.',
}
