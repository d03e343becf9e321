// The options of a task. Each key is a flag of `zod task add` and a key of a task file.

import { NO_CHANNELS } from '../delivery/channels/manage'
import { parseGrants } from '../policy/parse-grants'
import { withoutEmptyChecks } from '../runs/checks'
import { describeDuration } from '../schedule/describe'
import { parseDuration } from '../schedule/words'
import {
  channelIdOf,
  TaskSchema,
  WEBHOOK_FORMATS,
  type Budget,
  type Delivery,
  type Harness,
  type Provider,
  type Task,
} from '../schema'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { list } from '../store/transact'
import { newDraft, type TaskDraft } from '../tasks/draft'
import { InputError } from '../util/errors'
import { SCHEDULE_KEYS, specOfTiming, timingFromSpec, TRIGGER_KEYS } from './timing-spec'
import {
  findNamed,
  modelFromSpec,
  oneOf,
  parseCount,
  parseDollars,
  parseRounds,
  parseToolList,
  parseWebUrl,
  specOfModel,
  splitNames,
  within,
} from './values'
import { specOfWatch, WATCH_KEYS, watchFromSpec } from './watch-spec'

/** What a spec can refer to by name. */
export interface Known {
  harnesses: Pick<Harness, 'id' | 'name'>[]
  providers: Provider[]
}

type OptionValue = string | string[] | boolean

export interface Key {
  /** What the flag takes. A key without it is a switch. */
  takes?: string
  /** It can be given several times. */
  repeats?: true
  help: string
  /** Absent for a key that only makes sense with others. `draftFromSpec` reads those together. */
  field?: FieldOption
}

/** How one key maps to one field of a task. */
interface FieldOption {
  read(value: OptionValue, known: Known): Partial<TaskDraft>
  show(task: Task, known: Known): OptionValue | undefined
}

function field<F extends keyof TaskDraft & keyof Task, Value extends OptionValue>(
  name: F,
  parse: (value: Value, known: Known) => Task[F],
  format: (value: Task[F], known: Known) => Value | undefined,
): FieldOption {
  return {
    read: (value, known) => ({ [name]: parse(value as Value, known) }),
    show: (task, known) => format(task[name], known),
  }
}

const asIs = <T>(value: T): T => value
const unlessEmpty = (items: string[]): string[] | undefined =>
  items.length > 0 ? items : undefined

export const skillNames = (given: string[]): string[] | undefined =>
  unlessEmpty(splitNames(given.map((name) => name.toLowerCase())))

/** For a field that is an enum in the task's schema. */
function choice(name: 'catchUp' | 'overlap' | 'notify' | 'effort'): FieldOption {
  return field(
    name,
    (text: string) => oneOf(text, TaskSchema.shape[name].def.innerType.options),
    asIs,
  )
}

export const TIMING_KEYS = {
  ...SCHEDULE_KEYS,
  tz: { takes: 'zone', help: "a time zone such as Europe/Paris (default: this computer's)" },
  'active-hours': { takes: 'from-to', help: 'only within these hours: 09:00-17:00' },
  until: { takes: 'date', help: 'the last day or time at which it may run' },
} as const satisfies Record<string, Key>

