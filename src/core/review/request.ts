// What a model saw. No request is stored: the run's own code builds it again from the journal.
import { timeFact } from '../agent/briefing'
import { harnessChat } from '../agent/harness'
import { runAgentChat, type AgentChat } from '../agent/loop'
import { mainChat, readInput } from '../agent/perform'
import type { Toolbox } from '../agent/toolbox'
import { tokensIn } from '../llm/fit'
import type { ModelRequest } from '../llm/port'
import { argumentsJson, type PromptMessage } from '../llm/protocols/protocol'
import { prepareAgain, type Prepared } from '../llm/request'
import { estimateTokens } from '../llm/tokens'
import type { RunContext, RuntimeDeps } from '../runs/context'
import { openJournal } from '../runs/journal'
import type { LeaseHandle } from '../runs/lease'
import type { RunView } from '../runs/report'
import type { Briefing, ModelStep, Plan, ProtocolId, Run, Setup, Step, ToolSchema } from '../schema'
import type { Store } from '../store/port'
import { readSettings } from '../store/settings'
import { read } from '../store/transact'
import { InputError } from '../util/errors'
import { restoreNumbers } from '../util/json'

const NOT_RECORDED =
  'This run is from an earlier Zod, which did not record its instructions, tools, note and memories. The instructions and tools shown are those of today. The tool results are the real ones.'
const CHANGED =
  'This is not exactly what was sent. Earlier messages of its session have been deleted, or Zod now words a request differently.'

export const TOKEN_PARTS = ['instructions', 'tools', 'history', 'prompt', 'results'] as const

export interface SeenRequest {
  protocol: ProtocolId
  system: string
  messages: PromptMessage[]
  tools: ToolSchema[]
  /** As it was posted. The key travels in a header, which only the host adds. */
  body: object
  /** Zod's estimates. `results` includes the model's own calls. */
  tokens: Record<(typeof TOKEN_PARTS)[number], number>
  /** Why it differs from what was sent, if it does. */
  caveat?: string
}

export const modelCallsIn = (steps: Step[]): ModelStep[] =>
  steps.filter((step) => step.type === 'model')

export async function rebuildRequest(
  deps: RuntimeDeps,
  { run, steps }: RunView,
  stepKey: string,
): Promise<SeenRequest> {
  const calls = modelCallsIn(steps)
  const step = calls.find(({ key }) => key === stepKey)
  if (!step || !run.plan) throw new InputError(`That run has no model call "${stepKey}".`)
  const setup = calls
    .filter(({ scope, round, setup }) => setup && scope === step.scope && round <= step.round)
    .sort((a, b) => b.round - a.round)[0]?.setup

  const ctx = await readOnlyContext(deps, { ...run, plan: run.plan }, steps, step, setup)
  const briefing = setup?.briefing ?? (await guessBriefing(deps.store, run, steps))
  const chat = await openChat(ctx, step.scope, briefing)
  const request = await requestAt(ctx, setup ? withSetup(chat, setup) : chat, stepKey)
  const prepared = prepareAgain(request, step.reply)
  const { system, messages, tools } = prepared.prompt
  return {
    ...{ protocol: prepared.protocol, system, messages, tools, body: prepared.body },
    tokens: tokensByPart(prepared, chat.turns.at(-1)?.text),
    caveat: prepared.isExact ? undefined : setup ? CHANGED : NOT_RECORDED,
  }
}

export const bodyText = ({ body }: SeenRequest): string =>
  restoreNumbers(JSON.stringify(body, null, 2))

/** Each message with a heading, for a person to read. */
export function sectionsOf({ system, messages }: SeenRequest): { title: string; text: string }[] {
  const sections = messages.map((message) => {
    if (message.role === 'tool') return { title: `Result of ${message.name}`, text: message.text }
    const extras =
      message.role === 'user'
        ? message.images.map(() => '[An image]')
        : message.calls.map((call) => `Calls ${call.name} ${argumentsJson(call)}`)
    const title = message.role === 'user' ? 'User' : 'Model'
    return { title, text: [message.text, ...extras].filter(Boolean).join('\n') }
  })
  return [{ title: 'Instructions', text: system }, ...sections]
}

