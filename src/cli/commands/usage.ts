import type { Command } from 'commander'
import { callHost } from '@core/api/client'
import type { Space } from '@core/api/types'
import { addUsage, formatUsage, NO_USAGE, tokensOf } from '@core/llm/usage'
import { MIN_SPEND_DAYS } from '@core/runner/retention'
import { spendId } from '@core/runs/spend'
import type { Spend, Usage } from '@core/schema'
import { queries } from '@core/store/queries'
import { readSettings, updateSettings } from '@core/store/settings'
import { list, read } from '@core/store/transact'
import { orNone, parseCount, parseDollars, within } from '@core/transfer/values'
import { DAY_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { dayOf, formatBytes, formatMoney, plural } from '@core/util/format'
import { action, type Cli, type Result } from '../action'
import { noteUnenforceable } from '../budget-warning'
import { countFor } from '../flags'
import { facts, table } from '../output/table'
import { note } from '../output/text'

const SPACE_ROWS = 15

export function register(program: Command): void {
  program
    .command('usage')
    .description('show tokens and cost by day and by task, and what takes the disk space')
    .option('--days <n>', 'how far back', countFor('--days', 3_660), 30)
    .action(action(usage))
  program
    .command('budget')
    .description('show or set what all tasks together may use in a day')
    .option('--daily-tokens <n>', 'a number, or "none"')
    .option('--daily-cost <usd>', 'US dollars, or "none"')
    .action(action(budget))
}

const sum = (rows: Usage[]): Usage => rows.reduce((total, row) => addUsage(total, row), NO_USAGE)

function grouped(rows: Spend[], key: 'day' | 'scope'): (Usage & { key: string; title: string })[] {
  const groups = new Map<string, Usage & { key: string; title: string }>()
  for (const row of rows) {
    const total = addUsage(groups.get(row[key]) ?? NO_USAGE, row)
    groups.set(row[key], { ...total, key: row[key], title: row.title })
  }
  return [...groups.values()]
}

async function usage(
  { store, clock, hostFetch }: Cli,
  { days }: { days: number },
): Promise<Result> {
  const from = dayOf(clock.now() - (days - 1) * DAY_MS)
  const spent = await list(store, queries.spendByDay({ from }))
  const rows = spent.filter((row) => row.scope !== 'all' && tokensOf(row) > 0)
  const byDay = grouped(rows, 'day').map(({ key, title, ...used }) => ({ day: key, ...used }))
  const byTask = grouped(rows, 'scope')
    .sort((a, b) => tokensOf(b) - tokensOf(a))
    .map(({ key, title, ...used }) => ({
      taskId: key === 'chat' ? null : key,
      name: title,
      ...used,
    }))
  const total = sum(rows)
  const space = await callHost(hostFetch, 'GET /api/space')
  const { keepRunsDays } = await readSettings(store)
  const keptDays = keepRunsDays === null ? Infinity : Math.max(keepRunsDays, MIN_SPEND_DAYS)
  if (days > keptDays) note(`Usage is kept for ${keptDays} days, so earlier days are missing.`)
  return {
    json: { total, days: byDay, tasks: byTask, space },
    text: () =>
      [
        table(
          ['day', 'used'],
          byDay.map((row) => [row.day, formatUsage(row)]),
        ),
        table(
          ['task', 'used'],
          byTask.map((row) => [row.name, formatUsage(row)]),
        ),
        `In ${plural(days, 'day')}: ${formatUsage(total) || 'nothing'}.`,
        spaceText(space),
      ]
        .filter(Boolean)
        .join('\n\n'),
  }
}

function spaceText({ archiveBytes, backupBytes, undoBytes, parts }: Space): string {
  const rows = parts.slice(0, SPACE_ROWS).map(({ name, bytes }) => [name, formatBytes(bytes)])
  const rest = parts.slice(SPACE_ROWS)
  if (rest.length > 0)
    rows.push([`${rest.length} more`, formatBytes(rest.reduce((sum, { bytes }) => sum + bytes, 0))])
  const total = `On disk: ${formatBytes(archiveBytes)}, and ${formatBytes(backupBytes)} of backups.`
  const undo = undoBytes > 0 ? ` Copies for Undo take ${formatBytes(undoBytes)}.` : ''
  return [table(['stored for', 'size'], rows), total + undo].filter(Boolean).join('\n\n')
}

async function budget(
  cli: Cli,
  { dailyTokens, dailyCost }: { dailyTokens?: string; dailyCost?: string },
): Promise<Result> {
  const { store, clock } = cli
  const limit = (flag: string, text: string, parse: (text: string) => number): number | undefined =>
    within(flag, () => {
      const value = orNone(text, parse)
      if (value === 0) throw new InputError('a budget must be above zero.')
      return value
    })
  let { tokens, usd } = (await readSettings(store)).dailyBudget
  if (dailyTokens !== undefined) tokens = limit('--daily-tokens', dailyTokens, parseCount)
  if (dailyCost !== undefined) usd = limit('--daily-cost', dailyCost, parseDollars)
  if (dailyTokens ?? dailyCost) await updateSettings(store, { dailyBudget: { tokens, usd } })
  if (dailyCost !== undefined) await noteUnenforceable(cli)

  const row = await read(store, 'spend', spendId(dayOf(clock.now()), 'all'))
  const today = sum(row ? [row] : [])
  return {
    json: { dailyTokens: tokens ?? null, dailyCost: usd ?? null, today },
    text: () =>
      facts({
        'Tokens a day': tokens?.toLocaleString('en') ?? 'no limit',
        'Cost a day': usd === undefined ? 'no limit' : formatMoney(usd),
        'Used today': formatUsage(today) || 'nothing',
      }),
  }
}
