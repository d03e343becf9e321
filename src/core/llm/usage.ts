import type { Prices, Usage } from '../schema'
import { formatMoney, formatTokens } from '../util/format'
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

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0 }

export function addUsage(total: Usage, more: Usage, sign: 1 | -1 = 1): Usage {
  const priced = total.costUsd !== undefined || more.costUsd !== undefined
  const cachedTokens = (total.cachedTokens ?? 0) + sign * (more.cachedTokens ?? 0)
  const cacheWriteTokens = (total.cacheWriteTokens ?? 0) + sign * (more.cacheWriteTokens ?? 0)
  return {
    inputTokens: total.inputTokens + sign * more.inputTokens,
    outputTokens: total.outputTokens + sign * more.outputTokens,
    ...(cachedTokens > 0 && { cachedTokens }),
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
    ...(priced && { costUsd: Math.max(0, (total.costUsd ?? 0) + sign * (more.costUsd ?? 0)) }),
    ...((total.estimated || more.estimated) && { estimated: true }),
  }
}

export const tokensOf = (usage: Usage): number => usage.inputTokens + usage.outputTokens

/** `1.2K tokens (900 cached) · $0.0031`, led by `~` when estimated. Empty when nothing was used. */
export function formatUsage(usage: Usage): string {
  const { inputTokens, outputTokens, cachedTokens, costUsd, estimated } = usage
  const tokens = inputTokens + outputTokens
  if (tokens === 0) return ''
  const cost = costUsd ? ` · ${formatMoney(costUsd)}` : ''
  const cached = cachedTokens ? ` (${formatTokens(cachedTokens)} cached)` : ''
  return `${estimated ? '~' : ''}${formatTokens(tokens)} tokens${cached}${cost}`
}
