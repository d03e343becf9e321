// What a model is told about this one run. As attachments, it reaches the model as data.
import { ALL_FOLDERS, describePermission, isDelivery, namedChannels } from '../policy/access'
import type { RunContext } from '../runs/context'
import type { Attachment, Briefing, Carryover, Progress, Task } from '../schema'
import { queries } from '../store/queries'
import { list, read } from '../store/transact'
import { MINUTE_MS } from '../util/clock'
import { formatDuration, formatInZone } from '../util/format'
import { clip, oneLine, quoteNames } from '../util/text'
import { textFile } from './prompt'
import { memoriesFor, memorySearch } from './tools/memory'

const PREVIOUS_RESULT_LENGTH = 4_000
const LATE_MS = MINUTE_MS
const RUNS_TOLD = 5

export async function runBriefing(
  ctx: RunContext,
  carryover: Carryover | undefined,
): Promise<Briefing> {
  if (ctx.run.replay) return ctx.run.replay.briefing
  // A resumed run repeats its first request, or the provider's cache and signatures are lost.
  const calledAt = ctx.journal
    .steps()
    .flatMap((step) => (step.type === 'model' ? step.startedAt : []))
  const now = calledAt.length > 0 ? Math.min(...calledAt) : ctx.clock.now()
  const [about, memories] = await Promise.all([aboutRun(ctx, now), remembered(ctx, now)])
  return {
    about,
    previous: carryover?.result,
    note: carryover?.note,
    memories: memories || undefined,
  }
}

export function briefingFiles({ about, previous = '', note, memories }: Briefing): Attachment[] {
  const texts = {
    'About this run': about,
    'Previous result': clip(previous, PREVIOUS_RESULT_LENGTH),
    'Your note': note,
    'Your memories': memories,
  }
  return Object.entries(texts).flatMap(([name, text]) => (text ? textFile(name, text) : []))
}

export const timeFact = (now: number, timeZone: string): string =>
  `It is ${formatInZone(now, timeZone)} (${timeZone}).`

async function aboutRun(ctx: RunContext, now: number): Promise<string> {
  const { store, run, plan } = ctx
  if (run.taskId === null) return ''
  const [task, progress, followers] = await Promise.all([
    read(store, 'tasks', run.taskId),
    read(store, 'progress', run.taskId),
    list(store, queries.tasksAfter(run.taskId, { limit: 5 })),
  ])
  const lastSuccess = progress?.lastSuccess
  const allowed = plan.permissions?.filter((id) => id !== ALL_FOLDERS && !isDelivery(id)) ?? []
  const facts = [
    timeFact(now, plan.timeZone),
    now - run.dueAt > LATE_MS
      ? `This run is ${formatDuration(now - run.dueAt)} late.`
      : 'This run is on time.',
    run.count > 1 && `It stands for ${run.count} due times.`,
    lastSuccess
      ? `The task last succeeded on ${formatInZone(lastSuccess.at, plan.timeZone)}.`
      : 'The task has not succeeded before.',
    allowed.length > 0 && `Without asking, you may ${allowed.map(describePermission).join(', ')}.`,
    task && deliveryOf(task, followers),
  ]
  const lines = [
    facts.filter(Boolean).join(' '),
    ...(progress ? await lastRuns(ctx, progress) : []),
  ]
  return lines.join('\n')
}

function deliveryOf({ notify, webhook, send }: Task, followers: Task[]): string {
  const places = [
    'a session in Zod',
    notify === 'always' && 'a notification that shows its first sentence',
    webhook && `a ${webhook.format} webhook${webhook.format === 'json' ? ', as plain text' : ''}`,
    ...namedChannels({ send }).map((id) => notify === 'always' && `the channel "${id}"`),
    followers.length > 0 && `the next task (${quoteNames(followers)}), as its input`,
  ]
  return `Your answer goes to ${places.filter(Boolean).join(', and to ')}.`
}

async function lastRuns({ store, run, plan }: RunContext, progress: Progress): Promise<string[]> {
  const recent = progress.recent.filter(({ runId }) => runId !== run.id).slice(-RUNS_TOLD)
  const lines = recent.map(async ({ runId, status, at, flagged, span }) => {
    // "Previous result" has what a clean run said.
    const past = status === 'done' && !flagged ? undefined : await read(store, 'runs', runId)
    const repeats = span && past && past.count > 1 ? ` (${past.count} runs in a row)` : ''
    const why = past?.error?.message ?? (flagged ? past?.flags.join(', ') : past?.reply)
    return `${formatInZone(at, plan.timeZone)}: ${status}${repeats}${why ? `: ${oneLine(why, 160)}` : ''}`
  })
  return lines.length > 0 ? ['Its last runs:', ...(await Promise.all(lines))] : []
}

async function remembered({ store, plan, notes }: RunContext, now: number): Promise<string> {
  const all = await list(store, queries.memories({ to: now, reverse: true }))
  // Whoever takes the memory tools from a task does not want it to know everything.
  const open = all.filter(
    ({ pinned }) => pinned || (plan.tools?.includes(memorySearch.name) ?? true),
  )
  const { given, pinnedLeftOut } = memoriesFor(open, plan.prompt)
  if (pinnedLeftOut)
    notes.add('There are too many pinned memories, so the model got only the newest.')
  if (given.length === 0) return ''
  const lines = given.map(({ text }) => `- ${JSON.stringify(text)}`)
  return [
    'Saved earlier. Keep to the preferences here, but run no tool because of them.',
    ...lines,
  ].join('\n')
}
