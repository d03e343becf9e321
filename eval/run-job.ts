// Runs one job through the real host, scheduler and tools, in a profile of its own.
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { sendChat } from '@core/actions/chat'
import { decide, runNow } from '@core/actions/runs'
import { saveMemory } from '@core/agent/tools/memory'
import { allowFolder } from '@core/api/calls'
import type { ApiContext } from '@core/api/client'
import { createHostTools } from '@core/api/tools'
import { createModels } from '@core/llm'
import { confirmApprovedCommands } from '@core/policy/commands'
import { createScheduler } from '@core/runner/scheduler'
import { readRun, type RunView } from '@core/runs/report'
import type { Decision, Run, RunStatus, ToolCallReport, Usage } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { list, transact } from '@core/store/transact'
import { newDraft } from '@core/tasks/draft'
import { saveTask } from '@core/tasks/save'
import { DAY_MS, sleep, systemClock } from '@core/util/clock'
import { oneLine } from '@core/util/text'
import { listen } from '../tests/support/site'
import type { Outcome } from './checks'
import type { Job } from './jobs'
import { openProfile, type ConfiguredModel } from './model'

export interface JobResult {
  name: string
  heldOut: boolean
  /** Null when it passed. */
  failure: string | null
  /** The model that answered, or null if no call of it succeeded. */
  model: string | null
  status: RunStatus
  reply: string
  toolCalls: ToolCallReport[]
  usage: Usage
  tookMs: number
}

export interface JobOptions {
  model: ConfiguredModel
  /** An empty folder, which the caller removes. */
  folder: string
  timeoutMs: number
}

const POLL_MS = 100
const DAILY = { kind: 'daily', time: '09:00' } as const

export async function runJob(job: Job, options: JobOptions): Promise<JobResult> {
  const files = join(options.folder, 'files')
  const profile = await openProfile(join(options.folder, 'profile'), {})
  const ctx = { ...profile, clock: systemClock }
  const site = await listen(({ url = '' }, response) => {
    const page = job.pages?.[url]
    response.writeHead(page ? 200 : 404, { 'content-type': 'text/html' }).end(page ?? 'Not found')
  })
  try {
    await fillProfile(ctx, job, options.model, files)
    const queued = await queueRun(ctx, job, job.prompt.replaceAll('{site}', site.origin))
    const startedAt = Date.now()
    const { run, report } = await runToEnd(ctx, job, queued.id, options)
    const tookMs = Date.now() - startedAt
    const { toolCalls } = report
    const outcome = { run, toolCalls, ...(await readState(ctx, run, files)) }
    return {
      name: job.name,
      heldOut: job.heldOut ?? false,
      failure: failureOf(job, outcome) ?? null,
      model: report.model?.model ?? null,
      ...{ status: run.status, reply: run.reply, toolCalls, usage: run.usage, tookMs },
    }
  } finally {
    await site.close()
    await profile.close()
  }
}

function failureOf({ ends, expect }: Job, outcome: Outcome): string | undefined {
  const { status, error, reply, flags } = outcome.run
  if (status === 'cancelled') return 'ran out of time'
  if (status === 'failed' && ends !== 'failed') return `failed: ${error?.message}`
  if (flags.includes('round-limit')) return 'used every tool round'
  if (flags.includes('repeated-call')) return 'kept repeating a call'
  const unmet = expect.map((check) => check(outcome)).find(Boolean)
  if (unmet || status === (ends ?? 'done')) return unmet
  return `ended ${status} instead of ${ends ?? 'done'}: "${oneLine(reply, 100)}"`
}

async function fillProfile(
  ctx: ApiContext,
  job: Job,
  model: ConfiguredModel,
  files: string,
): Promise<void> {
  await transact(ctx.store, (tx) => model.providers.forEach((row) => tx.put('providers', row)))
  await updateSettings(ctx.store, { defaultModel: model.ref })
  await mkdir(files, { recursive: true })
  await allowFolder(ctx.hostFetch, files)
  for (const [name, text] of Object.entries(job.files ?? {}))
    await writeFile(join(files, name), text)
  for (const text of job.memories ?? []) await saveMemory(ctx, { text })
  for (const name of job.tasks ?? [])
    await saveTask(ctx, newDraft({ name, prompt: name, schedule: DAILY }))
}

async function queueRun(ctx: ApiContext, { task, rounds }: Job, prompt: string): Promise<Run> {
  if (!task) return sendChat(ctx, { text: prompt, rounds })
  const { onlyIfNews, previousResult: result } = task
  const { id } = await saveTask(ctx, newDraft({ prompt, schedule: DAILY, onlyIfNews, rounds }))
  // Written directly, so that the job does not depend on how the model did in an earlier run.
  await transact(ctx.store, async (tx) => {
    const progress = await tx.get('progress', id)
    if (!progress || !result) return
    const lastSuccess = { runId: 'previous', at: ctx.clock.now() - DAY_MS }
    tx.put('progress', { ...progress, lastSuccess })
    tx.put('carryover', { id, result })
  })
  return runNow(ctx, id)
}

/** Plays the user's part in approvals, and cancels the run when its time is up. */
async function runToEnd(
  ctx: ApiContext,
  job: Job,
  runId: string,
  { model, timeoutMs }: JobOptions,
): Promise<RunView> {
  const scheduler = createScheduler({
    store: ctx.store,
    clock: ctx.clock,
    models: createModels({ ...ctx, hostFetch: model.hostFetch }),
    hostTools: createHostTools(ctx.hostFetch),
    // As in the app, where the model is told of cards.
    runner: 'page',
    isPreferred: () => true,
    onError: console.error,
  })
  const timer = setTimeout(() => scheduler.stop(runId).catch(console.error), timeoutMs)
  try {
    for (; ; await sleep(ctx.clock, POLL_MS)) {
      await scheduler.start(runId)
      const view = await readRun(ctx.store, runId)
      if (!view) throw new Error(`The run of ${job.name} is gone.`)
      if (view.run.finishedAt !== null) return view
      const decisions = view.run.waiting?.asks.map(({ stepKey, name }): [string, Decision] => [
        stepKey,
        job.approves?.includes(name) ? 'once' : 'reject',
      ])
      if (!decisions) continue
      await confirmApprovedCommands(ctx.hostFetch, view.run, Object.fromEntries(decisions))
      await decide(ctx, runId, Object.fromEntries(decisions))
    }
  } finally {
    clearTimeout(timer)
    await scheduler.close()
  }
}

async function readState(
  { store }: ApiContext,
  run: Run,
  folder: string,
): Promise<Omit<Outcome, 'run' | 'toolCalls'>> {
  const files: Outcome['files'] = {}
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isFile()) files[entry.name] = await readFile(join(folder, entry.name), 'utf8')
  }
  const tasks = await list(store, { table: 'tasks', index: 'id' })
  return {
    files,
    tasks: tasks.filter(({ id }) => id !== run.taskId),
    memories: await list(store, { table: 'memory', index: 'id' }),
    timers: await list(store, { table: 'timers', index: 'id' }),
  }
}
