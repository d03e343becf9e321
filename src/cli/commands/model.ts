import type { Command } from 'commander'
import { InputError } from '@core/errors'
import { listProviders, updateModel } from '@core/models/providers'
import type { ModelInfo, Prices, Provider } from '@core/records'
import { parseCount, parseDollars, orNone, within } from '@core/transfer/values'
import { action, type Cli, type Result } from '../action'
import { table } from '../output/table'

export function register(program: Command): void {
  const model = program.command('model').description("show and set models' prices and sizes")
  model
    .command('list')
    .description('list the models that are set up')
    .action(action(async (cli) => modelsResult(await listProviders(cli))))
  model
    .command('set')
    .description('give a model its prices, for budgets in money, or its context size')
    .argument('<model>')
    .option('--price <in/out>', 'US dollars for a million tokens, such as 0.15/0.60, or "none"')
    .option('--context <n>', 'how many tokens it can hold, or "none"')
    .option('--provider <name>', 'needed when several serve it')
    .action(action(set))
}

async function set(
  cli: Cli,
  id: string,
  { price, context, provider }: { price?: string; context?: string; provider?: string },
): Promise<Result> {
  if (!price && !context) throw new InputError('Give --price, --context or both.')
  const change: ModelInfo = { id }
  if (price) change.prices = within('--price', () => orNone(price, parsePrices))
  if (context) change.contextTokens = within('--context', () => orNone(context, parseCount))
  return modelsResult([await updateModel(cli, change, provider)])
}

function parsePrices(text: string): Prices {
  const [input, output, ...more] = text.split('/')
  if (!input || !output || more.length > 0) {
    throw new InputError('give the input price, then the output price, such as 0.15/0.60.')
  }
  return { inputPerMillion: parseDollars(input), outputPerMillion: parseDollars(output) }
}

function modelsResult(providers: Provider[]): Result {
  const models = providers.flatMap(({ name, models }) =>
    models.map((model) => ({ ...model, provider: name })),
  )
  const rows = models.map(({ id, provider, contextTokens, prices }) => [
    id,
    provider,
    contextTokens?.toLocaleString('en') ?? '',
    prices ? `$${prices.inputPerMillion} in, $${prices.outputPerMillion} out` : '',
  ])
  const none = 'No model is set up. Set OPENAI_BASE_URL, OPENAI_API_KEY and ZOD_MODEL.'
  const header = ['model', 'provider', 'context', 'a million tokens']
  return { json: models, text: () => table(header, rows, none) }
}
