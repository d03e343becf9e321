// Making and changing a task from a chat. The user confirms each, with the task's access in view.
import * as z from 'zod/mini'
import type { HostTools } from '../../api/tools'
import {
  describePermission,
  effectiveAccess,
  exceptPermissions,
  withHostAccess,
  withoutTwins,
} from '../../policy/access'
import { parseGrant } from '../../policy/parse-grants'
import { hostUnreachable } from '../../runs/retry'
import { upcoming } from '../../schedule/next'
import { parseWhen } from '../../schedule/words'
import type { Delivery, Harness, ModelRef, Run, Schedule, Task, WatchSource } from '../../schema'
import { secretAddressIn } from '../../schema/secret'
import { toolInput, type InputOfShape } from '../../schema/tool-input'
import { queries } from '../../store/queries'
import { read, type Transaction } from '../../store/transact'
import { BY_AGENT } from '../../store/versions'
import {
  describeBudgets,
  draftOfTask,
  draftProblems,
  newDraft,
  type TaskDraft,
} from '../../tasks/draft'
import { putTask } from '../../tasks/save'
import { describeTiming } from '../../tasks/triggers'
import { tryWatch } from '../../tasks/try-watch'
import { describeWatch } from '../../tasks/watch'
import { MINUTE_MS } from '../../util/clock'
import { InputError } from '../../util/errors'
import { formatInZone } from '../../util/format'
import { FREQUENT_MS, MAX_PROMPT_BYTES } from '../../util/limits'
import { defineOwnTool, optionalText, requiredText } from './tool'

/** A watch runs often and for a long time, so a new task with one starts with a budget. */
const WATCH_BUDGET = { tokens: 100_000 }
/** These are not grants, but what a task's own fields or an approval give. */
const NOT_A_GRANT = /^(command:|folder:|send:|no_sandbox$|webhook$)/

const DELIVERIES: Record<Delivery['kind'], string> = {
  new: 'Each result gets a new session.',
  kept: 'Its results go to one session.',
  existing: 'Its results go to this session.',
}

const number = z.optional(z.number())

const BASICS = {
  prompt: requiredText('the work, without the schedule', MAX_PROMPT_BYTES),
  when: requiredText(
    'to repeat: "every Friday at 9am", "every day at 18:00", "every 2 hours"; once: "tomorrow 5pm"',
  ),
  name: optionalText(),
}

const OPTIONS = {
  watch: optionalText('URL or path: run only when it has changed'),
  part: optionalText('of the watch: CSS selector, or JSON path as $.a.0.b'),
  below: z.optional(z.number().check(z.describe('run when the number in part falls under this'))),
  above: number,
  only_if_news: z.optional(z.boolean()),
  daily_usd: number,
  session: z.optional(z.enum(['new', 'kept', 'this'], 'must be new, kept or this.')),
  allow: z.optional(z.array(z.string()).check(z.describe('grants: TOOL or fetch_url:HOST'))),
  rounds: number,
}

const CHANGES = {
  prompt: optionalText('', MAX_PROMPT_BYTES),
  when: optionalText(),
  name: optionalText(),
  enabled: z.optional(z.boolean()),
  ...OPTIONS,
}
type Changes = InputOfShape<typeof CHANGES>

const basics = toolInput(BASICS)

export const scheduleTask = defineOwnTool({
  name: 'schedule_task',
  description:
    'Schedule work for you to do later or repeatedly: check, monitor, write or report something. The user confirms.',
  input: { ...BASICS, ...OPTIONS },
  // A task's run cannot use it, so there its options would only cost tokens.
  parametersInTask: basics.parameters,
  writes: true,
  makesTask: true,
  async confirm(input, { hostTools, run, plan }) {
    const draft = draftFrom(input, run, plan.timeZone)
    const access = await describeAccess(hostTools, draft).catch(hostUnreachable)
    return [...describeDraft(draft, run.createdAt), ...access].join('\n')
  },
  async run(input, { tx, run, now, timeZone }) {
    const draft = draftFrom(input, run, timeZone)
    // A forgotten sample task must not start to cost money once a real model is connected.
    if (gapOf(draft, now) < FREQUENT_MS) draft.model = await demoModelOf(tx, run)
    const task = await putTask(tx, draft, now, BY_AGENT)
    const secret =
      task.schedule.kind === 'webhook'
        ? ` The user gets its address and secret on the task's page, or with \`zod task secret ${task.id}\`.`
        : ''
    return `Scheduled "${task.name}" (${task.id}): ${describeTiming(task)}.${secret}`
  },
})

