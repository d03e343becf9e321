import { Option, type Command } from 'commander'
import { markRunsRead } from '@core/actions/runs'
import { formatUsage } from '@core/llm/usage'
import { previewOf } from '@core/runs/finish'
import { readSteps, reportOf } from '@core/runs/report'
import type { Run } from '@core/schema'
import type { Store } from '@core/store/port'
import { queries } from '@core/store/queries'
import { list, read } from '@core/store/transact'
import { findTask } from '@core/tasks/save'
import { formatDate, formatDuration } from '@core/util/format'
import { action, type Cli, type Result } from '../action'
import { countFor } from '../flags'
import { requireRun, runJson, tookMs } from '../output/run'
import { statusCell, table, type Cell } from '../output/table'
import { note } from '../output/text'

const TABLE_ROWS = 20

interface Filters {
  task?: string
  limit?: number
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

async function findRuns(store: Store, filters: Filters, limit?: number): Promise<Run[]> {
  const { task, unread, failed, waiting } = filters
  const taskId = task === undefined ? undefined : (await findTask(store, task)).id
  const scans = [
    waiting && queries.runsWithStatus('waiting'),
    failed && queries.failedTaskRuns(),
    unread && queries.unreadRuns(),
    taskId !== undefined && queries.runsOfTask(taskId),
  ]
  // The first filter picks the index, and any other is applied to its rows.
  const [scan = queries.runs(), second] = scans.filter((each) => !!each)
  const runs = await list(store, { ...scan, reverse: true, limit: second ? undefined : limit })
  return runs
    .filter((run) => (!unread || run.unread) && (!taskId || run.taskId === taskId))
    .slice(0, limit)
}

async function listRuns(cli: Cli, filters: Filters): Promise<Result> {
  const { store, clock } = cli
  const runs = await findRuns(store, filters, filters.limit ?? (cli.json ? undefined : TABLE_ROWS))
  const json: object[] = []
  for (const run of cli.json ? runs : []) {
    const steps = await readSteps(store, run.id)
    json.push(runJson({ run, steps, report: reportOf(run, steps) }))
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
  const marks = [run.rehearsal && '(rehearsal)', run.count > 1 && `(${run.count} due times)`]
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
