import type { HostCall, HostTool } from '../api/types'
import { hostAccess } from '../policy/access'
import { NO_SANDBOX } from '../policy/commands'
import { mostSerious, Parked, permissionsOf, toldTime, type RunContext } from '../runs/context'
import type { NewStep, StepPosition } from '../runs/journal'
import { findRecorded } from '../runs/recording'
import { isControlTool } from '../runs/report'
import { hostUnreachable, withRetries } from '../runs/retry'
import type { Ask, Grant, ToolCall, ToolResult, ToolStep } from '../schema'
import { requestGrant, siteGrant } from '../schema/grant'
import { InputError } from '../util/errors'
import { newId } from '../util/ids'
import { clip } from '../util/text'
import type { Tool, Toolbox } from './toolbox'
import type { OwnTool } from './tools/tool'

const MAX_PARALLEL_READS = 8

type ToolLookup = Pick<Toolbox, 'find' | 'problems'>

export interface Outcome {
  call: ToolCall
  result: ToolResult
}

/**
 * Runs a round's calls in order, and neighbours that only read side by side. All approvals are asked
 * for together, before any call runs.
 */
export async function runCalls(
  ctx: RunContext,
  toolbox: ToolLookup,
  calls: KeyedCall[],
): Promise<Outcome[]> {
  const steps = calls.map((placed) => ({ ...placed, ...toolStep(ctx, toolbox, placed) }))
  const asks: Ask[] = []
  for (const step of steps) {
    const ask = await withRetries(ctx, step.position.key, step.askFirst)
    if (ask) asks.push(ask)
  }
  if (asks.length > 0) throw new Parked({ asks })

  const batches: (typeof steps)[] = []
  for (const step of steps) {
    const open = batches.at(-1)
    if (open?.[0]?.onlyReads() && step.onlyReads() && open.length < MAX_PARALLEL_READS)
      open.push(step)
    else batches.push([step])
  }
  const outcomes: Outcome[] = []
  for (const batch of batches) {
    // Each is waited for, so that none is still writing its step when the run parks.
    const errors: unknown[] = []
    const results = await Promise.all(
      batch.map(({ call, position, run }) =>
        withRetries(ctx, position.key, run).then(
          (result) => [{ call, result }],
          (error: unknown) => (errors.push(error), []),
        ),
      ),
    )
    if (errors.length > 0) throw mostSerious(errors)
    outcomes.push(...results.flat())
  }
  for (const note of outcomes.flatMap(({ result }) => result.notes ?? [])) ctx.notes.add(note)
  return outcomes
}

const REJECTED: ToolResult = {
  status: 'rejected',
  text: 'The user rejected this call. Do not try it again.',
}
const TAKEN_AS_DONE: ToolResult = {
  status: 'ok',
  text: 'The user says that this was done. Its result was lost.',
}
const SIMULATED: ToolResult = {
  status: 'simulated',
  text: 'This is a rehearsal, so it was not really done. Go on as if it had worked.',
}

export interface KeyedCall {
  call: ToolCall
  position: StepPosition
  /**
   * Sees the host's result before it is journaled. It may throw a `ModelError` to cause a retry.
   */
  check?(result: ToolResult): void
}

interface PendingCall {
  /** If the call needs approval, journals the question and returns it. */
  askFirst(): Promise<Ask | undefined>
  /** Known once `askFirst` has ended. */
  onlyReads(): boolean
  /** Continues from the state in the journal. */
  run(): Promise<ToolResult>
}