export const startOf = ({ startedAt, createdAt, replay }: Run, steps: Step[]): number =>
  replay?.at ?? modelCallsIn(steps)[0]?.startedAt ?? startedAt ?? createdAt

/** For a run that recorded none: its time, and the result before it while that run is kept. */
export async function guessBriefing(store: Store, run: Run, steps: Step[]): Promise<Briefing> {
  if (run.replay) return run.replay.briefing
  if (run.taskId === null) return {}
  const previous = await read(store, 'runs', run.previousRunId ?? '')
  return {
    about: timeFact(startOf(run, steps), run.plan?.timeZone ?? 'UTC'),
    previous: previous?.reply,
  }
}

/** It has no lease, so a step that is not in the journal can neither be made nor saved. */
async function readOnlyContext(
  { store, clock, models, hostTools }: RuntimeDeps,
  run: Run & { plan: Plan },
  steps: Step[],
  { scope, startedAt }: ModelStep,
  setup: Setup | undefined,
): Promise<RunContext> {
  const refuse = (): never => {
    throw new InputError('The journal of this run lacks a step, so the request cannot be rebuilt.')
  }
  const lease: LeaseHandle = { commit: refuse, runningMs: refuse, release: refuse }
  const usedRounds = setup ? { [scope]: setup.usedRounds ?? 0 } : run.plan.usedRounds
  // The recorded tools take the place of today's, so no MCP server is started for this.
  const list = setup ? async () => ({ tools: [], problems: [], briefing: [] }) : hostTools.list
  return {
    ...{ store, run, lease, journal: openJournal(lease, steps), notes: new Set() },
    plan: { ...run.plan, usedRounds },
    settings: await readSettings(store),
    clock: { ...clock, now: () => setup?.at ?? startedAt },
    models: { ...models, call: refuse },
    hostTools: { ...hostTools, list, review: refuse, call: refuse, observe: refuse },
    signal: new AbortController().signal,
  }
}

async function openChat(ctx: RunContext, scope: string, briefing: Briefing): Promise<AgentChat> {
  const input = await readInput(ctx)
  if (!input) throw new InputError('That run called no model.')
  const { harness } = ctx.plan
  return harness
    ? harnessChat(ctx, harness, { ...input, briefing }, scope)
    : mainChat(ctx, input, briefing)
}

function withSetup(chat: AgentChat, { system, tools, rounds }: Setup): AgentChat {
  const schemas = JSON.parse(tools) as ToolSchema[]
  const toolbox: Toolbox = {
    ...{ schemas, problems: [], briefing: [] },
    find(name) {
      const schema = schemas.find((each) => each.name === name)
      return schema && { ...schema, label: name, effect: 'read' }
    },
  }
  return { ...chat, system, toolbox, rounds }
}

/** Lets the loop go through the journal, and stops it at the call. */
function requestAt(ctx: RunContext, chat: AgentChat, stepKey: string): Promise<ModelRequest> {
  return new Promise((resolve, reject) => {
    function onRequest(key: string, request: ModelRequest): void {
      if (key !== stepKey) return
      resolve(request)
      throw new Error('The call was reached.')
    }
    runAgentChat({ ...ctx, onRequest }, chat).then(
      () => reject(new InputError('The journal of this run does not lead to that call.')),
      reject,
    )
  })
}

function tokensByPart({ turns, prompt: { tools } }: Prepared, prompt = ''): SeenRequest['tokens'] {
  const at = turns.findLastIndex(({ role, text }) => role === 'user' && text === prompt)
  return {
    instructions: tokensIn(turns.slice(0, 1)),
    tools: tools.length > 0 ? estimateTokens(JSON.stringify(tools)) : 0,
    history: tokensIn(turns.slice(1, at)),
    prompt: tokensIn(turns.slice(at, at + 1)),
    results: tokensIn(turns.slice(at + 1)),
  }
}
