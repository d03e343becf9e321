import type { Prices, Usage } from '../schema'
import { formatMoney, formatTokens } from '../util/format'
import { writtenTokens, type Answer } from './answer'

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

/** A figure that is negative or not a number must not reach a budget's sums. */
const sound = (figure: unknown): number | undefined =>
  typeof figure === 'number' && Number.isFinite(figure) && figure >= 0 ? figure : undefined

const isWhole = ({ stop, cutAt }: Answer): boolean => stop !== undefined && !cutAt

/** What the provider said that a call cost. In the middle of a stream that is only a subtotal. */
export const billedCost = (answer: Answer): number | undefined =>
  isWhole(answer) ? sound(answer.usage?.costUsd) : undefined

/** What the provider reported, with estimates for the rest. A cost that it reports is the bill. */
export function usageOf(answer: Answer, estimatedInput: number, prices?: Prices): Usage {
  const reported = answer.usage ?? {}
  const [input = 0, output = 0, cachedTokens = 0, cacheWriteTokens = 0] = [
    reported.inputTokens,
    reported.outputTokens,
    reported.cachedTokens,
    reported.cacheWriteTokens,
  ].map(sound)
  const cacheTokens = cachedTokens + cacheWriteTokens
  const usage: Usage = {
    // Some gateways count the cached part beside the input, not within it.
    inputTokens: (input < cacheTokens ? input + cacheTokens : input) || estimatedInput,
    outputTokens: output && isWhole(answer) ? output : Math.max(output, writtenTokens(answer)),
    ...(cachedTokens && { cachedTokens }),
    ...(cacheWriteTokens && { cacheWriteTokens }),
  }
  if (!(input + cacheTokens) || usage.outputTokens !== output || !answer.stop)
    usage.estimated = true
  const subtotal = sound(reported.costUsd)
  const cost =
    billedCost(answer) ?? (prices ? Math.max(costOf(usage, prices), subtotal ?? 0) : subtotal)
  return cost === undefined ? usage : { ...usage, costUsd: cost }
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0 }

export const estimatedPart = (usage: Usage): number =>
  usage.estimated ? (usage.estimatedTokens ?? tokensOf(usage)) : 0

/** When the last estimate is subtracted from a total, the total is no longer marked as one. */
export function addUsage(total: Usage, more: Usage, sign: 1 | -1 = 1): Usage {
  const sum = (part: (usage: Usage) => number | undefined): number =>
    Math.max(0, (part(total) ?? 0) + sign * (part(more) ?? 0))
  const priced = total.costUsd !== undefined || more.costUsd !== undefined
  const cachedTokens = sum((usage) => usage.cachedTokens)
  const cacheWriteTokens = sum((usage) => usage.cacheWriteTokens)
  const estimatedTokens = sum(estimatedPart)
  return {
    inputTokens: sum((usage) => usage.inputTokens),
    outputTokens: sum((usage) => usage.outputTokens),
    ...(cachedTokens > 0 && { cachedTokens }),
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
    ...(priced && { costUsd: sum((usage) => usage.costUsd) }),
    ...(estimatedTokens > 0 && { estimated: true }),
    ...(estimatedTokens > 0 && estimatedTokens < sum(tokensOf) && { estimatedTokens }),
  }
}

export const tokensOf = (usage: Usage): number => usage.inputTokens + usage.outputTokens

/** Goes before each figure of a usage. */
export const estimateMark = ({ estimated }: Usage): string => (estimated ? '~' : '')

/** `1.2K tokens (900 cached) · $0.0031`, with `~` on estimates. Empty when nothing was used. */
export function formatUsage(usage: Usage): string {
  const { cachedTokens, costUsd } = usage
  const [tokens, mark] = [tokensOf(usage), estimateMark(usage)]
  if (tokens === 0) return ''
  const cost = costUsd ? ` · ${mark}${formatMoney(costUsd)}` : ''
  const cached = cachedTokens ? ` (${formatTokens(cachedTokens)} cached)` : ''
  return `${mark}${formatTokens(tokens)} tokens${cached}${cost}`
}
