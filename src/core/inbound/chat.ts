// What the user writes in a chat channel becomes a turn: in a result's session, or in the channel's own.
import { addTurn } from '../actions/chat'
import { withEvent } from '../agent/event-input'
import { CHAT_HISTORY, textFile, toolResultsOf } from '../agent/prompt'
import { findReceipt } from '../delivery/channels/queue'
import type { Attachment, Message } from '../schema'
import { queries } from '../store/queries'
import type { Transaction } from '../store/transact'

export interface Inbound {
  channelId: string
  /** For the run that it starts. It is the same each time that the message arrives. */
  runId: string
  now: number
}

export interface InboundText {
  /** Only what the user typed, since the sites that it names are trusted. */
  text: string
  attachments: Attachment[]
  /** The message that it replies to. Only Zod's own have a receipt. */
  repliesTo?: { receipt?: string; text: string }
}

/** Throws `TurnUnderWay` while the session's last message is being answered. */
export async function addInboundTurn(
  tx: Transaction,
  { text, attachments, repliesTo }: InboundText,
  { channelId, runId, now }: Inbound,
): Promise<void> {
  const given = { id: runId, replyTo: channelId }
  const receipt = repliesTo?.receipt && (await findReceipt(tx, channelId, repliesTo.receipt))
  if (receipt && receipt.sessionId && (await tx.get('sessions', receipt.sessionId))) {
    const { sessionId } = receipt
    const isResult = receipt.kind !== 'reply' && receipt.kind !== 'waiting'
    const context = await missingContext(tx, sessionId, isResult ? receipt.runId : undefined)
    await addTurn(tx, { sessionId, text, attachments: [...context, ...attachments] }, now, given)
    return
  }

  const channel = await tx.get('channels', channelId)
  const session = await tx.get('sessions', channel?.sessionId ?? '')
  const quoted = repliesTo?.text
    ? [textFile('The message that this replies to', repliesTo.text)]
    : []
  const input = { sessionId: session?.id, text, attachments: [...quoted, ...attachments] }
  const { sessionId } = await addTurn(tx, input, now, given)
  if (channel && sessionId && !session) tx.put('channels', { ...channel, sessionId })
}

export async function forgetChat(tx: Transaction, channelId: string): Promise<void> {
  const channel = await tx.get('channels', channelId)
  if (channel) tx.put('channels', { ...channel, sessionId: undefined })
}

/**
 * What a run read and its session does not show the model. A session brings the tool results of its
 * latest run only, and never the event or the change that started a run.
 */
async function missingContext(
  tx: Transaction,
  sessionId: string,
  runId: string | undefined,
): Promise<Attachment[]> {
  if (runId === undefined) return []
  const [run, event, steps, result, history] = await Promise.all([
    tx.get('runs', runId),
    tx.get('events', runId),
    tx.scan(queries.stepsOf(runId)),
    tx.get('messages', `${runId}-reply`),
    tx.scan(queries.messagesOf(sessionId, { reverse: true, limit: CHAT_HISTORY / 2 })),
  ])
  if (run?.trigger === 'chat') return []
  const latest = history.find((message) => message.role === 'user' && message.origin === 'task')
  const context = [
    ...(run?.plan ? withEvent(run.plan, event).attachments : []),
    ...steps.flatMap((step) => (step.type === 'watch' && step.shown ? [step.shown] : [])),
    ...(latest?.id === `${runId}-prompt` ? [] : olderResult(result)),
  ]
  const shown = history.flatMap((message) => (message.role === 'user' ? message.attachments : []))
  const known = new Set(shown.map((attachment) => JSON.stringify(attachment)))
  return context.filter((attachment) => !known.has(JSON.stringify(attachment)))
}

function olderResult(result: Message | undefined): Attachment[] {
  if (result?.role !== 'assistant' || !result.report) return []
  const text = result.text || (result.report.error?.message ?? '')
  return [
    textFile('The earlier result that this replies to', text),
    ...toolResultsOf(result.report),
  ]
}
