import type { Command } from 'commander'
import { InputError } from '@core/errors'
import { formatMoney, formatUsage, plural } from '@core/format'
import type { Provider, Spend, Usage } from '@core/records'
import { addUsage, dayOf, NO_USAGE, spendId, tokensOf } from '@core/runs/spend'
import { DAY_MS } from '@core/schedule/units'
import { readSettings, updateSettings } from '@core/settings'
import { list, read } from '@core/store/transact'
import { parseCount, parseDollars, within } from '@core/transfer/values'
import { action, type Cli, type Result } from '../action'
import { countFor } from '../input'
import { facts, table } from '../output/table'

export function register(program: Command): void {
  program
    .command('usage')
    .description('show tokens and cost, by day and by task')
    .option('--days <n>', 'how far back', countFor('--days', 3_660), 30)
    .action(action(usage))
  program
    .command('budget')
    .description('show or set what all tasks together may use in a day')
    .option('--daily-tokens <n>', 'a number, or "none"')
    .option('--daily-cost <usd>', 'US dollars, or "none"')
    .action(action(budget))
  program
    .command('price')
    .description("show the models' prices, or set one, for budgets in money")
    .argument('[model]')
    .option('--input <usd>', 'US dollars for a million input tokens')
    .option('--output <usd>', 'US dollars for a million output tokens')
    .option('--unset', 'forget its prices')
    .option('--provider <name>', 'needed when several serve it')
    .action(action(price))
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

async function usage({ store, clock }: Cli, { days }: { days: number }): Promise<Result> {
  const from = dayOf(clock.now() - (days - 1) * DAY_MS)
  const spent = await list(store, { table: 'spend', index: 'day', from })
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
  return {
    json: { total, days: byDay, tasks: byTask },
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
      ]
        .filter(Boolean)
        .join('\n\n'),
  }
}

async function budget(
  { store, clock }: Cli,
  { dailyTokens, dailyCost }: { dailyTokens?: string; dailyCost?: string },
): Promise<Result> {
  const limit = (flag: string, text: string, parse: (text: string) => number): number | undefined =>
    within(flag, () => {
      if (text !== 'none' && parse(text) === 0) throw new InputError('a budget must be above zero.')
      return text === 'none' ? undefined : parse(text)
    })
  let { tokens, usd } = (await readSettings(store)).dailyBudget
  if (dailyTokens !== undefined) tokens = limit('--daily-tokens', dailyTokens, parseCount)
  if (dailyCost !== undefined) usd = limit('--daily-cost', dailyCost, parseDollars)
  if (dailyTokens ?? dailyCost) await updateSettings(store, { dailyBudget: { tokens, usd } })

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

interface PriceOptions {
  input?: string
  output?: string
  unset?: boolean
  provider?: string
}

async function price(cli: Cli, model: string | undefined, options: PriceOptions): Promise<Result> {
  const { listProviders, updateModel } = await import('@core/models/providers')
  const { input, output, unset, provider } = options
  if (!(model ?? input ?? output ?? unset)) return pricesResult(await listProviders(cli))
  if (!model || !(unset ?? (input && output))) {
    throw new InputError('Name a model, and give both --input and --output, or --unset.')
  }
  const prices = unset
    ? undefined
    : {
        inputPerMillion: within('--input', () => parseDollars(input ?? '')),
        outputPerMillion: within('--output', () => parseDollars(output ?? '')),
      }
  return pricesResult([await updateModel(cli, { id: model, prices }, provider)])
}

function pricesResult(providers: Provider[]): Result {
  const models = providers.flatMap(({ name, models }) =>
    models.map(({ id, prices }) => ({ model: id, provider: name, prices: prices ?? null })),
  )
  const rows = models.map(({ model, provider, prices }) => [
    model,
    provider,
    prices ? `$${prices.inputPerMillion} in, $${prices.outputPerMillion} out` : 'not set',
  ])
  const none = 'No model is set up. Set OPENAI_BASE_URL, OPENAI_API_KEY and ZOD_MODEL.'
  return { json: models, text: () => table(['model', 'provider', 'a million tokens'], rows, none) }
}
