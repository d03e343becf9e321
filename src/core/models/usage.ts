import type { Prices, Usage } from '../records'
import type { Answer } from './answer'
import { estimateTokens } from './tokens'
import type { WireUsage } from './wire'

export type Written = Pick<Answer, 'text' | 'reasoning' | 'toolCalls' | 'usage'>

const TICKS_PER_USD = 1e10

export const costOf = ({ inputTokens, outputTokens }: Usage, prices: Prices): number =>
  (inputTokens * prices.inputPerMillion + outputTokens * prices.outputPerMillion) / 1e6

/** What the provider reported, with estimates for the rest. A cost that it reports is the bill. */
export function usageOf(answer: Written, estimatedInput: number, prices?: Prices): Usage {
  const reported = answer.usage ?? {}
  const input = reported.prompt_tokens ?? 0
  // xAI and Gemini bill reasoning as output, but count it only in the total.
  const output = Math.max(
    reported.completion_tokens ?? 0,
    input && (reported.total_tokens ?? 0) - input,
  )
  const written = (): string =>
    answer.reasoning + answer.text + (answer.toolCalls[0] ? JSON.stringify(answer.toolCalls) : '')
  const usage: Usage = {
    inputTokens: input || estimatedInput,
    outputTokens: output || estimateTokens(written()),
  }
  if (usage.inputTokens !== input || usage.outputTokens !== output) usage.estimated = true
  const costUsd = reportedCost(reported) ?? (prices && costOf(usage, prices))
  return costUsd === undefined ? usage : { ...usage, costUsd }
}

function reportedCost({ cost, cost_in_usd_ticks: ticks }: WireUsage): number | undefined {
  if (typeof ticks === 'number') return ticks / TICKS_PER_USD
  return typeof cost === 'number' ? cost : cost?.total_cost
}
