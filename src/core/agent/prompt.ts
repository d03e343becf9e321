// The system prompt and the history. What is particular to one run is in briefing.ts.
import { stableCount } from '../llm/fit'
import type { ModelRequest, Turn } from '../llm/port'
import { PICTURE_REFUSED } from '../llm/quirks'
import { describePermission } from '../policy/access'
import { CARD_GUIDE, DEFAULT_SYSTEM_PROMPT } from '../reply/prompt'
import { historySessionOf, type RunContext, type RuntimeDeps } from '../runs/context'
import { READ_RUN } from '../runs/report'
import type { Attachment, Message, Plan, Run, RunReport, Settings, Task } from '../schema'
import { queries } from '../store/queries'
import { readSettings } from '../store/settings'
import { list } from '../store/transact'
import { formatInZone, plural } from '../util/format'
import { clip, oneLine } from '../util/text'
import { listTools, offerFor, type Offer, type Toolbox } from './toolbox'

// The model's context is the real limit. These keep a task's shared session from costing ever more.
export const CHAT_HISTORY = 200
const TASK_HISTORY = 12
/** How much of a run's tool results a follow-up gets unasked. */
const FOLLOW_UP_CALLS = 8
const FOLLOW_UP_LENGTH = 12_000

const UNATTENDED =
  'This is a scheduled run and nobody is watching. Do the work now: ask nothing and schedule nothing. Answer with what you found or did. If you cannot do the work, call end_run with the outcome "failed" instead of answering.'
const ONLY_IF_NEWS =
  'The user wants to hear only news. Check first. If you find nothing that they asked to be told, or only what the previous result said, call end_run with the outcome "quiet" instead of answering.'

export const textFile = (name: string, text: string): Attachment => ({ kind: 'text', name, text })

interface SystemParts {
  offer: Offer
  toolbox: Toolbox
  rounds: number
  /** The answer is drawn in the app. */
  cards: boolean
  /** The user's, and last what changes most often, so that providers can cache the rest. */
  more: (string | undefined)[]
}

function systemText(settings: Settings, parts: SystemParts): string {
  const { offer, toolbox, rounds, cards, more } = parts
  const base = settings.systemPrompt ?? DEFAULT_SYSTEM_PROMPT
  return [
    cards ? base : base.replace(CARD_GUIDE, ''),
    offer.unattended && UNATTENDED,
    offer.unattended?.mayBeQuiet && ONLY_IF_NEWS,
    toolbox.schemas.length > 0 &&
      `You have ${plural(rounds, 'round')} of tool calls. A round can hold several calls.`,
    ...toolbox.briefing,
    toolbox.problems.length > 0 &&
      `Some tools are missing. If the work needs them, say so.\n${toolbox.problems.join('\n')}`,
    ...more,
  ]
    .filter(Boolean)
    .join('\n\n')
}

/** For a task, it contains nothing that changes from run to run. For a chat it ends with the date. */
export function systemPrompt(
  ctx: RunContext,
  {
    isFinal = true,
    instructions,
    ...parts
  }: Omit<SystemParts, 'cards' | 'more'> & {
    /** False for a harness step whose answer only another step reads. */
    isFinal?: boolean
    instructions?: string
  },
): string {
  const { run, plan, settings } = ctx
  const cards = isFinal && (run.replay?.showsCards ?? ctx.showsCards?.() ?? isRunInApp(run))
  const more = [plan.instructions, instructions, run.trigger === 'chat' ? chatFacts(ctx) : '']
  return systemText(settings, { ...parts, cards, more })
}

export const isRunInApp = ({ runner }: Run): boolean => runner !== 'daemon' && runner !== 'command'

function chatFacts({ run, plan }: RunContext): string {
  const day = formatInZone(run.replay?.at ?? run.createdAt, plan.timeZone).replace(
    /,? \d\d:\d\d$/,
    '',
  )
  const allowed = (plan.permissions ?? []).map(describePermission)
  const grants = allowed.length > 0 ? ` Without asking, you may ${allowed.join(', ')}.` : ''
  return `Today is ${day} (${plan.timeZone}).${grants}`
}

export async function readHistory({ store, run, plan }: RunContext): Promise<Message[]> {
  const sessionId = historySessionOf(run)
  if (sessionId === null || plan.historyBefore === 0) return []
  const limit =
    run.trigger === 'chat' ? stableCount(CHAT_HISTORY, plan.historyBefore) : TASK_HISTORY
  const newest = await list(
    store,
    queries.messagesOf(sessionId, { to: plan.historyBefore - 1, reverse: true, limit }),
  )
  return newest.reverse()
}

/** With `withResults`, the latest run of a task brings what its tools returned, for a follow-up. */
export function turnsOf(messages: Message[], withResults = false): Turn[] {
  const ofTask = messages.findLastIndex((each) => each.role === 'user' && each.origin === 'task')
  return messages.flatMap((message, index): Turn[] => {
    if (message.role === 'assistant')
      return message.text ? [{ role: 'assistant', text: message.text }] : []
    const reply = messages[index + 1]
    const report = reply?.role === 'assistant' ? reply.report : null
    const wasRefused = report?.notes.includes(PICTURE_REFUSED)
    const attachments = [
      ...(wasRefused ? message.attachments.map(withoutPictures) : message.attachments),
      ...(withResults && index === ofTask && report ? toolResultsOf(report) : []),
    ]
    return [{ role: 'user', text: message.text, attachments }]
  })
}

/** Sent again, a refused picture would cost every later message a refusal and its own pictures. */
const withoutPictures = (file: Attachment): Attachment =>
  textFile(file.name, file.kind === 'text' ? file.text : '(an image, which was left out)')

export function toolResultsOf({ runId, toolCalls }: RunReport): Attachment[] {
  const shown = toolCalls.slice(-FOLLOW_UP_CALLS)
  const length = Math.floor(FOLLOW_UP_LENGTH / shown.length)
  const isWhole =
    shown.length === toolCalls.length && shown.every(({ result }) => result.length <= length)
  const parts = shown.map(
    ({ stepKey, name, arguments: input, result }) =>
      `Call ${stepKey}: ${name} ${oneLine(JSON.stringify(input), 200)}\n${clip(result, length)}`,
  )
  if (!isWhole) parts.push(`[Shortened. ${READ_RUN} with run "${runId}" gives the rest.]`)
  return shown.length > 0
    ? [textFile('What the tools returned in this run', parts.join('\n\n'))]
    : []
}

/** An approximation of a task's first request, for a forecast. */
export async function sampleRequest(
  deps: Pick<RuntimeDeps, 'store' | 'hostTools'>,
  task: Pick<Task, 'prompt' | 'model' | 'instructions' | 'rounds'> &
    Pick<Plan, 'tools' | 'onlyIfNews'>,
): Promise<ModelRequest> {
  const offer = offerFor({ trigger: 'schedule' }, task)
  const [settings, toolbox] = await Promise.all([readSettings(deps.store), listTools(deps, offer)])
  const rounds = task.rounds ?? settings.rounds
  const parts = { offer, toolbox, rounds, cards: true, more: [task.instructions] }
  const turns: Turn[] = [
    { role: 'system', text: systemText(settings, parts) },
    { role: 'user', text: task.prompt },
  ]
  return { model: task.model, turns, tools: toolbox.schemas, forbidTools: false }
}
