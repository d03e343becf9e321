import { MAX_TOOL_ROUNDS } from '../limits'
import type { Turn } from '../ports/models'
import type { ModelRef } from '../records'
import { RunFailure, type RunEnv } from '../runs/env'
import { END_RUN } from '../runs/report'
import { modelStep } from './model-step'
import { runCalls } from './tool-round'
import type { Toolbox } from './toolbox'

export interface AgentChat {
  /** Leads the keys of its steps. */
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

/** The agent loop. Running it again replays the journal up to where it had come. */
export async function runAgentChat(
  env: RunEnv,
  { scope, turns: opening, model, toolbox }: AgentChat,
): Promise<Answer> {
  const turns = [...opening]
  const said: string[] = []
  const answer = (): string => said.filter((text) => text.trim()).join('\n\n')

  for (let round = 0; ; round++) {
    const key = `${scope}/${round}`
    const forbidTools = round === MAX_TOOL_ROUNDS
    const request = { model, effort: env.plan.effort, turns, tools: toolbox.schemas, forbidTools }
    const reply = await modelStep(env, { key, scope, round }, request)
    said.push(reply.text)
    if (forbidTools || reply.toolCalls.length === 0) return { text: answer(), quiet: false }

    const calls = reply.toolCalls.map((call, n) => ({
      call,
      place: { key: `${key}/${n}`, scope, round },
    }))
    const outcomes = await runCalls(env, toolbox, calls)
    turns.push({ role: 'assistant', text: reply.text, reply })
    for (const { call, result } of outcomes)
      turns.push({ role: 'tool', callId: call.id, text: result.text })

    const end = outcomes.find(({ call, result }) => call.name === END_RUN && result.status === 'ok')
    if (!end) continue
    const reason = String(end.call.arguments.reason ?? 'It gave no reason.')
    if (end.call.arguments.outcome === 'quiet') return { text: answer() || reason, quiet: true }
    throw new RunFailure(`The agent could not do it: ${reason}`, { partialText: answer() })
  }
}
