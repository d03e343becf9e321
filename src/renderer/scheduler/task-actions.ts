import type { Task } from '@core/schema'
import { cancelRun, runNow } from '@core/actions/runs'
import { setTaskEnabled } from '@core/tasks/save'
import { CircleStop, FlaskConical, Pencil, Trash } from '@lucide/vue'
import { defineStore } from 'pinia'
import { shallowRef } from 'vue'
import { useNavigation } from '../state/navigation'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import type { MenuItem } from '../ui/menu'
import { useToasts } from '../ui/toasts'

/** What can be done to a task, wherever it is shown. A failure becomes a toast. */
export const useTaskActions = defineStore('task-actions', () => {
  const services = useServices()
  const data = useData()
  const navigation = useNavigation()
  const { attempt } = useToasts()
  /** The task whose deletion waits to be confirmed. */
  const deleting = shallowRef<Task>()

  const run = (taskId: string): Promise<unknown> => attempt(() => runNow(services, taskId))

  const setEnabled = (taskId: string, on: boolean): Promise<unknown> =>
    attempt(() => setTaskEnabled(services, taskId, on))

  async function rehearse(taskId: string): Promise<void> {
    const trial = await attempt(() => runNow(services, taskId, { rehearse: true }))
    if (trial) navigation.go({ drawer: 'run', runId: trial.id })
  }

  function menuOf(task: Task): MenuItem[] {
    const runId = data.progress.get(task.id)?.open[0]?.runId
    const edit = (): void => navigation.go({ drawer: 'form', taskId: task.id })
    return [
      { label: 'Edit', icon: Pencil, run: edit },
      { label: 'Rehearse', icon: FlaskConical, run: () => rehearse(task.id) },
      ...(runId
        ? [{ label: 'Cancel run', icon: CircleStop, run: () => cancelRun(services, runId) }]
        : []),
      { label: 'Delete', icon: Trash, danger: true, run: () => (deleting.value = task) },
    ]
  }

  return { deleting, run, setEnabled, rehearse, menuOf }
})
