// Reads OpenClaw's cron/jobs.json, which is JSON5, or what `openclaw cron list --all --json` prints.
import JSON5 from 'json5'
import * as z from 'zod/mini'
import type { Effort, Provider } from '../../schema'
import { InputError, messageOf } from '../../util/errors'
import { isObject } from '../../util/json'
import { oneLine } from '../../util/text'
import type { TaskSpec } from '../task-options'
import { orError, sameName, type ModelSpec } from '../values'
import {
  commandWith,
  isVariableName,
  leftOut,
  LONG_DEADLINE,
  shellWord,
  type Job,
  type JobFile,
} from './job'

const text = z.nullish(z.string())
const number = z.nullish(z.coerce.number())

/** Loose, so that a key which is not read here can be named in the preview. */
const JobSchema = z.looseObject({
  enabled: z.nullish(z.boolean()),
  agentId: text,
  sessionTarget: text,
  schedule: z.looseObject({
    kind: text,
    at: z.nullish(z.union([z.string(), z.number()])),
    /** Before 2026, in place of `at`. */
    atMs: number,
    everyMs: number,
    anchorMs: number,
    expr: text,
    tz: text,
  }),
  payload: z.looseObject({
    kind: z.string(),
    message: text,
    text,
    model: text,
    thinking: text,
    timeoutSeconds: number,
    argv: z.nullish(z.array(z.string())),
    cwd: text,
    env: z.nullish(z.record(z.string(), z.string())),
    input: text,
    /** These three came before `delivery`. */
    deliver: z.nullish(z.boolean()),
    channel: text,
    to: text,
  }),
  delivery: z.nullish(z.looseObject({ mode: text, channel: text, to: text })),
})
type OpenClawJob = z.infer<typeof JobSchema>

/** Its bookkeeping, and settings that make no difference here. */
const IGNORED =
  /^(id|jobId|name|displayName|description|(created|updated)AtMs|state|status|(next|last)[A-Z]\w*|wakeMode|deleteAfterRun|sessionKey|owner|declarationKey|configRevision|bestEffort\w*|accountId|threadId|toolsAllowIsDefault)$/

const EFFORT_OF: Record<string, Effort> = {
  off: 'none',
  minimal: 'low',
  low: 'low',
  medium: 'medium',
  high: 'high',
  xhigh: 'high',
}

