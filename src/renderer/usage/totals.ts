import { addUsage, NO_USAGE, tokensOf } from '@core/llm/usage'
import type { Spend, Usage } from '@core/schema'
import { dayOf, formatMoney, formatTokens } from '@core/util/format'

export type Measure = 'tokens' | 'cost'

export interface DayTotal {
  day: string
  /** Noon, which every day has whatever daylight saving does. */
  at: number
  tasks: Usage
  chat: Usage
}

export interface ScopeTotal {
  scope: string
  title: string
  usage: Usage
}

export const amountOf = (usage: Usage, measure: Measure): number =>
  measure === 'tokens' ? tokensOf(usage) : (usage.costUsd ?? 0)

export const formatAmount = (amount: number, measure: Measure): string =>
  measure === 'tokens' ? formatTokens(amount) : formatMoney(amount)

/** The last `count` days, oldest first, with nothing spent. */
export function emptyDays(today: string, count: number): DayTotal[] {
  return Array.from({ length: count }, (_, place) => {
    const noon = new Date(`${today}T12:00`)
    const at = noon.setDate(noon.getDate() - (count - 1 - place))
    return { day: dayOf(at), at, tasks: NO_USAGE, chat: NO_USAGE }
  })
}

export function byDay(days: DayTotal[], rows: readonly Spend[]): DayTotal[] {
  const totals = new Map(days.map((day) => [day.day, { ...day }]))
  for (const row of rows) {
    const total = totals.get(row.day)
    if (total && row.scope === 'all') total.tasks = row
    if (total && row.scope === 'chat') total.chat = row
  }
  return [...totals.values()]
}

/** Each task and the chats, under the latest name, the largest first. */
export function byScope(rows: readonly Spend[], measure: Measure): ScopeTotal[] {
  const totals = new Map<string, ScopeTotal>()
  for (const { scope, title, ...spent } of rows) {
    if (scope === 'all') continue
    totals.set(scope, {
      scope,
      title,
      usage: addUsage(totals.get(scope)?.usage ?? NO_USAGE, spent),
    })
  }
  return [...totals.values()]
    .filter(({ usage }) => tokensOf(usage) > 0)
    .sort((a, b) => amountOf(b.usage, measure) - amountOf(a.usage, measure))
}

export const totalOf = (days: DayTotal[]): Usage =>
  days.reduce((total, { tasks, chat }) => addUsage(addUsage(total, tasks), chat), NO_USAGE)
