import { announce } from '../../delivery/channels'
import { defineOwnTool, requiredText } from './tool'

export const notify = defineOwnTool({
  name: 'notify',
  description:
    'Show a notification now. Only when asked for one: the user sees your answer anyway.',
  input: { message: requiredText() },
  writes: true,
  async run({ message }, { tx, run, now }) {
    const task = run.taskId === null ? undefined : await tx.get('tasks', run.taskId)
    await announce(tx, { kind: 'message', title: run.title, body: message, run, task }, now)
    return 'Notified.'
  },
})
