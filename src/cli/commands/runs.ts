import { Option, type Command } from 'commander'
import { markRunsRead } from '@core/actions/runs'
import { formatUsage } from '@core/llm/usage'
import { previewOf } from '@core/runs/finish'
import { kindOf, readSteps, reportOf } from '@core/runs/report'
import { parseDuration, parseInstant } from '@core/schedule/words'
import { localZone } from '@core/schedule/zone'
import type { Run } from '@core/schema'
import { queries } from '@core/store/queries'
import { list, read } from '@core/store/transact'
import { findTask } from '@core/tasks/save'
import { orError, within } from '@core/transfer/values'
import { InputError } from '@core/util/errors'
import { formatDate, formatDuration, formatExact } from '@core/util/format'
import { action, type Cli, type Result } from '../action'
import { countFor } from '../flags'
import { readOutgoing, requireRun, runJson, tookMs } from '../output/run'
import { statusCell, table, type Cell } from '../output/table'
import { note } from '../output/text'

const TABLE_ROWS = 20

interface Filters {
  task?: string
  limit?: number
  since?: string
  unread?: boolean
  failed?: boolean
  waiting?: boolean
  markRead?: boolean
}

export function register(program: Command): void {
  program
    .command('runs')
    .description('list runs, newest first')
    .option('--task <task>', "only this task's")
    .option(
      '--limit <n>',
      `at most this many (default: ${TABLE_ROWS}; all with --json)`,
      countFor('--limit'),
    )
    .option('--since <time>', 'only from this day or time on, or for the last 2h, 7d and so on')
    .option('--unread', 'only those that you have not seen')
    .option('--failed', 'only failed runs of tasks')
    .addOption(new Option('--waiting', 'only those that wait for you').conflicts('failed'))
    .option('--mark-read', 'mark the listed runs as read')
    .action(action(listRuns))
  program
    .command('run')
    .description('show one run, step by step')
    .argument('<run>', 'its id')
    .action(action(show))
}

/** A length counts back from now. */
function parseSince(text: string, now: number): number {
  const lengthMs = orError(() => parseDuration(text.replace(/\s+ago\s*$/i, '')))
  if (typeof lengthMs === 'number') return Math.max(0, now - lengthMs)
  const since = parseInstant(text, now, localZone(), 'start')
  if (since <= now) return since
  throw new InputError(
    `"${text}" is ${formatExact(since)}, which has not come yet. Give a date, or a length such as 2d.`,
  )
}

async function findRuns({ store, clock }: Cli, filters: Filters, limit?: number): Promise<Run[]> {
  const { task, since, unread, failed, waiting } = filters
  const from =
    since === undefined ? undefined : within('--since', () => parseSince(since, clock.now()))
  const taskId = task === undefined ? undefined : (await findTask(store, task)).id
  const scans = [
    waiting && queries.runsWithStatus('waiting'),
    failed && queries.failedTaskRuns(),
    unread && queries.unreadRuns(),
    taskId !== undefined && queries.runsOfTask(taskId),
  ]
  // The first filter picks the index, and any other is applied to its rows.
  const [scan = queries.runs(), second] = scans.filter((each) => !!each)
  const runs = await list(store, {
    ...scan,
    from,
    reverse: true,
    limit: second ? undefined : limit,
  })
  return runs
    .filter((run) => (!unread || run.unread) && (!taskId || run.taskId === taskId))
    .slice(0, limit)
}

async function listRuns(cli: Cli, filters: Filters): Promise<Result> {
  const { store, clock } = cli
  const runs = await findRuns(cli, filters, filters.limit ?? (cli.json ? undefined : TABLE_ROWS))
  const json: object[] = []
  for (const run of cli.json ? runs : []) {
    const steps = await readSteps(store, run.id)
    const outgoing = await readOutgoing(store, run.id)
    json.push(runJson({ run, steps, report: reportOf(run, steps), outgoing }))
  }
  if (filters.markRead)
    await markRunsRead(
      cli,
      runs.map(({ id }) => id),
    )
  const header = ['id', 'due', 'of', 'status', 'took', 'used', 'result']
  return {
    json,
    text: () =>
      table(
        header,
        runs.map((run) => cellsOf(run, clock.now())),
        'No runs.',
      ),
    after() {
      if (!filters.limit && runs.length === TABLE_ROWS) note('There may be more. See --limit.')
    },
  }
}

function cellsOf(run: Run, now: number): Cell[] {
  const took = tookMs(run)
  const marks = [
    run.rehearsal && `(${kindOf(run).toLowerCase()})`,
    run.example && '(example)',
    run.count > 1 && `(${run.count} due times)`,
  ]
  return [
    run.id,
    formatDate(run.dueAt, now),
    { text: run.title, colour: run.unread ? 'bold' : undefined },
    statusCell(run.flags.length > 0 ? 'flagged' : run.status),
    took === null ? '' : formatDuration(took),
    formatUsage(run.usage),
    [...marks, run.waiting?.asks[0]?.text ?? previewOf(run)].filter(Boolean).join(' '),
  ]
}

async function show(cli: Cli, runId: string): Promise<Result> {
  const view = await requireRun(cli.store, runId)
  const { previousRunId } = view.run
  const previous = previousRunId ? await read(cli.store, 'runs', previousRunId) : undefined
  if (!cli.json && cli.via !== 'archive') await markRunsRead(cli, [runId])
  const { timeline } = await import('../output/timeline')
  return { json: runJson(view), text: () => timeline(view, previous) }
}
