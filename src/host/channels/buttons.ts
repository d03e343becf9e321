// Approvals as buttons: what they show, their tokens, and what a press does.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto'
import { enqueueReply } from '@core/delivery/channels/queue'
import {
  answerQuestion,
  choicesOf,
  concernsCommands,
  waitIdOf,
  type Choice,
  type Question,
} from '@core/inbound/answer'
import { confirmApprovedCommands, isCommandTool, RUN_COMMAND } from '@core/policy/commands'
import type { Ask, ChannelMessage, Run } from '@core/schema'
import { queries } from '@core/store/queries'
import { list, transact } from '@core/store/transact'
import { InputError } from '@core/util/errors'
import { clip, oneLine, showInvisible } from '@core/util/text'
import type { HostContext } from '../base/context'
import type { Listener } from '../events/listener'
import { approvesCommands } from './command-consent'
import { titleOf, type Line } from './content'
import { split, type Markup } from './split'

const SIGNATURE_BYTES = 16
const CHECK_BYTES = 8

/** A channel that has buttons. `key` signs their tokens, and never leaves the host. */
export interface Signer {
  id: string
  key: string
}

export const newKey = (): string => randomBytes(32).toString('base64url')

const sign = (key: string, data: string | Buffer, bytes: number): Buffer =>
  createHmac('sha256', key).update(data).digest().subarray(0, bytes)

/**
 * A token signs one answer to one question as it was shown, so it is stored nowhere, and is used up
 * by the commit that closes the question. Its last bytes tell a used token from a forged one.
 */
function tokenOf(key: string, { runId, waitId }: Question, ask: Ask, { decision }: Choice): string {
  const { stepKey, kind, name, text, diff, sandboxed } = ask
  const facts = [runId, waitId, stepKey, kind, name, text, ask.arguments, diff, sandboxed, decision]
  const signature = sign(key, JSON.stringify(facts), SIGNATURE_BYTES)
  return Buffer.concat([signature, sign(key, signature, CHECK_BYTES)]).toString('base64url')
}

function isGenuine(key: string, token: string): boolean {
  const bytes = Buffer.from(token, 'base64url')
  if (bytes.length !== SIGNATURE_BYTES + CHECK_BYTES) return false
  const check = sign(key, bytes.subarray(0, SIGNATURE_BYTES), CHECK_BYTES)
  return timingSafeEqual(check, bytes.subarray(SIGNATURE_BYTES))
}

export interface Button {
  label: string
  token: string
}

export interface Part {
  text: string
  /** On the last part of each question. */
  asks?: { question: Question; buttons: Button[] }
}

/** Each question of a waiting run, with all that it would do, and then its buttons. */
export function approvalParts(
  message: ChannelMessage,
  key: string,
  format: { markup: Markup; withTitle: boolean; maxDetailLength: number },
): Part[] {
  const { asks = [], runId = '', waitId = '' } = message
  return asks.flatMap((ask, index) => {
    const heading = [
      format.withTitle && titleOf(message),
      asks.length > 1 && `${index + 1} of ${asks.length}`,
    ].filter(Boolean)
    const lines: Line[] = [
      ...(heading.length > 0 ? [{ spans: [{ text: heading.join(' · '), bold: true }] }] : []),
      ...linesOfAsk(ask, format.maxDetailLength),
    ]
    const question = { runId, waitId, stepKey: ask.stepKey }
    const buttons = choicesOf(ask).map((choice) => ({
      label: choice.label,
      token: tokenOf(key, question, ask, choice),
    }))
    return split(lines, format.markup).map((text, part, { length }) =>
      part === length - 1 ? { text, asks: { question, buttons } } : { text },
    )
  })
}

