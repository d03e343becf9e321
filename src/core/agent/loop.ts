import type { Turn } from '../llm/port'
import { RunFailure, type RunContext } from '../runs/context'
import { END_RUN } from '../runs/report'
import type { ModelRef } from '../schema'
import { MAX_TOOL_ROUNDS } from '../util/limits'
import { modelStep } from './model-step'
import { runCalls } from './tool-step'
import type { Toolbox } from './toolbox'

export interface AgentChat {
  /** The prefix of its steps' keys. */
  scope: string
  turns: Turn[]
  model: ModelRef | null
  toolbox: Toolbox
}

export interface Answer {
  text: string
  /** The model found nothing to report. */
  quiet: boolean
}

/** The agent loop. When a run resumes, finished steps are replayed from the journal. */
export async function runAgentChat(
  ctx: RunContext,
  { scope, turns: prompt, model, toolbox }: AgentChat,
): Promise<Answer> {
  const turns = [...prompt]
  const texts: string[] = []
  const answer = (): string => texts.filter((text) => text.trim()).join('\n\n')

  for (let round = 0; ; round++) {
    const key = `${scope}/${round}`
    const forbidTools = round === MAX_TOOL_ROUNDS
    const request = { model, effort: ctx.plan.effort, turns, tools: toolbox.schemas, forbidTools }
    const reply = await modelStep(ctx, { key, scope, round }, request)
    texts.push(reply.text)
    if (forbidTools || reply.toolCalls.length === 0) return { text: answer(), quiet: false }

    const calls = reply.toolCalls.map((call, n) => ({
      call,
      position: { key: `${key}/${n}`, scope, round },
    }))
    const outcomes = await runCalls(ctx, toolbox, calls)
    turns.push({ role: 'assistant', text: reply.text, reply })
    for (const { call, result } of outcomes)
      turns.push({ role: 'tool', callId: call.id, text: result.text, images: result.images })

    const end = outcomes.find(({ call, result }) => call.name === END_RUN && result.status === 'ok')
    if (!end) continue
    const reason = String(end.call.arguments.reason ?? 'It gave no reason.')
    if (end.call.arguments.outcome === 'quiet') return { text: answer() || reason, quiet: true }
    throw new RunFailure(`The agent could not do it: ${reason}`, { partialText: answer() })
  }
}
