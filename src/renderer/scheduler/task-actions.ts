import { callHost } from '@core/api/client'
import { isEventSchedule, type Task } from '@core/schema'
import { needsInput } from '@core/actions/events'
import { cancelRun, runNow } from '@core/actions/runs'
import { setTaskEnabled } from '@core/tasks/save'
import { CircleStop, FlaskConical, Pencil, Send, Trash } from '@lucide/vue'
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

  /** The id of the task whose input is being asked for. */
  const inputFor = shallowRef<string>()
  /** A webhook's secret, while it is shown. */
  const newSecret = shallowRef<{ taskId: string; secret: string }>()

  function asksForInput(taskId: string): boolean {
    const task = data.taskById.get(taskId)
    if (task && needsInput(task)) inputFor.value = taskId
    return inputFor.value === taskId
  }

  async function run(taskId: string): Promise<void> {
    if (!asksForInput(taskId)) await attempt(() => runNow(services, taskId))
  }

  const makeSecret = (taskId: string, { ifMissing = false } = {}): Promise<unknown> =>
    attempt(async () => {
      const { hostFetch } = services
      if (ifMissing && (await callHost(hostFetch, 'GET /api/hooks/task', { taskId })).hasSecret)
        return
      const secret = await callHost(hostFetch, 'POST /api/hooks/secret', { taskId })
      newSecret.value = { taskId, secret }
    })

  const setEnabled = (taskId: string, on: boolean): Promise<unknown> =>
    attempt(() => setTaskEnabled(services, taskId, on))

  async function rehearse(taskId: string): Promise<void> {
    if (asksForInput(taskId)) return
    const trial = await attempt(() => runNow(services, taskId, { rehearse: true }))
    if (trial) navigation.go({ drawer: 'run', runId: trial.id })
  }

  function menuOf(task: Task): MenuItem[] {
    const runId = data.progress.get(task.id)?.open[0]?.runId
    const edit = (): void => navigation.go({ drawer: 'form', taskId: task.id })
    return [
      { label: 'Edit', icon: Pencil, run: edit },
      {
        label: isEventSchedule(task.schedule) ? 'Send a test event' : 'Run with input',
        icon: Send,
        run: () => (inputFor.value = task.id),
      },
      { label: 'Rehearse', icon: FlaskConical, run: () => rehearse(task.id) },
      ...(runId
        ? [{ label: 'Cancel run', icon: CircleStop, run: () => cancelRun(services, runId) }]
        : []),
      { label: 'Delete', icon: Trash, danger: true, run: () => (deleting.value = task) },
    ]
  }

  return { deleting, inputFor, newSecret, run, makeSecret, setEnabled, rehearse, menuOf }
})
