import { append, newSession } from '../delivery/sessions'
import { typedHosts } from '../policy/hosts'
import { chatPlan } from '../runs/claim'
import { cancelOpenRun, removeRun } from '../runs/finish'
import { newRun } from '../runs/queue'
import type { Attachment, Grant, ModelRef, Run, Session } from '../schema'
import { queries } from '../store/queries'
import { transact, type AppContext, type Transaction } from '../store/transact'
import { InputError } from '../util/errors'
import { newId } from '../util/ids'
import { inputProblems } from '../util/limits'
import { oneLine } from '../util/text'
import { removeMessages } from './sessions'

export interface ChatInput {
  sessionId?: string
  text: string
  /** Sites are trusted only in `typed` text. */
  origin?: 'typed' | 'suggestion'
  attachments?: Attachment[]
  model?: ModelRef | null
  harnessId?: string
  /** These three stay with the session. */
  grants?: Grant[]
  rounds?: number
  instructions?: string
  skills?: string[]
  /** Limits this turn to some of the allowed folders. */
  folders?: string[]
  /** The position from which this message replaces the session's others. */
  replaceFrom?: number
  /** For a retry: the answer to keep if it fails. */
  earlierReply?: string
}

/** The session takes one turn at a time. */
export class TurnUnderWay extends InputError {}

/** Saves the message and queues its answer, which `scheduler.start` then runs. */
export const sendChat = ({ store, clock }: AppContext, input: ChatInput): Promise<Run> =>
  transact(store, (tx) => addTurn(tx, input, clock.now()))

/** `sendChat` as a part of a commit. `given` has fields for the turn's run. */
export async function addTurn(
  tx: Transaction,
  input: ChatInput,
  now: number,
  given: Partial<Pick<Run, 'id' | 'replyTo'>> = {},
): Promise<Run> {
  const { text, origin = 'typed', attachments = [], earlierReply } = input
  if (!text.trim() && attachments.length === 0 && input.harnessId === undefined)
    throw new InputError('The message is empty.', 'prompt')
  const [problem] = inputProblems(text, input)
  if (problem) throw problem

  const found = await sessionFor(tx, input, now)
  const harness = input.harnessId === undefined ? null : await tx.get('harnesses', input.harnessId)
  if (harness === undefined) throw new InputError('That harness no longer exists.')
  const changed: Session = {
    ...found,
    title: found.title || (harness?.name ?? ''),
    written: true,
    model: input.model === undefined ? found.model : input.model,
    rounds: input.rounds ?? found.rounds,
    instructions: input.instructions ?? found.instructions,
    skills: input.skills ?? found.skills,
    grants: [...new Set([...found.grants, ...(input.grants ?? [])])],
    typedHosts: [
      ...new Set([...found.typedHosts, ...(origin === 'typed' ? typedHosts(text) : [])]),
    ],
  }
  const session = append(
    tx,
    changed,
    [{ id: newId(), role: 'user', origin, text, attachments }],
    now,
  )
  const plan = { ...chatPlan(session, text, harness), folders: input.folders ?? [] }
  const run = newRun(
    {
      id: newId(),
      trigger: 'chat',
      title: session.title,
      sessionId: session.id,
      plan,
      earlierReply,
      ...given,
    },
    now,
  )
  tx.put('runs', run)
  return run
}

async function sessionFor(tx: Transaction, input: ChatInput, now: number): Promise<Session> {
  const { sessionId, replaceFrom } = input
  if (sessionId === undefined)
    return newSession(
      { title: oneLine(input.text, 60) || (input.attachments?.[0]?.name ?? '') },
      now,
    )

  // Whoever starts a turn also writes the session, so this read guards the scans that follow.
  await tx.get('sessions', sessionId)
  const open = await Promise.all([
    tx.scan(queries.readyRuns('chat')),
    tx.scan(queries.runsWithStatus('running')),
    tx.scan(queries.runsWithStatus('waiting')),
  ])
  for (const run of open.flat()) {
    if (run.trigger !== 'chat' || run.sessionId !== sessionId) continue
    if (run.status !== 'waiting')
      throw new TurnUnderWay('The last message is still being answered.')
    if (replaceFrom === undefined) await cancelOpenRun(tx, run.id, 'You wrote again instead.', now)
    else await removeRun(tx, run.id)
  }

  const session = await tx.get('sessions', sessionId)
  if (!session) throw new InputError(`No session has the id "${sessionId}".`)
  if (replaceFrom === undefined) return session

  const replaced = await tx.scan(queries.messagesOf(sessionId, { from: replaceFrom }))
  if (replaced[0]?.text !== input.text) await dropVerdicts(tx, sessionId, replaceFrom - 1)
  for (const message of replaced) {
    const run =
      message.role === 'assistant' && message.report && (await tx.get('runs', message.report.runId))
    if (run && run.trigger === 'chat') await removeRun(tx, run.id)
  }
  await removeMessages(tx, sessionId, replaceFrom)
  return { ...session, nextPosition: Math.min(replaceFrom, session.nextPosition) }
}

/** A confirmation card's verdict stands for the message after it, and goes when that is edited. */
async function dropVerdicts(tx: Transaction, sessionId: string, position: number): Promise<void> {
  const [message] = await tx.scan(queries.messagesOf(sessionId, { from: position, to: position }))
  if (message?.role !== 'assistant' || !message.cardState) return
  const ticks = Object.entries(message.cardState).filter(([, state]) => Array.isArray(state))
  tx.put('messages', { ...message, cardState: Object.fromEntries(ticks) })
}
