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
