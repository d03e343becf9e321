import { addNotice } from '../../delivery/channels/notification'
import { requiredText, textArguments, type OwnTool } from './tool'

export const notify: OwnTool = {
  name: 'notify',
  description:
    'Show a notification now. Only when asked for one: the user sees your answer anyway.',
  parameters: textArguments({ message: '' }),
  writes: true,
  run(input, { tx, run, now }) {
    const body = requiredText(input, 'message')
    addNotice(
      tx,
      { kind: 'message', title: run.title, body, runId: run.id, sessionId: run.sessionId },
      now,
    )
    return 'Notified.'
  },
}
