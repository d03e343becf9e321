import { stepsAfter } from '../harness/check'
import { stepOf } from '../harness/items'
import { putTaskGrants, withSessionGrants } from '../policy/grants'
import { runConfigOf } from '../runs/claim'
import { cancelOpenRun } from '../runs/finish'
import { newTaskRun, putRun, requeued } from '../runs/queue'
import { whyNoReplay } from '../runs/recording'
import { END_RUN, finishedCalls } from '../runs/report'
import {
  isOpen,
  type Ask,
  type AssistantMessage,
  type Decision,
  type Grant,
  type NewEvent,
  type Plan,
  type Run,
  type Step,
  type Task,
} from '../schema'
import { queries } from '../store/queries'
import { requireTask, transact, type AppContext, type Transaction } from '../store/transact'
import { startedBy } from '../tasks/triggers/events'
import { InputError } from '../util/errors'
import { newId } from '../util/ids'
import { sameValue } from '../util/json'
import { DEFAULT_ROUNDS } from '../util/limits'
import { eventOfInput, type RunInput } from './events'

/** Queues a manual run. With no input, it returns one that is queued already and has not started. */
export function runNow(
  { store, clock }: AppContext,
  taskId: string,
  { rehearse = false, input = {} }: { rehearse?: boolean; input?: RunInput } = {},
): Promise<Run> {
  return transact(store, async (tx) => {
    const task = await requireTask(tx, taskId)
    const now = clock.now()
    const event = eventOfInput(task, input, now)
    const queued = rehearse || event ? [] : ((await tx.get('progress', taskId))?.open ?? [])
    for (const { runId } of queued) {
      const open = await tx.get('runs', runId)
      if (open?.trigger === 'manual' && open.startedAt === null && !open.event) return open
    }
    return queueManualRun(tx, task, event, { id: newId(), rehearsal: rehearse }, now)
  })
}

export async function queueManualRun(
  tx: Transaction,
  task: Task,
  event: NewEvent | undefined,
  given: Pick<Run, 'id'> & Partial<Pick<Run, 'rehearsal' | 'replyTo'>>,
  now: number,
): Promise<Run> {
  const run = newTaskRun(task, { ...given, ...(event && startedBy(event)), trigger: 'manual' }, now)
  if (event) tx.put('events', { ...event, id: run.id })
  await putRun(tx, run, now)
  return run
}

export function cancelRun({ store, clock }: AppContext, runId: string): Promise<Run> {
  return transact(store, async (tx) => {
    const run = await requireRun(tx, runId)
    if (!isOpen(run.status))
      throw new InputError(`That run has already ended: it is ${run.status}.`)
    return (await cancelOpenRun(tx, runId, 'You cancelled it.', clock.now())) ?? run
  })
}

/** Continues from the unfinished step. Finished steps are read from the journal. */
export function retryRun({ store, clock }: AppContext, runId: string): Promise<Run> {
  return transact(store, async (tx) => {
    const failed = await requireRun(tx, runId)
    if (failed.status !== 'failed' && failed.status !== 'cancelled')
      throw new InputError(
        `Only a failed or cancelled run can be retried. This one is ${failed.status}.`,
      )
    await reopenFailedSteps(tx, failed)
    return reopen(tx, failed, clock.now())
  })
}

/**
 * Reopens a chat turn after its last action, so that it answers again without repeating any.
 * Undefined if it took none: its question can then simply be sent again.
 */
export function answerAgain(
  { store, clock }: AppContext,
  { report, text }: AssistantMessage,
): Promise<Run | undefined> {
  return transact(store, async (tx) => {
    const run = report && (await tx.get('runs', report.runId))
    if (!run) return undefined
    if (isOpen(run.status)) return run
    const steps = await tx.scan(queries.stepsOf(run.id))
    const actions = steps.filter(mayHaveActed)
    if (actions.length === 0) return undefined
    const leadsToAction = (step: Step): boolean =>
      actions.some(({ scope, round, startedAt }) =>
        stepOf(scope) === stepOf(step.scope)
          ? step.type !== 'stage' && (scope !== step.scope || step.round <= round)
          : step.startedAt <= startedAt,
      )
    for (const step of steps) if (!leadsToAction(step)) tx.delete('steps', step.id)
    return reopen(tx, { ...run, flags: [], earlierReply: text || undefined }, clock.now())
  })
}

/** A call that was cut off counts, so that the user is asked before it is made again. */
function mayHaveActed(step: Step): boolean {
  if (step.type !== 'tool') return false
  if (step.state === 'finished') return !!step.acted && step.result.status !== 'rejected'
  return step.state === 'intended' || step.ask.kind === 'unknown'
}