/** The state machine of one tool call: asked, decided, intended, finished. */
function toolStep(
  ctx: RunContext,
  toolbox: ToolLookup,
  { call, position, check }: KeyedCall,
): PendingCall {
  const { journal, clock, hostTools, signal } = ctx
  const tool = toolbox.find(call.name)
  const label = tool?.label ?? call.name
  let startedAt = clock.now()
  let acts = tool?.effect === 'own' ? !!tool.writes : tool?.effect === 'act'

  const saved = (): ToolStep | undefined => {
    const step = journal.get(position.key)
    return step?.type === 'tool' ? step : undefined
  }
  const base = (): Omit<ToolStep, 'id' | 'runId' | 'state'> => ({
    ...position,
    type: 'tool',
    call,
    label,
    startedAt,
  })
  const finished = (result: ToolResult, neededGrant?: Grant | null): NewStep => ({
    ...base(),
    state: 'finished',
    result,
    tookMs: Math.max(0, clock.now() - startedAt),
    ...(neededGrant && { neededGrant }),
    ...(acts && { acted: true }),
  })
  const fail = (message: string): Promise<void> =>
    journal.save(finished({ status: 'error', text: `Error: ${message}` }))

  async function hostCall({ name }: HostTool, approval?: Grant[]): Promise<HostCall> {
    const { timeZone } = ctx.plan
    const access = { ...hostAccess(await permissionsOf(ctx), approval), timeZone }
    const leftMs = ctx.plan.deadlineMs - ctx.lease.runningMs()
    const step = { runId: ctx.run.id, key: position.key, leftMs }
    return { name, arguments: call.arguments, exactJson: call.exactJson, access, step }
  }

  /** Asked anew each time, because an earlier call of the round can change the answer. */
  async function review(approval?: Grant[]): Promise<{ question?: Question; error?: string }> {
    if (!tool || call.brokenArguments !== undefined) return {}
    if (tool.effect === 'own' || !tool.reviewed)
      return approval
        ? {}
        : questionAbout(ctx, tool, call).then((question) => ({ question }), asError)
    const { effect, question, error } = await hostTools
      .review(await hostCall(tool, approval), signal)
      .catch(hostUnreachable)
    acts = (effect ?? tool.effect) === 'act'
    return { question: question && { kind: 'tool', ...question }, error }
  }

  async function ask(about: Question, allowed: Grant[] = []): Promise<Ask> {
    const made = { ...about, stepKey: position.key, name: label, arguments: call.arguments }
    await journal.save({ ...base(), state: 'asked', ask: made, allowed })
    return made
  }

  /** Parks the run. A rehearsal only notes the grant that it would have needed. */
  async function needApproval(about: Question, allowed?: Grant[]): Promise<void> {
    if (ctx.run.rehearsal) return journal.save(finished(SIMULATED, about.grant))
    throw new Parked({ asks: [await ask(about, allowed)] })
  }

  async function advance(step: ToolStep | undefined): Promise<void> {
    if (step?.state === 'asked') throw new Parked({ asks: [step.ask] })
    if (step?.state === 'intended') return recover(step.attemptKey, step.startedAt)
    if (step?.state !== 'decided') return useRecording() ?? perform()
    if (step.decision === 'reject') return journal.save(finished(REJECTED))
    if (step.decision === 'done') return journal.save(finished(TAKEN_AS_DONE))
    if (step.decision === 'unsandboxed') return perform([step.ask.grant ?? label, NO_SANDBOX])
    // An action with an unknown outcome asks for no grant, but the host needs one to run it again.
    return perform([...step.allowed, step.ask.grant ?? label])
  }

  /** In a replay, a call that the original run made gets that result, and is not made again. */
  function useRecording(): Promise<void> | undefined {
    const { recording } = ctx
    const recorded =
      tool && recording && findRecorded(recording, journal.steps(), call, position.scope)
    if (!recorded) return undefined
    const { changed, ...result } = recorded.result
    acts = recorded.acted ?? (acts && result.status === 'ok')
    const status = acts && result.status === 'ok' ? 'simulated' : result.status
    return journal.save(finished({ ...result, status, source: 'recorded' }))
  }

  const markedLive = (result: ToolResult): ToolResult =>
    ctx.run.replay && !isControlTool(call.name) ? { ...result, source: 'live' } : result

  /** `approval` has the grants that the user gave for this call, if they were asked. */
  async function perform(approval?: Grant[]): Promise<void> {
    const { question, error } = await review(approval)
    if (error) return fail(error)
    if (question && !approval) return needApproval(question)
    if (!tool)
      return fail([`There is no tool named "${call.name}".`, ...toolbox.problems].join(' '))
    if (call.brokenArguments !== undefined)
      return fail(`The arguments are not a JSON object: ${clip(call.brokenArguments, 200)}`)
    if (tool.effect === 'own') return performOwn(tool)
    if (!acts) return callHostTool(tool, approval)
    if (ctx.run.rehearsal) return journal.save(finished(SIMULATED))

    // Journaled before the call, or a crash during it would leave no sign that it had begun.
    const attemptKey = `${ctx.run.id}/${position.key}/${newId()}`
    await journal.save({ ...base(), state: 'intended', attemptKey })
    return callHostTool(tool, approval, attemptKey)
  }

  /** Its change to Zod's data and its step are one commit, so it happens exactly once. */
  async function performOwn(own: OwnTool): Promise<void> {
    if (own.writes && ctx.run.rehearsal) return journal.save(finished(SIMULATED))
    try {
      await journal.save(async (tx, run) => {
        const text = await own.run(call.arguments, {
          tx,
          run,
          now: toldTime(ctx),
          timeZone: ctx.plan.timeZone,
        })
        return finished(markedLive({ status: 'ok', text }))
      })
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      await fail(error.message)
    }
  }

  async function callHostTool(hosted: HostTool, approval?: Grant[], key?: string): Promise<void> {
    const outcome = await hostTools
      .call({ ...(await hostCall(hosted, approval)), key }, signal)
      .catch(hostUnreachable)
    // Ignore the outcome of an aborted call. If it acted, the host has recorded that.
    signal.throwIfAborted()
    if ('unknown' in outcome) return needApproval(unknownOutcome(label))
    if ('needs' in outcome) return needApproval(fetchQuestion(outcome.needs, outcome.url), approval)
    check?.(outcome.result)
    return journal.save(finished(markedLive(outcome.result)))
  }

  async function recover(attemptKey: string, intendedAt: number): Promise<void> {
    const known = await hostTools.recall(attemptKey, intendedAt, signal).catch(hostUnreachable)
    if (typeof known !== 'string') return journal.save(finished(known))
    // Under the same key, so that it happens once even if the first request is still on its way.
    if (known === 'absent' && tool && tool.effect !== 'own')
      return callHostTool(tool, [label], attemptKey)
    return needApproval(unknownOutcome(label))
  }

  return {
    async askFirst() {
      const step = saved()
      if (step) return step.state === 'asked' ? step.ask : undefined
      const about = ctx.run.rehearsal ? undefined : (await review()).question
      return about && ask(about)
    },
    onlyReads: () => !acts,
    async run() {
      startedAt = clock.now()
      for (;;) {
        const step = saved()
        if (step?.state === 'finished') return step.result
        signal.throwIfAborted()
        await advance(step)
      }
    },
  }
}

