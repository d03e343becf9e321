import type { Task } from '@core/records'
import { dueBetween, nextOccurrence } from '@core/schedule/next'

export interface Day {
  startAt: number
  /** One for each task that is due that day, earliest first. */
  entries: { task: Task; firstAt: number; count: number }[]
}

/** Today and the six days after it, in the computer's zone, with the due times after `afterMs`. */
export function weekOf(tasks: Task[], now: number, afterMs: number): Day[] {
  const midnight = (days: number): number => new Date(now).setHours(24 * days, 0, 0, 0)
  return Array.from({ length: 7 }, (_, day) => {
    const [startAt, endAt] = [midnight(day), midnight(day + 1) - 1]
    const entries = tasks.flatMap((task) => {
      const firstAt = nextOccurrence(task, Math.max(afterMs, startAt - 1))
      if (firstAt === null || firstAt > endAt) return []
      return [{ task, firstAt, count: dueBetween(task, firstAt, endAt, 1).count }]
    })
    return { startAt, entries: entries.sort((a, b) => a.firstAt - b.firstAt) }
  })
}