export const KEY_GROUPS = {
  Task: {
    prompt: {
      takes: 'text',
      help: 'what the agent is asked',
      field: field('prompt', asIs<string>, (text) => text || undefined),
    },
    command: {
      takes: 'text',
      help: 'in place of a prompt: run this with your rights, and no model',
      field: field('command', (text: string) => text.trim(), asIs),
    },
    name: {
      takes: 'name',
      help: 'default: the start of the prompt',
      field: field('name', asIs<string>, asIs),
    },
    instructions: {
      takes: 'text',
      help: 'added to the system prompt, such as a role or a format',
      field: field('instructions', asIs<string>, (text) => text || undefined),
    },
    skill: {
      takes: 'name',
      repeats: true,
      help: 'load this skill from the start',
      field: field('skills', skillNames, (names) => unlessEmpty(names ?? [])),
    },
    harness: {
      takes: 'name',
      help: 'run this harness, with the prompt as its input',
      field: field(
        'harnessId',
        (name: string, known) => findNamed('harness', known.harnesses, name).id,
        (id, known) => known.harnesses.find((harness) => harness.id === id)?.name,
      ),
    },
    model: { takes: 'model', help: 'default: the default model' },
    provider: { takes: 'name', help: 'the provider of that model' },
    effort: {
      takes: 'level',
      help: 'how much the model reasons: none, low, medium or high',
      field: choice('effort'),
    },
    disabled: {
      help: 'do not run it until it is enabled',
      field: field(
        'enabled',
        (off: boolean) => !off,
        (on) => !on || undefined,
      ),
    },
  },
  Schedule: TIMING_KEYS,
  'Events, in place of a schedule': {
    ...TRIGGER_KEYS,
    'rate-limit': {
      takes: 'n',
      help: 'take at most this many events a minute (default: 1000)',
      field: field('eventsPerMinute', parseCount, (count) => count?.toString()),
    },
    'queue-limit': {
      takes: 'n',
      help: 'let at most this many events wait (default: 1000)',
      field: field('maxQueued', parseCount, (count) => count?.toString()),
    },
  },
  Running: {
    'catch-up': {
      takes: 'policy',
      help: 'for missed times: latest (default), skip or all',
      field: choice('catchUp'),
    },
    overlap: {
      takes: 'policy',
      help: 'while a run is unfinished: skip (default) or queue',
      field: choice('overlap'),
    },
    rounds: {
      takes: 'n',
      help: 'how many times the model may call tools, up to 200 (default: 6)',
      field: field('rounds', parseRounds, (rounds) => rounds?.toString()),
    },
    deadline: {
      takes: 'length',
      help: 'fail a run that takes longer (default: 15m)',
      field: field('deadlineMs', parseDuration, describeDuration),
    },
  },
  Access: {
    allow: {
      takes: 'tool',
      repeats: true,
      help: 'grant TOOL, SERVER/TOOL, fetch_url:HOST, http_request:HOST or run_command:TEXT',
      field: field('grants', parseGrants, unlessEmpty),
    },
    folder: {
      takes: 'dir',
      repeats: true,
      help: 'allow this folder, and keep the task to it',
      field: field('folders', asIs<string[]>, unlessEmpty),
    },
    tools: {
      takes: 'list',
      repeats: true,
      help: 'offer only these tools, or "none"',
      field: field('tools', parseToolList, (tools) =>
        tools ? (unlessEmpty(tools) ?? ['none']) : undefined,
      ),
    },
  },
  Watch: WATCH_KEYS,
  Budget: {
    'max-tokens': { takes: 'n', help: 'tokens for each run' },
    'max-cost': { takes: 'usd', help: 'US dollars for each run' },
    'daily-tokens': { takes: 'n', help: 'tokens for this task each day' },
    'daily-cost': { takes: 'usd', help: 'US dollars for this task each day' },
  },
  Checks: {
    'check-contains': { takes: 'text', repeats: true, help: 'flag a result that lacks this' },
    'check-lacks': { takes: 'text', repeats: true, help: 'flag a result that contains this' },
    'check-min-length': { takes: 'n', help: 'flag a result with fewer characters' },
    'check-max-length': { takes: 'n', help: 'flag a result with more characters' },
    'check-calls': { takes: 'tool', repeats: true, help: 'flag a run that did not call this tool' },
  },
  Delivery: {
    session: {
      takes: 'id',
      help: 'new (default), kept (one for all runs), or a session id',
      field: field('delivery', deliveryFrom, (to) =>
        to.kind === 'existing' ? to.sessionId : to.kind,
      ),
    },
    'only-if-news': {
      help: 'let the model end a run quietly when there is nothing to report',
      field: field('onlyIfNews', asIs<boolean>, (on) => on || undefined),
    },
    notify: { takes: 'when', help: 'always (default), failures or never', field: choice('notify') },
    send: {
      takes: 'channel',
      repeats: true,
      help: 'send its messages to this channel, to "default" (the default) or to "none"',
      field: field('send', parseChannels, (ids) => ids && (unlessEmpty(ids) ?? [NO_CHANNELS])),
    },
    urgent: {
      help: 'send its messages during quiet hours too',
      field: field('urgent', asIs<boolean>, (on) => on || undefined),
    },
    'alert-after': {
      takes: 'length',
      help: 'tell me when no run has succeeded for this long',
      field: field('alertAfterMs', parseDuration, (ms) => (ms ? describeDuration(ms) : undefined)),
    },
    webhook: { takes: 'url', help: 'also post each result here' },
    'webhook-format': { takes: 'format', help: 'json (default), slack, discord or ntfy' },
    'webhook-all': { help: 'also post approvals, reminders and alerts to a JSON webhook' },
  },
} as const satisfies Record<string, Record<string, Key>>

type Groups = typeof KEY_GROUPS
type AllKeys = Groups['Task'] &
  Groups['Schedule'] &
  Groups['Events, in place of a schedule'] &
  Groups['Running'] &
  Groups['Access'] &
  Groups['Watch'] &
  Groups['Budget'] &
  Groups['Checks'] &
  Groups['Delivery']

