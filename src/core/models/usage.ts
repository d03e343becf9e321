import type { Prices, Usage } from '../records'
import type { Answer } from './answer'
import { estimateTokens } from './tokens'

/** Some models cost more for the whole of a request once its input passes a length. */
function pricesAt(prices: Prices, inputTokens: number): Prices {
  return prices.tiers?.findLast(({ aboveTokens }) => inputTokens > aboveTokens) ?? prices
}

/** The most that a request can cost: all its input is new, and is written to the cache. */
export function uncachedPrices(listed: Prices, inputTokens: number): Prices {
  const {
    inputPerMillion,
    cacheWritePerMillion = 0,
    outputPerMillion,
  } = pricesAt(listed, inputTokens)
  return { inputPerMillion: Math.max(inputPerMillion, cacheWritePerMillion), outputPerMillion }
}

/** The cost of one call. */
export function costOf(usage: Usage, listed: Prices): number {
  const { inputTokens, outputTokens, cachedTokens = 0, cacheWriteTokens = 0 } = usage
  const prices = pricesAt(listed, inputTokens)
  const { inputPerMillion: input, cachedPerMillion = input, cacheWritePerMillion = input } = prices
  const perMillion =
    Math.max(0, inputTokens - cachedTokens - cacheWriteTokens) * input +
    cachedTokens * cachedPerMillion +
    cacheWriteTokens * cacheWritePerMillion +
    outputTokens * prices.outputPerMillion
  return perMillion / 1e6
}

/** What the provider reported, with estimates for the rest. A cost that it reports is the bill. */
export function usageOf(answer: Answer, estimatedInput: number, prices?: Prices): Usage {
  const { inputTokens, outputTokens, cachedTokens, cacheWriteTokens, costUsd } = answer.usage ?? {}
  const written = (): string =>
    answer.reasoning + answer.text + answer.calls.map(({ name, json }) => name + json).join('')
  const cacheTokens = (cachedTokens ?? 0) + (cacheWriteTokens ?? 0)
  const input = inputTokens ?? 0
  const usage: Usage = {
    // Some gateways count the cached part beside the input, not within it.
    inputTokens: (input < cacheTokens ? input + cacheTokens : input) || estimatedInput,
    outputTokens: outputTokens || estimateTokens(written()),
    ...(cachedTokens && { cachedTokens }),
    ...(cacheWriteTokens && { cacheWriteTokens }),
  }
  if (!(input + cacheTokens) || usage.outputTokens !== (outputTokens ?? 0)) usage.estimated = true
  const cost = costUsd ?? (prices && costOf(usage, prices))
  return cost === undefined ? usage : { ...usage, costUsd: cost }
}
