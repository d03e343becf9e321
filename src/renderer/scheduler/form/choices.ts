import type { Delivery, Schedule, Task, WatchSource, WebhookFormat } from '@core/schema'

export const TRIGGERS = [
  { value: 'schedule', label: 'Schedule' },
  { value: 'manual', label: 'Manual' },
  { value: 'webhook', label: 'Webhook' },
  { value: 'file', label: 'File' },
  { value: 'mail', label: 'Mail' },
] as const

export const MODES: { value: Schedule['kind']; label: string }[] = [
  { value: 'once', label: 'Once' },
  { value: 'every', label: 'Repeat' },
  { value: 'daily', label: 'Daily' },
  { value: 'weekly', label: 'Weekly' },
  { value: 'cron', label: 'Cron' },
  { value: 'after', label: 'After' },
]

export const DELIVERIES: Record<Delivery['kind'], string> = {
  new: 'A new session each run',
  kept: 'One session that the task keeps',
  existing: 'An existing session',
}

export const CATCH_UPS: Record<Task['catchUp'], string> = {
  latest: 'Run the latest',
  skip: 'Skip them',
  all: 'Run the newest 10',
}

export const OVERLAPS: Record<Task['overlap'], string> = {
  skip: 'Skip the new one',
  queue: 'Let one wait',
}

export const NOTIFY_CHOICES: Record<Task['notify'], string> = {
  always: 'Always',
  failures: 'Only of failures',
  never: 'Never',
}

export const WATCH_KINDS: Record<WatchSource['kind'] | 'none', string> = {
  none: 'Nothing',
  url: 'A web page or feed',
  path: 'A file or folder',
  command: "A command's output",
  tool: 'A read-only tool',
}

export const WEBHOOK_LABELS: Record<WebhookFormat | 'none', string> = {
  none: 'None',
  json: 'Plain JSON',
  slack: 'Slack',
  discord: 'Discord',
  ntfy: 'ntfy',
}

/** Choices that are their own labels. */
export const sameAs = (values: string[]): Record<string, string> =>
  Object.fromEntries(values.map((value) => [value, value]))
