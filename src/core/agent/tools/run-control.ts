import { InputError } from '../../util/errors'
import { END_RUN, KEEP_NOTE } from '../../runs/report'
import { requiredText, textArguments, type OwnTool } from './tool'

/** For unattended runs. They write nothing: the loop and the run's ending read their steps. */
export function runTools(mayBeQuiet: boolean): OwnTool[] {
  const outcomes = mayBeQuiet ? ['failed', 'quiet'] : ['failed']
  const endRun: OwnTool = {
    name: END_RUN,
    description: `Call this in place of an answer when you cannot do the task${mayBeQuiet ? ' (failed), or have checked and found nothing new to report (quiet)' : ''}.`,
    parameters: {
      type: 'object',
      properties: { outcome: { type: 'string', enum: outcomes }, reason: { type: 'string' } },
      required: ['outcome', 'reason'],
    },
    run({ outcome }) {
      if (outcomes.includes(outcome as string)) return 'Ended.'
      throw new InputError(
        `"outcome" must be ${outcomes.join(' or ')}. To finish, just give your answer.`,
      )
    },
  }
  return [endRun, keepNote]
}

const keepNote: OwnTool = {
  name: KEEP_NOTE,
  description: "Replace the note that this task's next run sees.",
  parameters: textArguments({ note: '' }),
  run(input) {
    requiredText(input, 'note')
    return 'It is kept if this run succeeds.'
  },
}
