// The built-in prices and context sizes, from Pydantic's genai-prices. It is never updated online.
import type { ModelPrice } from '@pydantic/genai-prices'
import { isLocal } from '@core/llm/address'
import type { Prices } from '@core/schema'

/** Only their makers sell these, so the name gives the price at any gateway. */
const PROPRIETARY =
  /^(claude-|gpt-(?!oss)|chatgpt-|o[134]\b|gemini-|grok-|deepseek-(chat|reasoner)$)/
/** A tag or a count of parameters marks an open model that is named after one of those. */
const OPEN_WEIGHTS = /:|\d+b\b|distill|gguf/i
/** Where the table has no size, or an outdated one. One that is too high is corrected by a refusal. */
const SIZES: [RegExp, number][] = [
  [/^gemini-[\d.]+-(pro|flash)/, 1_048_576],
  [/^deepseek-(chat|reasoner)$/, 128_000],
]

export interface TableEntry {
  contextTokens?: number
  prices?: Prices
}

export async function lookUp(baseUrl: string, model: string): Promise<TableEntry> {
  const name = model.replace(/^(openai|anthropic|google|x-ai)\//, '')
  const isProprietary = PROPRIETARY.test(name) && !OPEN_WEIGHTS.test(name)
  // The table takes about 20 MB, which a local model has no use for.
  if (isLocal(baseUrl) && !isProprietary) return {}
  const { calcPrice } = await import('@pydantic/genai-prices')
  const found =
    calcPrice({}, model, { providerApiUrl: baseUrl }) ??
    (isProprietary ? calcPrice({}, name) : null)
  const [, size] = SIZES.find(([pattern]) => pattern.test(name)) ?? []
  return {
    contextTokens: size ?? found?.model.context_window,
    prices: found ? pricesOf(found.model_price) : undefined,
  }
}

function pricesOf(listed: ModelPrice): Prices | undefined {
  if (listed.input_mtok === undefined || listed.output_mtok === undefined) return undefined

  function above(tokens: number): Prices {
    const priceOf = (price: ModelPrice[string]): number | undefined =>
      typeof price === 'object'
        ? (price.tiers.findLast(({ start }) => start <= tokens)?.price ?? price.base)
        : price
    return {
      inputPerMillion: priceOf(listed.input_mtok) ?? 0,
      outputPerMillion: priceOf(listed.output_mtok) ?? 0,
      cachedPerMillion: priceOf(listed.cache_read_mtok),
      cacheWritePerMillion: priceOf(listed.cache_write_mtok),
    }
  }

  const steps = typeof listed.input_mtok === 'object' ? listed.input_mtok.tiers : []
  const tiers = steps.map(({ start }) => ({ aboveTokens: start, ...above(start) }))
  return { ...above(0), ...(tiers.length > 0 && { tiers }) }
}
