import { withoutEmptyChecks } from '@core/runs/checks'
import { parseDuration } from '@core/schedule/words'
import {
  TaskSchema,
  type Budget,
  type Checks,
  type Delivery,
  type Task,
  type WebhookFormat,
} from '@core/schema'
import type { TaskDraft } from '@core/tasks/draft'
import {
  decimalOf,
  decimalText,
  orError,
  parseCount,
  parseLimit,
  splitNames,
} from '@core/transfer/values'
import { MINUTE_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { timingFields, timingOf, type TimingFields } from './timing-fields'
import { watchChecks, watchFields, watchOf, type WatchFields } from './watch-fields'

/** The fields of a task that the form hides or converts. A control edits each other one as it is. */
const NOT_PLAIN = [
  'id',
  'enabled',
  'author',
  'withheld',
  'version',
  'createdAt',
  'updatedAt',
  'schedule',
  'timeZone',
  'anchorAt',
  'activeHours',
  'endsAt',
  'delivery',
  'deadlineMs',
  'runBudget',
  'dailyBudget',
  'checks',
  'watch',
  'webhook',
] as const
type Plain = Omit<Task, (typeof NOT_PLAIN)[number]>
const PLAIN = Object.keys(TaskSchema.shape).filter(
  (key) => !NOT_PLAIN.some((other) => other === key),
) as (keyof Plain)[]

type BudgetFields = Record<keyof Budget, string>
type CheckFields = Record<keyof Checks, string>

export interface TaskFields extends TimingFields, WatchFields, Plain {
  /** A schedule in plain words, which fills the schedule's fields. */
  words: string
  delivery: Delivery['kind']
  sessionId: string
  deadlineMinutes: string
  runBudget: BudgetFields
  dailyBudget: BudgetFields
  checks: CheckFields
  webhook: WebhookFormat | 'none'
  /** Empty keeps the one that the host has, which the page never sees. */
  webhookUrl: string
  webhookAll: boolean
}

/** A copy, so that the form and the stored rows share no arrays. A cleared field stays, as undefined. */
const plainOf = (from: Plain): Plain =>
  Object.fromEntries(
    PLAIN.map((key) => [key, from[key] && JSON.parse(JSON.stringify(from[key]))]),
  ) as Plain

const budgetFields = ({ tokens, usd }: Budget): BudgetFields => ({
  tokens: decimalText(tokens),
  usd: decimalText(usd),
})

const UNITS = ['tokens', 'usd'] as const

/** What cannot be read is NaN, so that it is never saved as "no limit". */
function orNaN<T>(parse: () => T): T | number {
  const value = orError(parse)
  return value instanceof InputError ? NaN : value
}

function budgetOf(fields: BudgetFields): Budget {
  const limits = UNITS.map((unit) => [unit, orNaN(() => parseLimit(unit, fields[unit]))] as const)
  return Object.fromEntries(limits.filter(([, limit]) => limit !== undefined))
}

const checkFields = (checks: Checks = {}): CheckFields => ({
  contains: checks.contains?.join('\n') ?? '',
  lacks: checks.lacks?.join('\n') ?? '',
  minLength: decimalText(checks.minLength),
  maxLength: decimalText(checks.maxLength),
  calls: checks.calls?.join(', ') ?? '',
})

function checksOf({ checks, command }: TaskFields, before: TaskDraft): Checks | undefined {
  // A text from a task file can have several lines, which must stay one check.
  const textsOf = (key: 'contains' | 'lacks'): string[] | undefined =>
    checks[key] === checkFields(before.checks)[key]
      ? before.checks?.[key]
      : checks[key].split('\n').flatMap((line) => line.trim() || [])
  const lengthOf = (text: string): number | undefined =>
    text.trim() ? orNaN(() => parseCount(text)) : undefined
  return withoutEmptyChecks({
    contains: textsOf('contains'),
    lacks: textsOf('lacks'),
    minLength: lengthOf(checks.minLength),
    maxLength: lengthOf(checks.maxLength),
    calls: command === undefined ? splitNames([checks.calls]) : [],
  })
}

/** A number of minutes, or a length as `--deadline` takes it. */
function parseDeadline(text: string): number {
  if (/[a-z]/i.test(text)) return parseDuration(text)
  const minutes = decimalOf(text)
  if (Number.isFinite(minutes)) return Math.round(minutes * MINUTE_MS)
  throw new InputError('Give a number of minutes, such as 15 or 0.5.')
}

/** Under `deadline`, and under the path of each limit: `runBudget.usd`. */
export function numberProblems(fields: TaskFields): InputError[] {
  const results: [field: string, result: unknown][] = [
    ['deadline', orError(() => parseDeadline(fields.deadlineMinutes))],
  ]
  for (const budget of ['runBudget', 'dailyBudget'] as const)
    for (const unit of UNITS)
      results.push([`${budget}.${unit}`, orError(() => parseLimit(unit, fields[budget][unit]))])
  return results.flatMap(([field, result]) =>
    result instanceof InputError ? new InputError(result.message, field) : [],
  )
}

export function fieldsOf(draft: TaskDraft, now: number): TaskFields {
  return {
    ...plainOf(draft),
    ...timingFields(draft, now),
    words: '',
    delivery: draft.delivery.kind,
    sessionId: draft.delivery.kind === 'existing' ? draft.delivery.sessionId : '',
    deadlineMinutes: decimalText(draft.deadlineMs / MINUTE_MS),
    runBudget: budgetFields(draft.runBudget),
    dailyBudget: budgetFields(draft.dailyBudget),
    checks: checkFields(draft.checks),
    ...watchFields(draft.watch),
    webhook: draft.webhook?.format ?? 'none',
    webhookUrl: '',
    webhookAll: draft.webhook?.all ?? false,
  }
}

/** `before` gives what the form does not show, such as the id and whether the task is on. */
export function draftOf(fields: TaskFields, before: TaskDraft): TaskDraft {
  const { delivery: kind, sessionId, webhook } = fields
  return {
    ...before,
    ...plainOf(fields),
    ...(fields.command !== undefined && {
      command: fields.command.trim(),
      prompt: '',
      harnessId: null,
      author: 'user',
    }),
    ...timingOf(fields, before),
    delivery: kind === 'existing' ? { kind, sessionId } : { kind },
    deadlineMs: orNaN(() => parseDeadline(fields.deadlineMinutes)),
    runBudget: budgetOf(fields.runBudget),
    dailyBudget: budgetOf(fields.dailyBudget),
    checks: checksOf(fields, before),
    watch: watchOf(fields),
    webhook:
      webhook === 'none' ? null : { format: webhook, ...(fields.webhookAll && { all: true }) },
  }
}

/** What only a form can get wrong. The core checks the rest. */
export function formProblems(fields: TaskFields, before: TaskDraft): InputError[] {
  const { mode, delivery, webhook } = fields
  const checks: [failed: boolean, field: string, message: string][] = [
    [mode === 'after' && !fields.after, 'after', 'Choose the task to follow.'],
    [delivery === 'existing' && !fields.sessionId, 'session', 'Choose a session.'],
    ...watchChecks(fields),
    [
      webhook !== 'none' && !before.webhook && !fields.webhookUrl.trim(),
      'webhookUrl',
      'Give the URL to post to.',
    ],
  ]
  return checks.flatMap(([failed, field, text]) => (failed ? [new InputError(text, field)] : []))
}