/** Gives a run that used all of its rounds as many again. It goes on from its last tool results. */
export function keepGoing({ store, clock }: AppContext, runId: string): Promise<Run> {
  return transact(store, async (tx) => {
    const run = await requireRun(tx, runId)
    if (!run.plan || !canKeepGoing(run))
      throw new InputError('Only a run that used all of its rounds can keep going.')
    const steps = await tx.scan(queries.stepsOf(runId))
    const usedRounds = { ...run.plan.usedRounds }
    for (const last of steps.filter((step) => isForcedAnswer(step, run))) {
      usedRounds[last.scope] = last.round
      for (const { id } of outdatedBy(last, steps, run.plan)) tx.delete('steps', id)
    }
    return reopen(tx, { ...run, flags: [], plan: { ...run.plan, usedRounds } }, clock.now())
  })
}

export const canKeepGoing = ({
  status,
  flags,
  replay,
}: Pick<Run, 'status' | 'flags' | 'replay'>): boolean =>
  status === 'done' && !replay && flags.includes('round-limit')

/** Earlier releases marked no step, and had no limit in the plan. */
const isForcedAnswer = (step: Step, { plan }: Run): boolean =>
  step.type === 'model' &&
  (plan?.rounds ? !!step.reply.flags?.includes('round-limit') : step.round === DEFAULT_ROUNDS)

/** The forced answer, and in a harness all that was built on it. */
function outdatedBy(answer: Step, steps: Step[], { harness }: Plan): Step[] {
  const name = stepOf(answer.scope)
  const later = stepsAfter(harness?.steps ?? [], name).map(({ name }) => name)
  const redone = steps.filter(({ scope }) => later.includes(stepOf(scope)))
  const acted = finishedCalls(redone).find(
    ({ acted, result }) => acted && result.status !== 'simulated',
  )
  if (acted)
    throw new InputError(
      `The step "${stepOf(acted.scope)}" has already acted on the unfinished work, and would act again. Give "${name}" more rounds, and start a new run.`,
    )
  const own = steps.filter(
    ({ key, scope, round }) =>
      key === name || key === answer.scope || (scope === answer.scope && round >= answer.round),
  )
  return [...own, ...redone]
}

/** Returns an ended run to the queue, with its task's or its session's settings as they are now. */
async function reopen(tx: Transaction, ended: Run, now: number): Promise<Run> {
  if (ended.replay) throw new InputError('A replay cannot go on. Replay the original run again.')
  const config =
    ended.taskId === null
      ? await runConfigOfChat(tx, ended)
      : configOfRetry(ended, await requireTask(tx, ended.taskId))
  if (ended.messageId !== null) tx.delete('messages', ended.messageId)
  const { webhook, ...rest } = requeued(ended, now)
  const run: Run = {
    ...rest,
    ...{ messageId: null, finishedAt: null, reply: '', error: null, unread: false },
    ...{ retries: [], notes: [], crashes: 0, runningMs: 0, retried: true },
    plan: ended.plan && { ...ended.plan, ...config },
  }
  await putRun(tx, run, now)
  return run
}

/** A retry keeps its prompt. With an old prompt and new settings, it is neither version. */
function configOfRetry({ plan }: Run, task: Task): Partial<Plan> {
  const config = runConfigOf(task)
  if (sameValue({ ...plan, ...config, rounds: config.rounds ?? plan?.rounds }, plan)) return config
  return { ...config, version: plan?.prompt === task.prompt ? task.version : undefined }
}

/** Answers a waiting run, with one decision for all its questions, or one for each step key. */
export function decide(
  { store, clock }: AppContext,
  runId: string,
  answer: Decision | Record<string, Decision>,
): Promise<Run> {
  return transact(store, async (tx) => {
    const run = await requireRun(tx, runId)
    if (!run.waiting)
      throw new InputError(`That run is not waiting for an answer: it is ${run.status}.`)
    let answered = run
    for (const ask of run.waiting.asks) {
      const decision = typeof answer === 'string' ? answer : answer[ask.stepKey]
      if (!decision) throw new InputError(`"${ask.name}" has no answer yet.`)
      answered = await answerAsk(tx, answered, ask, decision, clock.now())
      if (!answered.waiting) break
    }
    return answered
  })
}

/** Answers one of a waiting run's questions. The run goes on once none is left. */
export async function answerAsk(
  tx: Transaction,
  run: Run,
  ask: Ask,
  decision: Decision,
  now: number,
): Promise<Run> {
  if (decision === 'done' && ask.kind !== 'unknown')
    throw new InputError(`"${ask.name}" has not been tried, so it cannot be treated as done.`)
  if (decision === 'reject' && (ask.kind === 'unknown' || ask.kind === 'step'))
    return (await cancelOpenRun(tx, run.id, `You stopped it at "${ask.name}".`, now)) ?? run
  await recordDecision(tx, run, ask, decision)
  if (decision === 'always' && ask.grant !== null) await keepGrant(tx, run, ask.grant, now)
  const asks = run.waiting?.asks.filter(({ stepKey }) => stepKey !== ask.stepKey) ?? []
  const answered =
    run.waiting && asks.length > 0
      ? { ...run, waiting: { ...run.waiting, asks } }
      : requeued(run, now)
  await putRun(tx, answered, now)
  return answered
}

