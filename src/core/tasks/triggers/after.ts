import { enqueue } from '../../runs/queue'
import { allowsTime } from '../../schedule/series'
import { queries } from '../../store/queries'
import { InputError } from '../../util/errors'
import { newId } from '../../util/ids'
import { quoteNames } from '../../util/text'
import { isEnabled } from '../progress'
import type { Trigger } from './trigger'

/** Starts a task when another one succeeds, with that result as its input. */
export const afterTrigger: Trigger = {
  describe: (_, taskName) =>
    taskName ? `After “${taskName}” finishes` : 'After another task finishes',

  async onRunDone(tx, run, now) {
    for (const { id } of await tx.scan(queries.tasksAfter(run.taskId ?? ''))) {
      const [task, progress] = await Promise.all([tx.get('tasks', id), tx.get('progress', id)])
      if (!task || !isEnabled(task, progress) || !allowsTime(task, now)) continue
      await enqueue(
        tx,
        task,
        [{ id: newId(), trigger: 'after', dueAt: now, count: 1, input: run.reply }],
        now,
      )
    }
  },

  async checkSave(tx, task) {
    for (let { schedule } = task; schedule.kind === 'after';) {
      if (schedule.taskId === task.id)
        throw new InputError(`That makes a loop: "${task.name}" would run after itself.`, 'after')
      const before = await tx.get('tasks', schedule.taskId)
      if (!before) throw new InputError('The task to run after does not exist.', 'after')
      schedule = before.schedule
    }
  },

  async checkDelete(tx, { id, name }) {
    const followers = await tx.scan(queries.tasksAfter(id))
    if (followers.length > 0)
      throw new InputError(
        `${quoteNames(followers)} runs after "${name}". Change or delete that first.`,
      )
  },
}
