// Imports the jobs of another scheduler. They only add: no task that is here is replaced.
import type { ApiContext } from '../../api/client'
import type { Task } from '../../schema'
import { everyRow } from '../../store/transact'
import { draftProblems, nameOf, type TaskDraft } from '../../tasks/draft'
import { InputError } from '../../util/errors'
import { MAX_TASKS } from '../../util/limits'
import { planTaskFile } from '../import-tasks'
import type { ImportPlan, JobFormat } from '../plan'
import { draftFromSpec, readKnown, specOfTask, type Known, type TaskSpec } from '../task-options'
import { freeName, orError } from '../values'
import { isCrontab, readCrontab } from './crontab'
import { leftOut } from './job'
import { isOpenClaw, readOpenClaw } from './openclaw'

export const jobFormatOf = (text: string): JobFormat | undefined =>
  isOpenClaw(text) ? 'openclaw' : isCrontab(text) ? 'crontab' : undefined

export async function planJobs(
  ctx: ApiContext,
  format: JobFormat,
  text: string,
  path?: string,
): Promise<ImportPlan> {
  const known = await readKnown(ctx.store)
  const { jobs, notes } =
    format === 'crontab' ? readCrontab(text, path) : readOpenClaw(text, known.providers)
  if (jobs.filter(({ spec }) => spec).length > MAX_TASKS)
    throw new InputError(`The limit is ${MAX_TASKS.toLocaleString('en')} tasks.`)
  const here = await everyRow(ctx.store, 'tasks')
  const takeTwin = twinsAmong(here)
  const names = new Set(here.map(({ name }) => name.toLowerCase()))
  const firstPlaces = new Map<string, string>()
  const [tasks, differences, present]: [TaskSpec[], string[], string[]] = [[], [], []]

  for (const job of jobs) {
    const { place, spec } = job
    const tell = (told: string[]): void =>
      void (told.length > 0 && differences.push(`${place}: ${told.join(' ')}`))
    if (!spec) {
      tell(job.differences)
      continue
    }
    const draft = orError(() => checkedDraft(spec, known, ctx.clock.now()))
    if (draft instanceof InputError) {
      tell(leftOut(place, draft.message).differences)
      continue
    }
    const twin = takeTwin(draft)
    // Importing again is how the user gives the access that was declined the first time.
    const wasDeclined = twin && (twin.withheld?.length || (spec.webhook && !twin.webhook))
    if (twin && wasDeclined) tasks.push({ ...specOfTask(twin, known), webhook: spec.webhook })
    else if (twin) present.push(`${place} is here already, as "${twin.name}".`)
    else {
      const identity = JSON.stringify([workOf(draft), timesOf(draft)])
      const first = firstPlaces.get(identity)
      firstPlaces.set(identity, first ?? place)
      tell([...job.differences, ...(first ? [`${first} is the same job. Each gets a task.`] : [])])
      tasks.push({ ...spec, name: freeName(nameOf(spec), names), disabled: true })
    }
  }
  const plan = await planTaskFile(ctx, { harnesses: [], tasks })
  return { ...plan, differences, notes: [...present, ...(tasks.length > 0 ? notes : [])] }
}

function checkedDraft(spec: TaskSpec, known: Known, now: number): TaskDraft {
  const draft = draftFromSpec({ ...spec, name: nameOf(spec) }, known, now)
  const [problem] = draftProblems(draft, now)
  if (problem) throw problem
  return draft
}

const workOf = ({ command, prompt }: TaskDraft): string => command ?? prompt
const timesOf = ({ schedule }: TaskDraft): string => JSON.stringify(Object.entries(schedule).sort())

/**
 * Finds the task that an earlier import made of a job, each task once. It has the job's work, and
 * still its name or its schedule.
 */
function twinsAmong(tasks: Task[]): (draft: TaskDraft) => Task | undefined {
  const byWork = new Map<string, Set<Task>>()
  for (const task of tasks)
    byWork.set(workOf(task), (byWork.get(workOf(task)) ?? new Set<Task>()).add(task))
  return (draft) => {
    const candidates = [...(byWork.get(workOf(draft)) ?? [])]
    const twin =
      candidates.find((task) => timesOf(task) === timesOf(draft)) ??
      candidates.find(({ name }) => name === draft.name)
    if (twin) byWork.get(workOf(draft))?.delete(twin)
    return twin
  }
}
