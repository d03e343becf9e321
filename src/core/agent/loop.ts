import { prettyJson } from '../harness/data'
import { correction, readOutput } from '../harness/output'
import type { Turn } from '../llm/port'
import { RunFailure, type RunContext } from '../runs/context'
import { END_RUN, READ_RUN } from '../runs/report'
import type { Briefing, ModelRef, ModelReply, ModelStep, ReplyFlag, Setup } from '../schema'
import { plural } from '../util/format'
import type { JsonObject } from '../util/json'
import { DEFAULT_ROUNDS } from '../util/limits'
import { modelStep, type StepRequest } from './model-step'
import { runCalls, type Outcome } from './tool-step'
import type { Toolbox } from './toolbox'

/** Rounds in a row that bring nothing new, before the model is warned, and before it is stopped. */
const STALE_TO_WARN = 2
const STALE_TO_STOP = 5
/** How often an answer that does not fit its schema is asked for again. */
const MAX_CORRECTIONS = 2

export interface AgentChat {
  /** The prefix of its steps' keys. */
  scope: string
  system: string
  turns: Turn[]
  /** It is in `turns` already, and is given here for the journal. */
  briefing: Briefing
  model: ModelRef | null
  toolbox: Toolbox
  rounds: number
  /** A JSON Schema. The answer is then JSON that fits it. */
  output?: JsonObject
}

export interface Answer {
  text: string
  /** The model found nothing to report. */
  quiet: boolean
}

/** The agent loop. When a run resumes, finished steps are read from the journal. */
export async function runAgentChat(ctx: RunContext, chat: AgentChat): Promise<Answer> {
  const { scope, toolbox, rounds, output } = chat
  const turns: Turn[] = [{ role: 'system', text: chat.system }, ...chat.turns]
  const ask = createAsker(ctx, chat)
  const texts: string[] = []
  const answer = (): string => texts.filter((text) => text.trim()).join('\n\n')
  const limit = (ctx.plan.usedRounds?.[scope] ?? 0) + rounds
  const countStale = createStaleCounter()
  let flag: ReplyFlag | undefined

  for (let round = 0; ; round++) {
    const key = `${scope}/${round}`
    const reply = await ask({ round }, { turns, flag, forbidTools: !!flag })
    texts.push(reply.text)
    // The journal decides, because a retry may bring another limit than the one that a step had.
    const wasForced = reply.flags?.some(
      (each) => each === 'round-limit' || each === 'repeated-call',
    )
    if (wasForced || reply.toolCalls.length === 0) {
      const text = output ? await fitted(ask, turns, output, round, reply.text) : answer()
      return { text, quiet: false }
    }

    // What a long run says on its way stays in its timeline, or it would bury the result.
    const isWorking = reply.toolCalls.some(({ name }) => toolbox.find(name)?.effect !== 'own')
    if (isWorking && round >= DEFAULT_ROUNDS && ctx.run.trigger !== 'chat') texts.length = 0

    const calls = reply.toolCalls.map((call, n) => ({
      call,
      position: { key: `${key}/${n}`, scope, round },
    }))
    const outcomes = await runCalls(ctx, toolbox, calls)
    const [left, stale] = [limit - round - 1, countStale(outcomes)]
    flag = left <= 0 ? 'round-limit' : stale >= STALE_TO_STOP ? 'repeated-call' : undefined
    turns.push({ role: 'assistant', text: reply.text, reply })
    for (const [n, { call, result }] of outcomes.entries())
      turns.push({
        ...{ role: 'tool', callId: call.id, text: result.text, images: result.images },
        rest: toolbox.find(READ_RUN) && `${READ_RUN} with call "${key}/${n}" gives it whole.`,
        notice: n === outcomes.length - 1 ? noticeFor({ left, stale, rounds }) : undefined,
      })

    const end = outcomes.find(({ call, result }) => call.name === END_RUN && result.status === 'ok')
    if (!end) continue
    const reason = String(end.call.arguments.reason ?? 'It gave no reason.')
    if (end.call.arguments.outcome === 'quiet') return { text: answer() || reason, quiet: true }
    throw new RunFailure(`The agent could not do it: ${reason}`, { partialText: answer() })
  }
}

type Asker = (
  position: Pick<ModelStep, 'round' | 'corrects'>,
  request: Pick<StepRequest, 'turns' | 'forbidTools' | 'flag'>,
) => Promise<ModelReply>

/** Makes a conversation's model calls. The first that is not in the journal records the setup. */
function createAsker(ctx: RunContext, chat: AgentChat): Asker {
  const { scope, system, briefing, model, toolbox, rounds } = chat
  const { effort, usedRounds, harness } = ctx.plan
  let unrecorded: Setup | undefined = {
    ...{ system, tools: JSON.stringify(toolbox.schemas), briefing, rounds },
    usedRounds: usedRounds?.[scope],
    at: harness ? ctx.clock.now() : undefined,
  }
  return (position, request) => {
    const key = `${scope}/${position.round}`
    const setup = ctx.journal.get(key) ? undefined : unrecorded
    if (setup) unrecorded = undefined
    const tools = toolbox.schemas
    return modelStep(ctx, { key, scope, ...position, setup }, { ...request, model, effort, tools })
  }
}

/** The answer as JSON that fits. Asking again allows no tools, so that nothing is done twice. */
async function fitted(
  ask: Asker,
  turns: Turn[],
  output: JsonObject,
  answeredIn: number,
  answer: string,
): Promise<string> {
  for (let round = answeredIn + 1, text = answer; ; round++) {
    const read = readOutput(text, output)
    if (read.misfit === undefined) return prettyJson(read.value)
    if (round > answeredIn + MAX_CORRECTIONS)
      throw new RunFailure(
        `After ${MAX_CORRECTIONS + 1} tries, the answer did not fit the output's schema. ${read.misfit}`,
      )
    turns.push(
      { role: 'assistant', text: text.trim() || '(no answer)' },
      { role: 'user', text: correction(read.misfit, output), continues: true },
    )
    text = (await ask({ round, corrects: read.misfit }, { turns, forbidTools: true })).text
  }
}

/** Counts the rounds in a row whose every call had been made before, with the same result. */
function createStaleCounter(): (outcomes: Outcome[]) => number {
  const seen = new Set<string>()
  let stale = 0
  return (outcomes) => {
    const before = seen.size
    for (const { call, result } of outcomes)
      seen.add(JSON.stringify([call.name, call.arguments, call.brokenArguments, result]))
    return (stale = seen.size > before ? 0 : stale + 1)
  }
}

function noticeFor({
  left,
  stale,
  rounds,
}: Record<'left' | 'stale' | 'rounds', number>): string | undefined {
  if (left <= 0 || stale >= STALE_TO_STOP)
    return 'You cannot call more tools. Answer now: say what is done, and what is not.'
  if (stale >= STALE_TO_WARN)
    return 'You have made this call before, with the same result. Do something else, or answer.'
  const isNear = left <= Math.max(2, Math.min(5, rounds / 10))
  return isNear ? `You have ${plural(left, 'round')} of tool calls left.` : undefined
}
