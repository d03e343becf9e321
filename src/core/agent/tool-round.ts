import type { Ask, ToolCall, ToolResult } from '../records'
import { Parked, type RunEnv } from '../runs/env'
import { withRetries } from '../runs/retry'
import { toolStep, type PlacedCall } from './tool-step'
import type { Toolbox } from './toolbox'

/** Runs a round's calls in order. All approvals are asked for together, before any runs. */
export async function runCalls(
  env: RunEnv,
  toolbox: Toolbox,
  calls: PlacedCall[],
): Promise<{ call: ToolCall; result: ToolResult }[]> {
  const steps = calls.map((placed) => ({ ...placed, ...toolStep(env, toolbox, placed) }))
  const asks: Ask[] = []
  for (const step of steps) {
    const ask = await step.askFirst()
    if (ask) asks.push(ask)
  }
  if (asks.length > 0) throw new Parked({ asks })

  const outcomes = []
  for (const { call, place, run } of steps)
    outcomes.push({ call, result: await withRetries(env, place.key, run) })
  return outcomes
}
