import type { Command } from 'commander'
import { cancelTimer } from '@core/actions/timers'
import { timingProblems } from '@core/schedule/check'
import { describeDuration, describeInstant } from '@core/schedule/describe'
import { dueBetween, upcoming } from '@core/schedule/next'
import { parseDuration, parseInstant } from '@core/schedule/words'
import { checkedZone, localZone } from '@core/schedule/zone'
import { UNTIL_RESUMED, type Timer } from '@core/schema'
import { queries } from '@core/store/queries'
import { updateSettings } from '@core/store/settings'
import { list, read } from '@core/store/transact'
import { describeTiming } from '@core/tasks/triggers'
import { TIMING_KEYS } from '@core/transfer/task-options'
import { timingFromSpec } from '@core/transfer/timing-spec'
import { within } from '@core/transfer/values'
import { DAY_MS } from '@core/util/clock'
import { formatDate, formatExact, plural } from '@core/util/format'
import { action, noteIfNothingRuns, noteIfPaused, type Cli, type Result } from '../action'
import { addKeys, countFor, specOf } from '../flags'
import { table } from '../output/table'
import { inline, iso } from '../output/text'

/** The limit for each task, so that a frequent one does not bury the others. */
const MOST_LISTED = 14

export function register(program: Command): void {
  const { after, ...keys } = TIMING_KEYS
  addKeys(program.command('next'), { Schedule: keys })
    .description("show a schedule's coming times, and store nothing")
    .option('--from <time>', 'count from here (default: now)')
    .option('--count <n>', 'how many', countFor('--count', 10_000), 5)
    .action(action(next))
  program
    .command('upcoming')
    .description('show what is due in the coming days')
    .option('--days <n>', 'how far to look', countFor('--days', 366), 7)
    .action(action(listUpcoming))
  program
    .command('pause')
    .description('start no scheduled run for a while, or until resumed')
    .argument('[length]', 'such as 1h')
    .action(action(pause))
  program.command('resume').description('end a pause').action(action(resume))
  program
    .command('timers')
    .description('list the reminders that chats and runs have set')
    .action(action(listTimers))
    .command('cancel')
    .description('cancel a timer')
    .argument('<id>')
    .action(action(cancel))
}

async function next(
  { clock }: Cli,
  { from, count, ...flags }: { from?: string; count: number; tz?: string },
): Promise<Result> {
  const zone = checkedZone(flags.tz ?? localZone())
  const start = within('--from', () =>
    from === undefined ? clock.now() : parseInstant(from, clock.now(), zone, 'start'),
  )
  const timing = { ...timingFromSpec(specOf(flags), start), anchorAt: start }
  const [problem] = timingProblems(timing, start)
  if (problem) throw problem
  const times = upcoming(timing, start, count)
  const rows = times.map((at) => [describeInstant(at, zone), iso(at) ?? ''])
  return { json: times.map(iso), text: () => `${describeTiming(timing)}\n${table([], rows)}` }
}

async function listUpcoming(cli: Cli, { days }: { days: number }): Promise<Result> {
  const { store, clock } = cli
  await noteIfPaused(cli)
  const now = clock.now()
  const to = now + days * DAY_MS
  const due: { at: number; taskId: string; name: string; more: number }[] = []
  for (const { id, nextDueAt } of await list(store, queries.progressByDueTime({ to }))) {
    const task = await read(store, 'tasks', id)
    if (!task || nextDueAt === null) continue
    const later = upcoming(task, Math.max(now, nextDueAt), MOST_LISTED - 1).filter((at) => at <= to)
    const more = dueBetween(task, later.at(-1) ?? to, to, 0).count - 1
    const times = [nextDueAt, ...later]
    for (const at of times) {
      due.push({ at, taskId: id, name: task.name, more: at === times.at(-1) ? more : 0 })
    }
  }
  due.sort((a, b) => a.at - b.at)
  const row = ({ at, name, more }: (typeof due)[number]): string[] => [
    formatDate(at, now),
    name,
    at < now ? 'overdue' : more > 0 ? `and ${plural(more, 'more time')}` : '',
  ]
  return {
    json: due.map((each) => ({ ...each, at: iso(each.at) })),
    text: () =>
      table(['due', 'task', ''], due.map(row), `Nothing is due within ${plural(days, 'day')}.`),
  }
}

async function pause({ store, clock }: Cli, length: string | undefined): Promise<Result> {
  const until = length === undefined ? null : clock.now() + parseDuration(length)
  const json = { paused: true, until: iso(until) }
  await updateSettings(store, { pausedUntil: until ?? UNTIL_RESUMED })
  return {
    json,
    text: () => `All tasks are paused until ${until ? formatExact(until) : '`zod resume`'}.`,
  }
}

async function resume(cli: Cli): Promise<Result> {
  await updateSettings(cli.store, { pausedUntil: null })
  await noteIfNothingRuns(cli)
  return { json: { paused: false, until: null }, text: () => 'Tasks run again when they are due.' }
}

function timerJson({ id, message, dueAt, everyMs, taskId, sessionId }: Timer): object {
  return { id, message, dueAt: iso(dueAt), everyMs, taskId: taskId ?? null, sessionId }
}

async function listTimers({ store, clock }: Cli): Promise<Result> {
  const timers = await list(store, queries.timersByDueTime())
  const rows = await Promise.all(
    timers.map(async ({ id, message, dueAt, everyMs, taskId }) => [
      id,
      formatDate(dueAt, clock.now()),
      everyMs === null ? '' : describeDuration(everyMs),
      taskId === undefined ? '' : ((await read(store, 'tasks', taskId))?.name ?? ''),
      message,
    ]),
  )
  return {
    json: timers.map(timerJson),
    text: () => table(['id', 'due', 'every', 'task', 'message'], rows, 'There are no timers.'),
  }
}

async function cancel(cli: Cli, id: string): Promise<Result> {
  const timer = await cancelTimer(cli, id)
  return { json: timerJson(timer), text: () => `Cancelled "${inline(timer.message)}".` }
}