export const isOpenClaw = (content: string): boolean =>
  /^\s*(\/[/*].*\s*)*[{[]/.test(content) &&
  /\b(jobs|payload)["']?\s*:\s*[[{]/.test(content) &&
  !/\b(tasks|harnesses)["']?\s*:\s*\[/.test(content)

export function readOpenClaw(content: string, providers: Provider[]): JobFile {
  const file = parse(content)
  const entries: unknown = isObject(file) ? (file.jobs ?? (file.payload && [file])) : file
  if (!Array.isArray(entries))
    throw new InputError('This is not a jobs file of OpenClaw\'s: it has no list of "jobs".')
  const jobs = entries.filter(Boolean).map((entry: unknown, index): Job => {
    const name = isObject(entry) && typeof entry.name === 'string' ? entry.name.trim() : ''
    const place = name ? `"${oneLine(name, 60)}"` : `Job ${index + 1}`
    const job = orError(() => jobOf(entry, name, providers))
    return job instanceof InputError ? leftOut(place, job.message) : { place, ...job }
  })
  const notes = [
    isObject(file) && file.hasMore === true && 'OpenClaw has more jobs than this list holds.',
    'The tasks are switched off. Disable a job in OpenClaw before you switch its task on, or both will run it.',
    "OpenClaw's skills, memory, workspace and permissions do not come along. Rehearse a task to see what it needs.",
  ]
  return { jobs, notes: notes.filter((note) => note !== false) }
}

function parse(content: string): unknown {
  try {
    return JSON5.parse(content)
  } catch (error) {
    throw new InputError(`This is not valid JSON: ${messageOf(error).replace('JSON5: ', '')}.`)
  }
}

function jobOf(entry: unknown, name: string, providers: Provider[]): Omit<Job, 'place'> {
  const { data: job, error } = JobSchema.safeParse(entry)
  if (!job) {
    const key = error.issues[0]?.path.join('.')
    throw new InputError(key ? `Its "${key}" is missing, or cannot be read.` : 'It is not a job.')
  }
  const differences: string[] = []
  const tell = (difference: string): void => void differences.push(difference)
  const { timeoutSeconds } = job.payload
  const spec: TaskSpec = {
    name,
    ...scheduleOf(job.schedule, tell),
    ...workOf(job.payload, providers, tell),
    ...deliveryOf(job, tell),
    deadline: timeoutSeconds
      ? `${timeoutSeconds}s`
      : timeoutSeconds === 0
        ? LONG_DEADLINE
        : undefined,
  }
  if (job.enabled === false) tell('It was disabled in OpenClaw too.')
  if (job.agentId && job.agentId !== 'main') tell(`Zod has no agent "${job.agentId}".`)
  const unread = unreadKeys(job)
  if (unread.length > 0) tell(`These have no equal, and are not used: ${unread.join(', ')}.`)
  return { spec, differences }
}

type Tell = (difference: string) => void

function scheduleOf(schedule: OpenClawJob['schedule'], tell: Tell): TaskSpec {
  const { at, atMs, everyMs, anchorMs, expr, tz } = schedule
  const kind = schedule.kind?.trim().toLowerCase() ?? (expr ? 'cron' : everyMs ? 'every' : 'at')
  switch (kind) {
    case 'at':
      return { at: instantOf(at ?? atMs ?? '') }
    case 'every':
      if (anchorMs) tell('Its interval counts from when you switch it on.')
      return { every: `${Math.round((everyMs ?? 0) / 1000)}s` }
    case 'cron': {
      const fields = (expr ?? '').trim().split(/\s+/)
      const seconds = fields.length === 6 ? (fields.shift() ?? '') : '0'
      if (!/^\d+$/.test(seconds))
        throw new InputError(`"${expr}" repeats within a minute. Make a task with an interval.`)
      if (Number(seconds) > 0) tell(`It runs on the minute, not ${seconds} seconds past it.`)
      return { cron: fields.join(' '), tz: tz || undefined }
    }
    default:
      throw new InputError(`A schedule of the kind "${kind}" has no equal.`)
  }
}

/** OpenClaw takes a time with no offset as UTC. */
function instantOf(at: string | number): string {
  const written = String(at).trim()
  if (/^\d{10,15}$/.test(written)) return new Date(Number(written)).toISOString()
  if (/^\d{4}-\d\d-\d\d$/.test(written)) return `${written}T00:00:00Z`
  return /^\d{4}-\d\d-\d\d[T ][\d:.]+$/.test(written) ? `${written}Z` : written
}

function workOf(payload: OpenClawJob['payload'], providers: Provider[], tell: Tell): TaskSpec {
  const { kind, model, thinking } = payload
  if (kind === 'command') return { command: commandOf(payload), 'only-if-news': true }
  if (!/^(agentTurn|systemEvent)$/i.test(kind))
    throw new InputError(`A payload of the kind "${kind}" has no equal.`)
  const prompt = payload.message ?? payload.text ?? ''
  const effort = EFFORT_OF[thinking?.toLowerCase() ?? '']
  if (thinking && !effort) tell(`The thinking level "${thinking}" has no equal.`)
  const found = model ? modelOf(model, providers) : {}
  if (!found) tell(`No provider here has ${model}, so it uses the default model.`)
  // These are the answers with which a job tells OpenClaw to deliver nothing.
  const mayBeQuiet = /\b(HEARTBEAT_OK|NO_REPLY)\b/.exec(prompt)?.[0]
  if (mayBeQuiet)
    tell(`${mayBeQuiet} means nothing here. The task may end quietly, so reword that sentence.`)
  return { prompt, effort, ...found, 'only-if-news': mayBeQuiet ? true : undefined }
}

/** OpenClaw writes `PROVIDER/MODEL`, or an alias that only its own settings explain. */
function modelOf(written: string, providers: Provider[]): ModelSpec | undefined {
  const [, owner = '', model] = /^([^/]+)\/(.+)$/.exec(written.trim()) ?? []
  const preset = owner === 'google' ? 'gemini' : owner
  const provider = providers.find((each) => each.preset === preset || sameName(each.name, owner))
  return provider && { model, provider: provider.id }
}

function commandOf({ argv, cwd, env, input }: OpenClawJob['payload']): string {
  const [program, flags, script, ...more] = argv ?? []
  // `openclaw cron add --command TEXT` saves it in this form.
  const isScript = program === 'sh' && /^-l?c$/.test(flags ?? '') && more.length === 0
  const command = (isScript && script) || (argv ?? []).map(shellWord).join(' ')
  const variables = Object.entries(env ?? {})
  const odd = variables.find(([name]) => !isVariableName(name))
  if (odd) throw new InputError(`A shell cannot set its variable "${odd[0]}".`)
  const lines = input ? input.replace(/\n$/, '').split('\n') : undefined
  return command && commandWith(command, { variables, folder: cwd ?? undefined, input: lines })
}

function deliveryOf({ delivery, payload, sessionTarget }: OpenClawJob, tell: Tell): TaskSpec {
  const isShared = !!sessionTarget && sessionTarget !== 'isolated'
  if (isShared) tell("It ran in a chat of OpenClaw's. Here it keeps a session of its own.")
  const session = isShared ? 'kept' : undefined
  const { channel, to } = delivery ?? payload
  const mode = delivery?.mode ?? (payload.deliver === false ? 'none' : 'announce')
  if (mode === 'none') return { session, notify: 'failures' }
  if (mode === 'webhook' && to) {
    tell("Its webhook gets Zod's JSON, which differs from OpenClaw's, and no token.")
    return { session, webhook: to }
  }
  const target = [channel !== 'last' && channel, to].filter(Boolean).join(' ')
  if (target) tell(`Its result is not sent to ${target}. Pick one of Zod's channels for the task.`)
  return { session }
}

function unreadKeys(job: OpenClawJob): string[] {
  const { schedule, payload, delivery } = JobSchema.shape
  const beyond = (prefix: string, value: object | null | undefined, known: object): string[] =>
    Object.entries(value ?? {})
      .filter(([key, set]) => set && !(key in known) && !IGNORED.test(key))
      .map(([key]) => prefix + key)
  return [
    ...beyond('', job, JobSchema.shape),
    ...beyond('schedule.', job.schedule, schedule.shape),
    ...beyond('payload.', job.payload, payload.shape),
    ...beyond('delivery.', job.delivery, delivery.def.innerType.def.innerType.shape),
  ]
}
