import { InputError } from '../errors'
import {
  EFFORTS,
  type Budget,
  type Delivery,
  type Harness,
  type Provider,
  type Task,
  type WatchSource,
} from '../records'
import { describeDuration } from '../schedule/describe'
import { parseDuration } from '../schedule/words'
import type { Store } from '../store/port'
import { list } from '../store/transact'
import { newDraft, type TaskDraft } from '../tasks/draft'
import type { TaskKey, TaskSpec } from './keys'
import { modelFromSpec, specOfModel } from './model-spec'
import { specOfTiming, timingFromSpec } from './timing-spec'
import {
  findNamed,
  oneOf,
  parseCount,
  parseDollars,
  parseJsonObject,
  parseToolList,
  parseWebUrl,
  splitNames,
  within,
} from './values'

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

function read<T>(spec: TaskSpec, key: TextKey, parse: (text: string) => T): T | undefined {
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
    tokens: read(spec, tokens, parseCount),
    usd: read(spec, usd, parseDollars),
  })
  const format = read(spec, 'webhook-format', (text) =>
    oneOf(text, ['json', 'slack', 'discord', 'ntfy']),
  )
  return newDraft({
    ...timingFromSpec(spec, now),
    prompt: spec.prompt ?? '',
    name: spec.name,
    enabled: !spec.disabled,
    harnessId: read(spec, 'harness', (name) => findNamed('harness', known.harnesses, name).id),
    model: modelFromSpec(spec, known.providers),
    effort: read(spec, 'effort', (text) => oneOf(text, EFFORTS)),
    delivery: read(spec, 'session', deliveryFrom),
    catchUp: read(spec, 'catch-up', (text) => oneOf(text, ['latest', 'skip', 'all'])),
    overlap: read(spec, 'overlap', (text) => oneOf(text, ['skip', 'queue'])),
    deadlineMs: read(spec, 'deadline', parseDuration),
    notify: read(spec, 'notify', (text) => oneOf(text, ['always', 'failures', 'never'])),
    onlyIfNews: spec['only-if-news'],
    tools: spec.tools && parseToolList(spec.tools),
    grants: spec.allow && splitNames(spec.allow),
    folders: spec.folder,
    runBudget: budget('max-tokens', 'max-cost'),
    dailyBudget: budget('daily-tokens', 'daily-cost'),
    watch: source && { source, stopAfterReport: spec['stop-after-report'] ?? false },
    webhook: read(spec, 'webhook', parseWebUrl) || format ? { format: format ?? 'json' } : null,
  })
}

function deliveryFrom(text: string): Delivery {
  const kind = text.trim().toLowerCase()
  return kind === 'new' || kind === 'kept' ? { kind } : { kind: 'existing', sessionId: text.trim() }
}

function watchFrom(spec: TaskSpec): WatchSource | undefined {
  const { selector, 'watch-path': path, 'watch-tool': tool } = spec
  const url = read(spec, 'watch', parseWebUrl)
  const input = read(spec, 'watch-args', parseJsonObject)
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