export const editTask = defineOwnTool({
  name: 'edit_task',
  description:
    'Change a task. Give only what changes; watch "none" stops watching. The user confirms.',
  input: { id: requiredText('from list_tasks'), ...CHANGES },
  writes: true,
  makesTask: true,
  isUseful: ({ isChat, hasTasks }) => isChat && hasTasks,
  async confirm({ id, ...changes }, { store, hostTools, run }) {
    const task = required(await read(store, 'tasks', id), id)
    const harness = await read(store, 'harnesses', task.harnessId ?? '')
    const draft = edited(task, changes, run)
    const before = describeDraft(task, run.createdAt)
    return [
      `Change the task "${task.name}"?`,
      ...describeDraft(draft, run.createdAt).filter((line) => !before.includes(line)),
      ...(task.watch && !draft.watch ? ['It stops watching, and runs at every due time.'] : []),
      ...(await describeAccess(hostTools, draft, harness).catch(hostUnreachable)),
    ].join('\n')
  },
  async run({ id, ...changes }, { tx, run, now }) {
    const task = await putTask(
      tx,
      edited(required(await tx.get('tasks', id), id), changes, run),
      now,
      BY_AGENT,
    )
    return `Saved "${task.name}": ${describeTiming(task)}${task.enabled ? '' : ', off'}.`
  },
})

function required(task: Task | undefined, id: string): Task {
  if (task) return task
  throw new InputError(`No task has the id "${id}". Call list_tasks to find it.`)
}

/** Events need no words in the tool's description: a model asks for them as its user did. */
function scheduleIn(words: string, now: number, zone: string): Schedule {
  if (/\bwebhook/i.test(words)) return { kind: 'webhook' }
  if (/^(manual(ly)?|on demand|when I (start|run) it)$/i.test(words.trim()))
    return { kind: 'manual' }
  if (/^(when(ever)?|on|each time)\b.*\b(file|pdf|e?-?mail)s?\b/i.test(words.trim()))
    throw new InputError(
      'Only the user can make a task start on a file or a mail: in the task form under "When", or with --on-file or --on-mail. Tell them so.',
    )
  return parseWhen(words, now, zone)
}

function draftFrom(input: Changes & { when: string }, run: Run, timeZone: string): TaskDraft {
  const schedule = scheduleIn(input.when, run.createdAt, timeZone)
  const watching = input.watch && { onlyIfNews: true, dailyBudget: WATCH_BUDGET }
  const blank = newDraft({ prompt: '', schedule, timeZone, author: 'agent', ...watching })
  return withChanges(blank, input, run)
}

function edited(task: Task, changes: Changes, run: Run): TaskDraft {
  if (Object.values(changes).every((value) => value === undefined))
    throw new InputError('Nothing would change. Give the fields to change.')
  if (
    task.command !== undefined &&
    (changes.prompt ?? changes.rounds ?? changes.allow) !== undefined
  )
    throw new InputError(
      'This task runs a command with no model, so it takes no prompt, rounds or grants. Only the user can change its command.',
    )
  const draft = draftOfTask(task)
  if (changes.prompt === undefined) return withChanges(draft, changes, run, task)
  // Sites in the agent's words are not trusted, so those that the user had named become grants.
  const named = effectiveAccess(task, null).filter(({ source }) => source === 'prompt')
  const unnamed = exceptPermissions(
    named,
    effectiveAccess({ ...task, prompt: changes.prompt }, null),
  )
  const grants = withoutTwins(exceptPermissions(named, unnamed)).map(({ id }) => id)
  return withChanges(
    { ...draft, author: 'agent', grants: [...task.grants, ...grants] },
    changes,
    run,
    task,
  )
}

