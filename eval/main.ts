// `npm run eval`: runs the jobs on the configured model, and prints the score.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, CommanderError } from 'commander'
import { addUsage, formatUsage, NO_USAGE } from '@core/llm/usage'
import { parseDuration } from '@core/schedule/words'
import { parseCount, within } from '@core/transfer/values'
import { InputError, messageOf } from '@core/util/errors'
import { formatDuration } from '@core/util/format'
import { inline } from '../src/cli/output/text'
import { JOBS, type Job } from './jobs'
import { openModel } from './model'
import { runJob, type JobResult } from './run-job'

interface Options {
  repeat: string
  timeout: string
  tuning?: boolean
  json?: boolean
}

const NAME_WIDTH = Math.max(...JOBS.map(({ name }) => name.length))

async function evaluate(names: string[], options: Options): Promise<void> {
  const jobs = (names.length > 0 ? names.map(findJob) : JOBS).filter(
    ({ heldOut }) => !(options.tuning && heldOut),
  )
  if (jobs.length === 0) throw new InputError('--tuning leaves out every job that you named.')
  const repeat = within('--repeat', () => parseCount(options.repeat))
  const timeoutMs = within('--timeout', () => parseDuration(options.timeout))

  const root = mkdtempSync(join(tmpdir(), 'zod-eval-'))
  process.on('exit', () => rmSync(root, { recursive: true, force: true }))
  // Node skips exit handlers when a signal ends it.
  process.on('SIGINT', () => process.exit(130)).on('SIGTERM', () => process.exit(143))

  const model = await openModel(process.env, join(root, 'model'))
  const results: JobResult[] = []
  try {
    for (const job of Array.from({ length: repeat }, () => jobs).flat()) {
      // The system prompt names the folder, so with one path for all jobs the provider can cache it.
      const folder = join(root, 'job')
      rmSync(folder, { recursive: true, force: true })
      const result = await runJob(job, { model, folder, timeoutMs })
      // A bad key or a server that is down says nothing about the model, so it gets no score.
      if (result.status === 'failed' && result.model === null)
        throw new Error(
          `The model did not answer, so there is no score. ${job.name} ${result.failure}`,
        )
      results.push(result)
      if (!options.json) console.log(resultLine(result))
    }
  } finally {
    await model.close()
  }
  printSummary(results, model.ref.model, options)
}

function findJob(name: string): Job {
  const job = JOBS.find((known) => known.name === name)
  if (job) return job
  throw new InputError(
    `No job is named "${name}". The jobs: ${JOBS.map((it) => it.name).join(', ')}.`,
  )
}

function resultLine({ name, failure, tookMs }: JobResult): string {
  const columns = [
    failure ? 'FAIL' : 'pass',
    name.padEnd(NAME_WIDTH),
    formatDuration(tookMs).padStart(8),
    inline(failure ?? ''),
  ]
  return columns.join('  ').trimEnd()
}

const scoreOf = (results: JobResult[]): { passed: number; total: number } => ({
  passed: results.filter(({ failure }) => failure === null).length,
  total: results.length,
})

function printSummary(results: JobResult[], asked: string, { json }: Options): void {
  const model = results.find((result) => result.model)?.model ?? asked
  const score = scoreOf(results)
  const heldOut = scoreOf(results.filter((result) => result.heldOut))
  const usage = results.reduce((sum, result) => addUsage(sum, result.usage), NO_USAGE)
  const tookMs = results.reduce((sum, result) => sum + result.tookMs, 0)
  if (json)
    return console.log(
      JSON.stringify({ model, ...score, heldOut, usage, tookMs, results }, null, 2),
    )
  const held = heldOut.total > 0 ? ` (held out: ${heldOut.passed} of ${heldOut.total})` : ''
  console.log(`\n${inline(model)}: ${score.passed} of ${score.total} passed${held}`)
  console.log(`${formatUsage(usage)} · ${formatDuration(tookMs)}`)
}

await new Command('npm run eval --')
  .description('Run small jobs with checkable outcomes on the configured model.')
  .argument('[job...]', 'default: all of them')
  .option('--repeat <n>', 'run each job this many times', '1')
  .option('--timeout <length>', 'fail a job that takes longer', '5m')
  .option('--tuning', 'leave out the held-out jobs')
  .option('--json', 'print one JSON value, with each answer and tool call')
  .exitOverride()
  .action(evaluate)
  .parseAsync()
  .catch((error: unknown) => {
    if (error instanceof CommanderError) return void (process.exitCode = error.exitCode && 2)
    console.error(inline(messageOf(error)))
    process.exitCode = error instanceof InputError ? 2 : 1
  })