type Question = Pick<Ask, 'kind' | 'text' | 'grant' | 'diff' | 'sandboxed'>

/** What the user must be asked before this call, if anything. */
async function questionAbout(
  ctx: RunContext,
  tool: Tool,
  call: ToolCall,
): Promise<Question | undefined> {
  if (tool.effect === 'read') return undefined
  if (tool.effect === 'own') {
    const text = await tool.confirm?.(call.arguments, ctx)
    return text === undefined
      ? undefined
      : { kind: tool.makesTask ? 'task' : 'tool', text, grant: null }
  }

  const { grants } = hostAccess(await permissionsOf(ctx))
  if (grants.includes(tool.label)) return undefined
  if (tool.effect === 'act')
    return { kind: 'tool', text: `Allow ${tool.label}?`, grant: tool.label }

  // The host refuses a bad address. It also checks redirects, and the addresses behind a name.
  const url = String(call.arguments.url)
  const host = URL.canParse(url) ? new URL(url).host : ''
  return host === '' || grants.includes(siteGrant(host)) || grants.includes(requestGrant(host))
    ? undefined
    : fetchQuestion(siteGrant(host), url)
}

function fetchQuestion(grant: Grant, url: string): Question {
  return { kind: 'tool', text: `Fetch ${url}?`, grant }
}

export function unknownOutcome(label: string): Question {
  const text = `${label} was cut off, and may or may not have happened.`
  return { kind: 'unknown', text, grant: null }
}

/** A call with bad arguments needs no approval, and is not run. */
function asError(error: unknown): { error: string } {
  if (error instanceof InputError) return { error: error.message }
  throw error
}