export const TASK_KEYS: AllKeys = Object.assign({}, ...Object.values(KEY_GROUPS))
export type TaskKey = keyof AllKeys

const FIELD_OPTIONS = (Object.entries(TASK_KEYS) as [TaskKey, Key][]).flatMap(([key, { field }]) =>
  field ? [[key, field] as const] : [],
)

/** A task as a person writes it: text, not yet understood. */
export type TaskSpec = {
  [K in TaskKey]?: AllKeys[K] extends { repeats: true }
    ? string[]
    : AllKeys[K] extends { takes: string }
      ? string
      : boolean
}

export async function readKnown(store: Store): Promise<Known> {
  return {
    harnesses: await list(store, queries.all('harnesses')),
    providers: await list(store, queries.all('providers')),
  }
}

type TextKey = { [K in TaskKey]-?: Required<TaskSpec>[K] extends string ? K : never }[TaskKey]

function readOption<T>(spec: TaskSpec, key: TextKey, parse: (text: string) => T): T | undefined {
  const text = spec[key]
  return text === undefined ? undefined : within(key, () => parse(text))
}

/** `after` must hold the other task's id by now. */
export function draftFromSpec(spec: TaskSpec, known: Known, now: number): TaskDraft {
  const budget = (tokens: TextKey, usd: TextKey): Budget => ({
    tokens: readOption(spec, tokens, parseCount),
    usd: readOption(spec, usd, parseDollars),
  })
  const format = readOption(spec, 'webhook-format', (text) => oneOf(text, WEBHOOK_FORMATS))
  const all = spec['webhook-all']
  const fields = FIELD_OPTIONS.map(([key, option]) => {
    const value = spec[key]
    return value === undefined ? {} : within(key, () => option.read(value, known))
  })
  return newDraft({
    ...timingFromSpec(spec, now),
    prompt: '',
    ...(Object.assign({}, ...fields) as object),
    model: modelFromSpec(spec, known.providers),
    runBudget: budget('max-tokens', 'max-cost'),
    dailyBudget: budget('daily-tokens', 'daily-cost'),
    checks: withoutEmptyChecks({
      contains: spec['check-contains'],
      lacks: spec['check-lacks'],
      minLength: readOption(spec, 'check-min-length', parseCount),
      maxLength: readOption(spec, 'check-max-length', parseCount),
      calls: splitNames(spec['check-calls'] ?? []),
    }),
    watch: watchFromSpec(spec),
    webhook:
      readOption(spec, 'webhook', parseWebUrl) || format || all
        ? { format: format ?? 'json', ...(all && { all }) }
        : null,
  })
}

function parseChannels(given: string[]): string[] {
  const ids = new Set(given.flatMap((names) => names.split(',')).map(channelIdOf))
  if (ids.has('')) throw new InputError(`give the name of a channel, or "${NO_CHANNELS}".`)
  if (ids.delete(NO_CHANNELS) && ids.size > 0)
    throw new InputError(`"${NO_CHANNELS}" cannot go with a channel.`)
  return [...ids]
}

function deliveryFrom(text: string): Delivery {
  const kind = text.trim().toLowerCase()
  return kind === 'new' || kind === 'kept' ? { kind } : { kind: 'existing', sessionId: text.trim() }
}

/** The spec that gives this task again, except for its webhook's address, which only the host has. */
export function specOfTask(task: Task, known: Known): TaskSpec {
  const spec: TaskSpec = {
    ...Object.fromEntries(FIELD_OPTIONS.map(([key, option]) => [key, option.show(task, known)])),
    ...specOfModel(task.model, known.providers),
    ...specOfTiming(task),
    ...specOfWatch(task.watch),
    'max-tokens': task.runBudget.tokens?.toString(),
    'max-cost': task.runBudget.usd?.toString(),
    'daily-tokens': task.dailyBudget.tokens?.toString(),
    'daily-cost': task.dailyBudget.usd?.toString(),
    'check-contains': task.checks?.contains,
    'check-lacks': task.checks?.lacks,
    'check-min-length': task.checks?.minLength?.toString(),
    'check-max-length': task.checks?.maxLength?.toString(),
    'check-calls': task.checks?.calls,
    'webhook-format': task.webhook?.format,
    'webhook-all': task.webhook?.all,
  }
  // In the order of the help text.
  return Object.fromEntries((Object.keys(TASK_KEYS) as TaskKey[]).map((key) => [key, spec[key]]))
}
