import { describeDuration } from '../schedule/describe'
import { parseDuration } from '../schedule/words'
import {
  EFFORTS,
  type Budget,
  type Delivery,
  type Harness,
  type Provider,
  type Task,
  type WatchSource,
} from '../schema'
import type { Store } from '../store/port'
import { list } from '../store/transact'
import { newDraft, type TaskDraft } from '../tasks/draft'
import { InputError } from '../util/errors'
import { specOfTiming, timingFromSpec } from './timing-spec'
import {
  findNamed,
  modelFromSpec,
  oneOf,
  parseCount,
  parseDollars,
  parseJsonObject,
  parseToolList,
  parseWebUrl,
  specOfModel,
  splitNames,
  within,
} from './values'

// What can be said about a task. Each key is a flag of `zod task add` and a key of a task file.

export interface Key {
  /** What the flag takes. A key without it is a switch. */
  takes?: string
  /** It can be given several times. */
  repeats?: true
  help: string
}

export const SCHEDULE_KEYS = {
  at: { takes: 'time', help: 'once: "2030-01-31 09:00", "tomorrow 5pm"' },
  every: { takes: 'length', help: 'repeatedly: 90s, 15m, "2 hours"' },
  daily: { takes: 'time', help: 'every day: 09:00, 9am' },
  weekly: { takes: 'days@time', help: 'on some weekdays: mon,thu@09:00' },
  cron: { takes: 'expr', help: 'by a five-field cron expression' },
  when: { takes: 'words', help: 'in plain words: "weekdays at 8:30"' },
  after: { takes: 'task', help: 'when another task finishes, with its result as input' },
} as const satisfies Record<string, Key>

export const TIMING_KEYS = {
  ...SCHEDULE_KEYS,
  tz: { takes: 'zone', help: "a time zone such as Europe/Paris (default: this computer's)" },
  'active-hours': { takes: 'from-to', help: 'only within these hours: 09:00-17:00' },
  until: { takes: 'date', help: 'the last day or time at which it may run' },
} as const satisfies Record<string, Key>

export const KEY_GROUPS = {
  Task: {
    prompt: { takes: 'text', help: 'what the agent is asked' },
    name: { takes: 'name', help: 'default: the start of the prompt' },
    harness: { takes: 'name', help: 'run this harness, with the prompt as its input' },
    model: { takes: 'model', help: 'default: the default model' },
    provider: { takes: 'name', help: 'the provider of that model' },
    effort: { takes: 'level', help: 'how much the model reasons: none, low, medium or high' },
    disabled: { help: 'do not run it until it is enabled' },
  },
  Schedule: TIMING_KEYS,
  Running: {
    'catch-up': { takes: 'policy', help: 'for missed times: latest (default), skip or all' },
    overlap: { takes: 'policy', help: 'while a run is unfinished: skip (default) or queue' },
    deadline: { takes: 'length', help: 'fail a run that takes longer (default: 15m)' },
  },
  Access: {
    allow: { takes: 'tool', repeats: true, help: 'grant TOOL, SERVER/TOOL or fetch_url:HOST' },
    folder: { takes: 'dir', repeats: true, help: 'allow this folder, and keep the task to it' },
    tools: { takes: 'list', repeats: true, help: 'offer only these tools, or "none"' },
  },
  Watch: {
    watch: { takes: 'url', help: 'run only when this page has changed' },
    selector: { takes: 'css', help: 'compare only this part of the page' },
    'watch-path': { takes: 'path', help: 'run only when this file or folder has changed' },
    'watch-tool': { takes: 'tool', help: "run only when a read-only tool's result has changed" },
    'watch-args': { takes: 'json', help: "that tool's arguments" },
    'stop-after-report': { help: 'stop watching once a change has been reported' },
  },
  Budget: {
    'max-tokens': { takes: 'n', help: 'tokens for each run' },
    'max-cost': { takes: 'usd', help: 'US dollars for each run' },
    'daily-tokens': { takes: 'n', help: 'tokens for this task each day' },
    'daily-cost': { takes: 'usd', help: 'US dollars for this task each day' },
  },
  Delivery: {
    session: { takes: 'id', help: 'new (default), kept (one for all runs), or a session id' },
    'only-if-news': { help: 'let the model end a run quietly when there is nothing to report' },
    notify: { takes: 'when', help: 'always (default), failures or never' },
    webhook: { takes: 'url', help: 'also post each result here' },
    'webhook-format': { takes: 'format', help: 'json (default), slack, discord or ntfy' },
  },
} as const satisfies Record<string, Record<string, Key>>

type Groups = typeof KEY_GROUPS
type AllKeys = Groups['Task'] &
  Groups['Schedule'] &
  Groups['Running'] &
  Groups['Access'] &
  Groups['Watch'] &
  Groups['Budget'] &
  Groups['Delivery']

export const TASK_KEYS: AllKeys = Object.assign({}, ...Object.values(KEY_GROUPS))
export type TaskKey = keyof AllKeys

/** A task as a person writes it: text, not yet understood. */
export type TaskSpec = {
  [K in TaskKey]?: AllKeys[K] extends { repeats: true }
    ? string[]
    : AllKeys[K] extends { takes: string }
      ? string
      : boolean
}

/** What a spec can refer to by name. */
export interface Known {
  harnesses: Pick<Harness, 'id' | 'name'>[]
  providers: Provider[]
}