export async function markRunsRead({ store }: AppContext, ids: string[]): Promise<void> {
  await transact(store, async (tx) => {
    for (const run of await Promise.all(ids.map((id) => tx.get('runs', id))))
      if (run?.unread) tx.put('runs', { ...run, unread: false })
  })
}

/** Each comparison pays for a replay of every example. */
const MAX_EXAMPLES = 20

export function setExample({ store }: AppContext, runId: string, isExample: boolean): Promise<Run> {
  return transact(store, async (tx) => {
    const run = await requireRun(tx, runId)
    if (isExample && !run.example) {
      if (run.taskId === null || run.rehearsal)
        throw new InputError("Only a task's real run can be an example.")
      const problem = whyNoReplay(run, await tx.scan(queries.stepsOf(runId)))
      if (problem) throw new InputError(problem)
      if ((await tx.scan(queries.examplesOf(run.taskId))).length >= MAX_EXAMPLES)
        throw new InputError(`A task can have ${MAX_EXAMPLES} examples. Remove one first.`)
    }
    const marked = { ...run, example: isExample || undefined }
    tx.put('runs', marked)
    return marked
  })
}

async function requireRun(tx: Transaction, id: string): Promise<Run> {
  const run = await tx.get('runs', id)
  if (!run) throw new InputError(`No run has the id "${id}".`)
  return run
}

async function runConfigOfChat(
  tx: Transaction,
  run: Run,
): Promise<Pick<Plan, 'model' | 'rounds' | 'instructions'>> {
  const sessionId = run.sessionId ?? ''
  const session = await tx.get('sessions', sessionId)
  const from = run.plan?.historyBefore
  const later = await tx.scan(queries.messagesOf(sessionId, { from }))
  if (later.some((message) => message.role === 'user' && message.origin !== 'task'))
    throw new InputError('That session has a later message. Send this one again instead.')
  return {
    model: session?.model ?? null,
    rounds: session?.rounds,
    instructions: session?.instructions,
  }
}

async function recordDecision(
  tx: Transaction,
  run: Run,
  ask: Ask,
  decision: Decision,
): Promise<void> {
  const step = await tx.get('steps', `${run.id}/${ask.stepKey}`)
  if (step?.type === 'stage') tx.put('steps', { ...step, state: 'decided', decision })
  if (step?.type === 'tool' && step.state === 'asked')
    tx.put('steps', { ...step, state: 'decided', decision })
}

async function keepGrant(tx: Transaction, run: Run, grant: Grant, now: number): Promise<void> {
  const change = { add: [grant] }
  if (run.taskId !== null)
    return void (await putTaskGrants(tx, await requireTask(tx, run.taskId), change, now))
  const session = await tx.get('sessions', run.sessionId ?? '')
  if (session) tx.put('sessions', withSessionGrants(session, change, now))
}

/** Left as they are, these steps would only fail the run again. */
async function reopenFailedSteps(tx: Transaction, run: Run): Promise<void> {
  const steps = await tx.scan(queries.stepsOf(run.id))
  const stopping = (run.plan?.harness?.steps ?? []).filter(({ onError }) => onError !== 'continue')
  const failedScopes = new Set(
    steps.flatMap((step) => (step.type === 'stage' && step.state === 'failed' ? step.scope : [])),
  )
  for (const step of steps) {
    const stage = stopping.find(({ name }) => name === stepOf(step.scope))
    const isOutcome =
      step.type === 'stage' || (step.type === 'model' && step.corrects !== undefined)
    if (isOutcome && stage && failedScopes.has(step.scope)) tx.delete('steps', step.id)
    if (step.type !== 'tool' || step.state !== 'finished') continue
    const isWholeStep =
      stage?.kind === 'tool' || stage?.kind === 'command' || run.plan?.command !== undefined
    // A result that did not fit its schema is read again, but an action is not repeated.
    const isMisfit = failedScopes.has(step.scope) && !step.acted
    if (isWholeStep && (step.result.status !== 'ok' || isMisfit)) tx.delete('steps', step.id)
    if (step.call.name === END_RUN && step.call.arguments.outcome === 'failed')
      tx.put('steps', {
        ...step,
        result: { status: 'rejected', text: 'The user asks you to try again.' },
      })
  }
}
