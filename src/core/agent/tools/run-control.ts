import * as z from 'zod/mini'
import { END_RUN, KEEP_NOTE } from '../../runs/report'
import { defineOwnTool, requiredText, type OwnTool } from './tool'

const endRun = (outcomes: string[], when: string): OwnTool =>
  defineOwnTool({
    name: END_RUN,
    description: `Call this in place of an answer when ${when}.`,
    input: {
      outcome: z.enum(
        outcomes,
        `must be ${outcomes.join(' or ')}. To finish, just give your answer.`,
      ),
      // Asked for, but a run that gives no reason still ends.
      reason: z.catch(z.string(), ''),
    },
    run: () => 'Ended.',
  })

const endAsFailed = endRun(['failed'], 'you cannot do the task')
const endAsFailedOrQuiet = endRun(
  ['failed', 'quiet'],
  'you cannot do the task (failed), or have checked and found nothing new to report (quiet)',
)

const keepNote = defineOwnTool({
  name: KEEP_NOTE,
  description: "Replace the note that this task's next run sees.",
  input: { note: requiredText() },
  run: () => 'It is kept if this run succeeds.',
})

/** For unattended runs. They write nothing: the loop and the run's ending read their steps. */
export const runTools = (mayBeQuiet: boolean): OwnTool[] => [
  mayBeQuiet ? endAsFailedOrQuiet : endAsFailed,
  keepNote,
]