export async function readKnown(store: Store): Promise<Known> {
  return {
    harnesses: await list(store, { table: 'harnesses', index: 'id' }),
    providers: await list(store, { table: 'providers', index: 'id' }),
  }
}

type TextKey = { [K in TaskKey]-?: Required<TaskSpec>[K] extends string ? K : never }[TaskKey]

function readOption<T>(spec: TaskSpec, key: TextKey, parse: (text: string) => T): T | undefined {
  const text = spec[key]
  return text === undefined ? undefined : within(key, () => parse(text))
}

/** `after` must hold the other task's id by now. */
export function draftFromSpec(spec: TaskSpec, known: Known, now: number): TaskDraft {
  const source = watchFrom(spec)
  if (spec['stop-after-report'] && !source) {
    throw new InputError('"stop-after-report" needs something to watch.')
  }
  const budget = (tokens: TextKey, usd: TextKey): Budget => ({
    tokens: readOption(spec, tokens, parseCount),
    usd: readOption(spec, usd, parseDollars),
  })
  const format = readOption(spec, 'webhook-format', (text) =>
    oneOf(text, ['json', 'slack', 'discord', 'ntfy']),
  )
  return newDraft({
    ...timingFromSpec(spec, now),
    prompt: spec.prompt ?? '',
    name: spec.name,
    enabled: !spec.disabled,
    harnessId: readOption(
      spec,
      'harness',
      (name) => findNamed('harness', known.harnesses, name).id,
    ),
    model: modelFromSpec(spec, known.providers),
    effort: readOption(spec, 'effort', (text) => oneOf(text, EFFORTS)),
    delivery: readOption(spec, 'session', deliveryFrom),
    catchUp: readOption(spec, 'catch-up', (text) => oneOf(text, ['latest', 'skip', 'all'])),
    overlap: readOption(spec, 'overlap', (text) => oneOf(text, ['skip', 'queue'])),
    deadlineMs: readOption(spec, 'deadline', parseDuration),
    notify: readOption(spec, 'notify', (text) => oneOf(text, ['always', 'failures', 'never'])),
    onlyIfNews: spec['only-if-news'],
    tools: spec.tools && parseToolList(spec.tools),
    grants: spec.allow && splitNames(spec.allow),
    folders: spec.folder,
    runBudget: budget('max-tokens', 'max-cost'),
    dailyBudget: budget('daily-tokens', 'daily-cost'),
    watch: source && { source, stopAfterReport: spec['stop-after-report'] ?? false },
    webhook:
      readOption(spec, 'webhook', parseWebUrl) || format ? { format: format ?? 'json' } : null,
  })
}

function deliveryFrom(text: string): Delivery {
  const kind = text.trim().toLowerCase()
  return kind === 'new' || kind === 'kept' ? { kind } : { kind: 'existing', sessionId: text.trim() }
}

function watchFrom(spec: TaskSpec): WatchSource | undefined {
  const { selector, 'watch-path': path, 'watch-tool': tool } = spec
  const url = readOption(spec, 'watch', parseWebUrl)
  const input = readOption(spec, 'watch-args', parseJsonObject)
  if ([url, path, tool].filter((given) => given !== undefined).length > 1) {
    throw new InputError('A task watches one thing. Give one of watch, watch-path, watch-tool.')
  }
  if (selector !== undefined && !url) throw new InputError('"selector" needs "watch" as well.')
  if (input && !tool) throw new InputError('"watch-args" needs "watch-tool" as well.')
  if (url) return { kind: 'url', url, selector }
  if (path) return { kind: 'path', path }
  return tool ? { kind: 'tool', tool, arguments: input ?? {} } : undefined
}

/** The spec that gives this task again, but for its webhook's address, which only the host has. */
export function specOfTask(task: Task, known: Known): TaskSpec {
  const some = (items: string[]): string[] | undefined => (items.length > 0 ? items : undefined)
  const { delivery, tools, watch } = task
  return {
    name: task.name,
    prompt: task.prompt,
    harness: known.harnesses.find(({ id }) => id === task.harnessId)?.name,
    ...specOfModel(task.model, known.providers),
    effort: task.effort,
    disabled: !task.enabled || undefined,
    ...specOfTiming(task),
    'catch-up': task.catchUp,
    overlap: task.overlap,
    deadline: describeDuration(task.deadlineMs),
    allow: some(task.grants),
    folder: some(task.folders),
    tools: tools ? (some(tools) ?? ['none']) : undefined,
    ...(watch && specOfWatch(watch.source)),
    'stop-after-report': watch?.stopAfterReport || undefined,
    'max-tokens': task.runBudget.tokens?.toString(),
    'max-cost': task.runBudget.usd?.toString(),
    'daily-tokens': task.dailyBudget.tokens?.toString(),
    'daily-cost': task.dailyBudget.usd?.toString(),
    session: delivery.kind === 'existing' ? delivery.sessionId : delivery.kind,
    'only-if-news': task.onlyIfNews || undefined,
    notify: task.notify,
    'webhook-format': task.webhook?.format,
  }
}

function specOfWatch(source: WatchSource): TaskSpec {
  if (source.kind === 'url') return { watch: source.url, selector: source.selector }
  if (source.kind === 'path') return { 'watch-path': source.path }
  return { 'watch-tool': source.tool, 'watch-args': JSON.stringify(source.arguments) }
}