function linesOfAsk(ask: Ask, limit: number): Line[] {
  // What matters about a command could be at its end.
  const maxLength = concernsCommands(ask) ? Infinity : limit
  const isCommand = ask.kind !== 'step' && isCommandTool(ask.name)
  const { command, ...others } = ask.arguments
  // A diff is shown in place of the arguments, so a page could hide a command behind one.
  const diff = isCommand || concernsCommands(ask) ? undefined : ask.diff
  const fields = Object.entries(isCommand ? others : ask.arguments).map(
    ([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
  )
  const detail = showInvisible(diff ?? fields.join('\n'))
  const text = showInvisible(ask.text)
  // A page can write an ask, so the host has the last word on what a command may do.
  const hasRights =
    isCommand && !(ask.name === RUN_COMMAND && (ask.sandboxed ?? ask.kind === 'unknown'))
  const remarks = [
    Math.max(detail.length, text.length) > maxLength &&
      'That is only the start. The Inbox in Zod shows all of it.',
    hasRights &&
      !text.startsWith('Run this command with your rights') &&
      'It runs with your rights.',
  ].filter((remark) => remark !== false)
  return [
    ...clip(text, maxLength)
      .split('\n')
      .map((line) => ({ spans: [{ text: line }] })),
    ...(isCommand ? [{ code: showInvisible(String(command)), language: 'sh' }] : []),
    ...(detail.trim() ? [{ code: clip(detail, maxLength), language: diff ? 'diff' : '' }] : []),
    ...remarks.map((remark) => ({ spans: [{ text: remark, italic: true }] })),
  ]
}

export type Press =
  | { state: 'answered'; text: string; question: Question }
  | { state: 'closed' | 'forged' | 'refused'; text: string }

const CLOSED: Press = {
  state: 'closed',
  text: 'That request was answered already, or has expired. Nothing was done.',
}
const FORGED: Press = {
  state: 'forged',
  text: 'That was no button of this channel. Nothing was done.',
}

/** With `confirms`, the deciding commit also queues a message that says what was decided. */
export async function press(
  { context, hostFetch, wake }: Listener,
  channel: Signer,
  token: string,
  { confirms = false } = {},
): Promise<Press> {
  if (!isGenuine(channel.key, token)) return FORGED
  const waiting = await list(context.store, queries.runsWithStatus('waiting'))
  const found = findAnswer(waiting, channel.key, token)
  if (!found?.run.waiting || found.run.waiting.expiresAt <= Date.now()) return CLOSED
  const { run, ask, choice, question } = found
  const { decision, outcome } = choice

  if (concernsCommands(ask) && decision === 'once') {
    if (!(await approvesCommands(context, channel.id, channel.key)))
      return notForCommands(channel.id)
    try {
      await confirmApprovedCommands(hostFetch, { waiting: { asks: [ask], expiresAt: 0 } }, decision)
    } catch (error) {
      if (error instanceof InputError) return { state: 'refused', text: error.message }
      throw error
    }
  }
  const isAnswered = await transact(context.store, async (tx) => {
    const now = Date.now()
    if (!(await answerQuestion(tx, question, { ask, decision }, now))) return false
    const reply = { title: run.title, text: `${oneLine(ask.text, 200)}\n${outcome}` }
    if (confirms) await enqueueReply(tx, channel.id, reply, now)
    return true
  })
  wake()
  return isAnswered ? { state: 'answered', text: outcome, question } : CLOSED
}

function findAnswer(
  runs: Run[],
  key: string,
  token: string,
): { run: Run; ask: Ask; choice: Choice; question: Question } | undefined {
  for (const run of runs) {
    for (const ask of run.waiting?.asks ?? []) {
      const question = { runId: run.id, waitId: waitIdOf(run), stepKey: ask.stepKey }
      const choice = choicesOf(ask).find((each) => tokenOf(key, question, ask, each) === token)
      if (choice) return { run, ask, choice, question }
    }
  }
  return undefined
}

const notForCommands = (id: string): Press => ({
  state: 'refused',
  text: `This channel may not approve commands yet. Allow that in Settings → Channels, or with: zod channel allow-commands ${/^[\w.-]+$/.test(id) ? id : `"${id}"`}`,
})

/** Rejects while the profile's owner is away, as in browser mode with no tab. It writes nothing. */
export async function requireWritable({ store }: HostContext): Promise<void> {
  await store.commit({ expect: [], writes: [] })
}
