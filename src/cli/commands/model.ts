import type { Command } from 'commander'
import { InputError, messageOf } from '@core/util/errors'
import type { Source, Target } from '@core/llm/choose'
import { ENVIRONMENT_ID } from '@core/llm/presets'
import { listProviders, offeredModels, targetsOf, updateModel } from '@core/llm/providers'
import { PRICE_TABLE } from '@core/llm/proxy'
import { EFFORTS, type ModelInfo, type Prices, type Provider } from '@core/schema'
import { oneOf, orNone, parseCount, parseDollars, within } from '@core/transfer/values'
import { action, type Cli, type Result } from '../action'
import { table } from '../output/table'
import { registerOnDevice } from './on-device'
import { note } from '../output/text'

const SOURCE_MARKS: Record<Source, string> = {
  user: '',
  server: ' (server)',
  table: ' (built in)',
  learned: ' (learned)',
  assumed: ' (assumed)',
}

export function register(program: Command): void {
  const model = program.command('model').description('get models, and set their prices and sizes')
  model
    .command('list')
    .description('list the models that are set up')
    .action(action(async (cli) => modelsResult(cli, await listProviders(cli))))
  model
    .command('set')
    .description('give a model prices, a context size or a reasoning effort of your own')
    .argument('<model>')
    .option(
      '--price <in/out[/cached]>',
      'US dollars for a million tokens, such as 0.15/0.60 or 0.15/0.60/0.075, or "none"',
    )
    .option('--context <n>', 'how many tokens it can hold, or "none"')
    .option('--effort <level>', `how much it reasons: ${EFFORTS.join(', ')}, or "default"`)
    .option('--provider <name>', 'needed when several serve it')
    .action(action(set))
  registerOnDevice(model)
}

async function set(
  cli: Cli,
  id: string,
  options: Partial<Record<'price' | 'context' | 'effort' | 'provider', string>>,
): Promise<Result> {
  const { price, context, effort, provider } = options
  if (!price && !context && !effort) throw new InputError('Give --price, --context or --effort.')
  const change: ModelInfo = { id }
  if (price) change.prices = within('--price', () => orNone(price, parsePrices))
  if (context) change.contextTokens = within('--context', () => orNone(context, parseCount))
  if (effort) {
    const level = within('--effort', () => oneOf(effort, [...EFFORTS, 'default']))
    change.effort = level === 'default' ? undefined : level
  }
  return modelsResult(cli, [await updateModel(cli, change, provider)])
}

function parsePrices(text: string): Prices {
  const [input, output, cached, ...more] = text.split('/')
  if (!input || !output || more.length > 0) {
    throw new InputError('give the input price, then the output price, such as 0.15/0.60.')
  }
  return {
    inputPerMillion: parseDollars(input),
    outputPerMillion: parseDollars(output),
    ...(cached !== undefined && { cachedPerMillion: parseDollars(cached) }),
  }
}

/** With no `ZOD_MODEL`, only the environment's server knows what can answer. */
async function withServedModels(cli: Cli, provider: Provider): Promise<Provider> {
  if (provider.id !== ENVIRONMENT_ID || provider.models.length > 0) return provider
  const served = await offeredModels(cli, provider).catch((error: unknown) => {
    note(messageOf(error))
    return []
  })
  return { ...provider, models: served.map(({ id }) => ({ id })) }
}

async function modelsResult(cli: Cli, providers: Provider[]): Promise<Result> {
  const found = await Promise.all(
    providers.map(async (each) => targetsOf(cli.hostFetch, await withServedModels(cli, each))),
  )
  const targets = found.flat()
  const none =
    providers.length > 0
      ? 'No model was found. Name one in ZOD_MODEL.'
      : 'No model is set up. Run `zod model get`, or set OPENAI_BASE_URL, OPENAI_API_KEY and ZOD_MODEL.'
  const header = ['model', 'provider', 'protocol', 'context', 'a million tokens', 'effort']
  return {
    json: targets.map(jsonOf),
    text: () =>
      table(header, targets.map(rowOf), none) +
      (targets.some(usesTable) ? `\n\nThe built-in figures are from ${PRICE_TABLE.date}.` : ''),
  }
}

const usesTable = ({ sources }: Target): boolean => Object.values(sources).includes('table')

function jsonOf(target: Target): object {
  const { model, provider, protocol, contextTokens, prices, effort, sources } = target
  return {
    id: model,
    // An assumed size is left out, as it is not a fact about the model.
    contextTokens: sources.context === 'assumed' ? undefined : contextTokens,
    ...{ prices, provider: provider.name, protocol, effort, sources },
    tableDate: usesTable(target) ? PRICE_TABLE.date : undefined,
  }
}

function rowOf(target: Target): string[] {
  const { model, provider, protocol, contextTokens, prices, effort, sources } = target
  const cached =
    prices?.cachedPerMillion === undefined ? '' : `, $${prices.cachedPerMillion} cached`
  const priced = prices && `$${prices.inputPerMillion} in, $${prices.outputPerMillion} out${cached}`
  return [
    model,
    provider.name,
    protocol,
    contextTokens.toLocaleString('en') + SOURCE_MARKS[sources.context],
    priced ? priced + SOURCE_MARKS[sources.prices ?? 'user'] : '',
    effort ?? '',
  ]
}
