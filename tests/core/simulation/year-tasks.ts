import type { TaskDraft } from '@core/tasks/draft'
import { DAY, every, HOUR, MINUTE } from '../world'

/** Every due time below is on a quarter of an hour. */
const QUARTER = 15 * MINUTE

const formats = new Map<string, Intl.DateTimeFormat>()

/** `2030-03-31` and `02:30`. */
function localTime(at: number, timeZone: string) {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' })
  formats.set(timeZone, format)
  const [date, time] = format.format(at).split(' ') as [string, string]
  return { date, time, weekday: new Date(date).getUTCDay() }
}

type IsDue = (at: number) => boolean

/** Due when the local clock first reaches the time, which also covers a skipped or a repeated hour. */
const reaches =
  (
    zone: string,
    time: string,
    onDay: (day: ReturnType<typeof localTime>) => boolean = () => true,
  ): IsDue =>
  (at) => {
    const reached = (when: number) =>
      localTime(when, zone).time >= time && localTime(when, zone).date
    const earlier = [1, 2, 3, 4].map((quarters) => reached(at - quarters * QUARTER))
    return !!reached(at) && !earlier.includes(reached(at)) && onDay(localTime(at, zone))
  }

/** A dozen typical tasks, each with a count of its due times that shares no code with the scheduler. */
export function typicalTasks(start: number, end: number, page: string) {
  const each =
    (ms: number): IsDue =>
    (at) =>
      (at - start) % ms === 0
  const daily = (timeZone: string, time: string) => ({
    timeZone,
    schedule: { kind: 'daily', time } as const,
    isDue: reaches(timeZone, time),
  })
  const writes = { prompt: 'Append to the log.', grants: ['write_file'] }
  const late = start + Math.floor((0.8 * (end - start)) / DAY) * DAY + 2 * HOUR

  const tasks: (Partial<TaskDraft> & { id: string; isDue: IsDue })[] = [
    { id: 'paris', ...daily('Europe/Paris', '02:30'), ...writes },
    { id: 'sydney', ...daily('Australia/Sydney', '02:30'), ...writes, catchUp: 'all' },
    {
      id: 'brief',
      timeZone: 'Europe/Paris',
      delivery: { kind: 'kept' },
      schedule: { kind: 'weekly', days: [1, 2, 3, 4, 5], time: '10:00' },
      isDue: reaches('Europe/Paris', '10:00', ({ weekday }) => weekday >= 1 && weekday <= 5),
    },
    {
      id: 'invoice',
      ...writes,
      schedule: { kind: 'cron', expression: '0 12 1 * *' },
      isDue: reaches('UTC', '12:00', ({ date }) => date.endsWith('-01')),
    },
    {
      id: 'after-brief',
      ...writes,
      schedule: { kind: 'after', taskId: 'brief' },
      isDue: () => false,
    },
    {
      id: 'watch',
      schedule: every(30 * MINUTE),
      isDue: each(30 * MINUTE),
      watch: { source: { kind: 'path', path: page }, stopAfterReport: false },
    },
    {
      id: 'news',
      prompt: 'Any news?',
      onlyIfNews: true,
      schedule: every(3 * HOUR),
      isDue: each(3 * HOUR),
      catchUp: 'skip',
    },
    {
      id: 'capped',
      prompt: 'Be thorough.',
      schedule: every(4 * HOUR),
      isDue: each(4 * HOUR),
      runBudget: { usd: 0.05 },
    },
    {
      id: 'daily-cap',
      prompt: 'Be thorough.',
      schedule: every(2 * HOUR),
      isDue: each(2 * HOUR),
      dailyBudget: { tokens: 12_000 },
      delivery: { kind: 'kept' },
    },
    { id: 'unanswered', prompt: 'Append to the log.', ...daily('America/New_York', '09:00') },
    {
      id: 'ends',
      ...writes,
      schedule: every(6 * HOUR),
      endsAt: late,
      isDue: (at) => at <= late && each(6 * HOUR)(at),
    },
    { id: 'once', ...writes, schedule: { kind: 'once', at: late }, isDue: (at) => at === late },
  ]
  return tasks.map(({ isDue, ...draft }) => ({
    draft: { name: draft.id, ...draft },
    dueTimesUpTo(now: number) {
      let count = 0
      for (let at = start + QUARTER; at <= now; at += QUARTER) count += Number(isDue(at))
      return count
    },
  }))
}