/** Times count from the user's message, so that the task saved is the one that was confirmed. */
function withChanges(draft: TaskDraft, changes: Changes, run: Run, saved?: Task): TaskDraft {
  if (run.trigger !== 'chat')
    throw new InputError(
      'This run is already scheduled, and cannot make or change tasks. Do the work now instead.',
    )
  const { prompt, name, enabled, rounds, when, session, daily_usd: usd } = changes
  const allow = (changes.allow ?? []).map(parseGrant)
  const refused = allow.find((grant) => NOT_A_GRANT.test(grant))
  if (refused) throw new InputError(`"${refused}" is not a grant. Only the user can set that.`)
  const source = sourceFrom(draft.watch?.source, changes)
  const changed = newDraft({
    ...draft,
    prompt: prompt ?? draft.prompt,
    name: name ?? draft.name,
    enabled: enabled ?? draft.enabled,
    rounds: rounds ?? draft.rounds,
    schedule: when ? scheduleIn(when, run.createdAt, draft.timeZone) : draft.schedule,
    onlyIfNews: changes.only_if_news ?? draft.onlyIfNews,
    dailyBudget: usd === undefined ? draft.dailyBudget : { ...draft.dailyBudget, usd },
    delivery:
      session === 'this'
        ? { kind: 'existing', sessionId: run.sessionId ?? '' }
        : session
          ? { kind: session }
          : draft.delivery,
    grants: [...new Set([...draft.grants, ...allow])],
    watch: source ? { stopAfterReport: false, ...draft.watch, source } : null,
  })
  const [problem] = draftProblems(changed, run.createdAt, saved)
  if (problem) throw problem
  return changed
}

function sourceFrom(current: WatchSource | undefined, changes: Changes): WatchSource | undefined {
  const { watch, part, below, above } = changes
  if (watch === 'none') return undefined
  const source = watch === undefined ? current : sourceAt(watch)
  const limits = { ...(below !== undefined && { below }), ...(above !== undefined && { above }) }
  if (!source && (part ?? below ?? above) !== undefined)
    throw new InputError(
      '"part", "below" and "above" need "watch" as well. If nothing is watched, give only "prompt" and "when".',
    )
  if (!source || part === undefined) return source && { ...source, ...limits }
  if (part.startsWith('$')) return { ...source, ...limits, json: part.replace(/^\$\.?/, '') }
  if (source.kind === 'url') return { ...source, ...limits, selector: part }
  throw new InputError('Only a page has CSS selectors. Start a JSON path with "$.".')
}

function sourceAt(address: string): WatchSource {
  if (secretAddressIn(address) || (/^https?:\/\//i.test(address) && URL.canParse(address)))
    return { kind: 'url', url: address }
  if (/^([/~]|[a-z]:\\)/i.test(address)) return { kind: 'path', path: address }
  throw new InputError('"watch" must be a URL that starts with https://, or a full path.')
}

/** What it may do unasked, and whether that reaches the path that it watches. */
async function describeAccess(
  host: HostTools,
  draft: TaskDraft,
  harness?: Harness,
): Promise<string[]> {
  const access = await withHostAccess(host, effectiveAccess(draft, harness))
  const words = withoutTwins(access).map(({ id }) => describePermission(id))
  return [
    ...(words.length > 0 ? [`Without asking, it may ${words.join(', ')}.`] : []),
    // A site is not tried, as the user has not yet agreed to fetch it.
    ...(draft.watch?.source.kind === 'path' ? await tryWatch(host, draft) : []),
  ]
}

/** A line for each thing that the user agrees to, apart from the prompt and the access. */
function describeDraft(draft: TaskDraft, now: number): string[] {
  const { watch, timeZone } = draft
  const gap = gapOf(draft, now)
  const dates = upcoming({ ...draft, anchorAt: now }, now, 3).map(
    (at) =>
      formatInZone(at, timeZone) +
      (gap < MINUTE_MS ? new Date(at).toISOString().slice(16, 19) : ''),
  )
  const work = draft.command === undefined ? 'calls the model' : 'runs its command'
  const warning = gap < FREQUENT_MS && !watch ? ` That is very often, and each run ${work}.` : ''
  const next = dates.length > 0 ? ` Next: ${dates.join(' · ')}` : ''
  const budgets = describeBudgets(draft)
  return [
    `${describeTiming({ ...draft, anchorAt: now })}.${warning}${next}`,
    watch && `It ${work} only on a change in ${describeWatch(watch.source)}.`,
    draft.onlyIfNews && 'It stays quiet when there is no news.',
    DELIVERIES[draft.delivery.kind],
    budgets ? `Its budget is ${budgets}.` : 'It has no budget of its own.',
  ].filter((line) => typeof line === 'string')
}

/** The time between its first two runs. */
function gapOf(draft: TaskDraft, now: number): number {
  const [first = 0, second = Infinity] = upcoming({ ...draft, anchorAt: now }, now, 2)
  return second - first
}

/** Null unless the demo is answering this run. */
async function demoModelOf(tx: Transaction, run: Run): Promise<ModelRef | null> {
  const steps = await tx.scan(queries.stepsOf(run.id))
  const replies = steps.flatMap((step) => (step.type === 'model' ? [step.reply] : []))
  return replies.find(({ demo }) => demo)?.model ?? null
}
