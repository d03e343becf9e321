import { memoryForget, memorySave, memorySearch } from './memory'
import { notify } from './notify'
import { readRun } from './runs'
import { editTask, scheduleTask } from './task-setup'
import { cancelTask, listTasks } from './tasks'
import { cancelTimer, currentTime, listTimers, setTimer } from './time'
import type { OwnTool } from './tool'

export const OWN_TOOLS: OwnTool[] = [
  currentTime,
  memorySave,
  memorySearch,
  memoryForget,
  setTimer,
  listTimers,
  cancelTimer,
  notify,
  scheduleTask,
  listTasks,
  cancelTask,
  editTask,
  readRun,
]
