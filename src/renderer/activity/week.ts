import type { Task } from '@core/schema'
import { dueBetween, nextOccurrence } from '@core/schedule/next'

interface Entry {
  task: Task
  firstAt: number
}

export interface Day {
  startAt: number
  /** One for each task that is due that day, earliest first. */
  entries: Entry[]
}

const TASKS_AT_A_TIME = 50

const midnight = (at: number, days: number): number => new Date(at).setHours(24 * days, 0, 0, 0)

/** An edit replaces the task's object, so what is known here is never of an older schedule. */
const known = new WeakMap<Task, { afterMs: number; endAt: number; times: number[] }>()

/** The first due time of each day. It is worked out again only when one of them has passed. */
function firstTimes(task: Task, afterMs: number, endAt: number): number[] {
  const last = known.get(task)
  if (last?.endAt === endAt && last.afterMs <= afterMs && afterMs < (last.times[0] ?? Infinity)) {
    return last.times
  }
  const times: number[] = []
  let next = nextOccurrence(task, afterMs)
  while (next !== null && next < endAt) {
    times.push(next)
    next = nextOccurrence(task, midnight(next, 1) - 1)
  }
  known.set(task, { afterMs, endAt, times })
  return times
}

/** Today and the six days after it, in the computer's zone, with the due times after `afterMs`. */
export async function weekOf(tasks: Task[], now: number, afterMs: number): Promise<Day[]> {
  const endAt = midnight(now, 7)
  const entries: Entry[] = []
  for (const [index, task] of tasks.entries()) {
    // A thousand tasks in one go would freeze the page.
    if ((index + 1) % TASKS_AT_A_TIME === 0) await new Promise((resume) => setTimeout(resume))
    for (const firstAt of firstTimes(task, afterMs, endAt)) entries.push({ task, firstAt })
  }
  entries.sort((a, b) => a.firstAt - b.firstAt)
  return Array.from({ length: 7 }, (_, day) => {
    const [startAt, nextAt] = [midnight(now, day), midnight(now, day + 1)]
    return {
      startAt,
      entries: entries.filter(({ firstAt }) => firstAt >= startAt && firstAt < nextAt),
    }
  })
}

/** Apart from the week, because only the few entries that are shown need it. */
export const runsThatDay = ({ task, firstAt }: Entry): number =>
  dueBetween(task, firstAt, midnight(firstAt, 1) - 1, 0).count
