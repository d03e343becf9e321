// What a provider's bills show about a model. It is kept on the provider's row, for every runner.
import type { Learned, Prices, Provider } from '../schema'
import type { Transaction } from '../store/transact'
import type { Bill } from './port'
import { ENVIRONMENT_ID } from './presets'
import { costOf } from './usage'

/** A bill is one sum, so it is split in the proportions that most providers use. */
const USUAL_PROPORTIONS: Prices = { inputPerMillion: 1, outputPerMillion: 5, cachedPerMillion: 0.1 }
/** A bill between these shares of the expected cost leaves the prices as they are. */
const EXPECTED = { least: 0.7, most: 1.02 }

interface Served {
  provider: Provider
  model: string
}

const isAbout = (entry: Learned, { provider, model }: Served): boolean =>
  entry.model === model && entry.baseUrl === provider.baseUrl

export const learnedAbout = (served: Served): Learned | undefined =>
  served.provider.learned?.find((entry) => isAbout(entry, served))

export async function learn(
  tx: Transaction,
  served: Served,
  change: (known: Learned) => Learned,
): Promise<void> {
  const { provider, model } = served
  const saved = await tx.get('providers', provider.id)
  // The environment's provider has no row until there is something to keep.
  const row = saved ?? (provider.id === ENVIRONMENT_ID && { ...provider, models: [] })
  if (!row) return
  const entries = saved?.learned ?? []
  const known = entries.find((entry) => isAbout(entry, served))
  const changed = change(known ?? { baseUrl: provider.baseUrl, model })
  tx.put('providers', { ...row, learned: [...entries.filter((entry) => entry !== known), changed] })
}

/**
 * The prices to learn from a bill: undefined when the listed ones cover it, and `learned` itself
 * when the bill says nothing new.
 */
export function pricesFrom(bill: Bill, learned: Prices | undefined): Prices | undefined {
  const { reportedCostUsd: cost, listedPrices: listed, estimatedInput } = bill
  if (cost === undefined) return learned
  // Reservations use Zod's count, so a placeholder far below it would inflate every one of them.
  const isPlaceholder = bill.usage.inputTokens < estimatedInput / 2
  const usage = isPlaceholder ? { ...bill.usage, inputTokens: estimatedInput } : bill.usage
  const listedCost = listed ? costOf(usage, listed) : 0
  if (listed && cost <= listedCost * EXPECTED.most) return undefined

  const expected = learned ? costOf(usage, learned) : NaN
  if (cost >= expected * EXPECTED.least && cost <= expected * EXPECTED.most) return learned
  const base = listed && listedCost > 0 ? listed : USUAL_PROPORTIONS
  return scaled(base, cost / costOf(usage, base))
}

function scaled<T extends Prices>(prices: T, factor: number): T {
  const times = (price: number): number => Number((price * factor).toPrecision(4))
  const { cachedPerMillion: cached, cacheWritePerMillion: written, tiers } = prices
  return {
    ...prices,
    inputPerMillion: times(prices.inputPerMillion),
    outputPerMillion: times(prices.outputPerMillion),
    ...(cached && { cachedPerMillion: times(cached) }),
    ...(written && { cacheWritePerMillion: times(written) }),
    ...(tiers && { tiers: tiers.map((tier) => scaled(tier, factor)) }),
  }
}
