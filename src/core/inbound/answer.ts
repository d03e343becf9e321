// An answer to one question of a waiting run, given by a button.
import { answerAsk } from '../actions/runs'
import { isCommandGrant, isCommandTool } from '../policy/commands'
import { parseGrant } from '../policy/parse-grants'
import type { Ask, Decision, Run } from '../schema'
import type { Store } from '../store/port'
import { read, type Transaction } from '../store/transact'
import { sameValue } from '../util/json'

/** One question, in one wait of its run. */
export interface Question {
  runId: string
  waitId: string
  stepKey: string
}

export interface Choice {
  decision: Decision
  label: string
  /** What the user is told once it is chosen. */
  outcome: string
}

const APPROVE: Choice = { decision: 'once', label: 'Approve', outcome: 'Approved.' }
const REJECT: Choice = { decision: 'reject', label: 'Reject', outcome: 'Rejected.' }
const STOPPED = 'Rejected. The run has stopped.'

/** A button never adds a grant or waives the sandbox. Those answers are given in Zod. */
export function choicesOf({ kind }: Ask): Choice[] {
  if (kind === 'step') return [APPROVE, { ...REJECT, outcome: STOPPED }]
  if (kind !== 'unknown') return [APPROVE, REJECT]
  return [
    { decision: 'once', label: 'Run it again', outcome: 'Running it again.' },
    { decision: 'done', label: 'Treat as done', outcome: 'Treated as done.' },
    { decision: 'reject', label: 'Stop the run', outcome: 'The run has stopped.' },
  ]
}

/** Whether approving it runs a command, or grants one to a task. */
export function concernsCommands({ kind, name, arguments: { allow } }: Ask): boolean {
  if (kind !== 'task') return kind !== 'step' && isCommandTool(name)
  return Array.isArray(allow) && allow.map(String).map(parseGrant).some(isCommandGrant)
}

function openAsk(run: Run | undefined, question: Question): Ask | undefined {
  if (!run?.waiting || waitIdOf(run) !== question.waitId) return undefined
  return run.waiting.asks.find(({ stepKey }) => stepKey === question.stepKey)
}

/** A wait that an earlier release began has no id. */
export const waitIdOf = ({ waiting }: Run): string => waiting?.id ?? ''

/** False, with nothing changed, unless the run is still asking exactly this. */
export async function answerQuestion(
  tx: Transaction,
  question: Question,
  { ask, decision }: { ask: Ask; decision: Decision },
  now: number,
): Promise<boolean> {
  const run = await tx.get('runs', question.runId)
  if (!run?.waiting || run.waiting.expiresAt <= now) return false
  if (!sameValue(openAsk(run, question), ask)) return false
  await answerAsk(tx, run, ask, decision, now)
  return true
}

/** What became of a question, in words. Undefined while it is open. */
export async function outcomeOf(store: Store, question: Question): Promise<string | undefined> {
  const { runId, stepKey } = question
  const run = await read(store, 'runs', runId)
  if (!run) return 'The run was deleted.'
  if (openAsk(run, question)) return undefined
  const step = await read(store, 'steps', `${runId}/${stepKey}`)
  const state = step && 'state' in step ? step.state : 'asked'
  if (state === 'asked' || state === 'started')
    return run.status === 'cancelled'
      ? `Cancelled. ${run.error?.message ?? ''}`
      : 'No longer asked.'
  const isRejected =
    (step && 'decision' in step && step.decision === 'reject') ||
    (step && 'result' in step && step.result.status === 'rejected')
  return isRejected ? REJECT.outcome : APPROVE.outcome
}
