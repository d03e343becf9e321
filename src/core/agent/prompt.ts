import { stableCount } from '../llm/fit'
import type { ModelRequest, Turn } from '../llm/port'
import { ALL_FOLDERS, describePermission, WEBHOOK } from '../policy/access'
import { DEFAULT_SYSTEM_PROMPT } from '../reply/prompt'
import type { RunContext, RuntimeDeps } from '../runs/context'
import type { Attachment, Carryover, Message, Plan, Settings, Task } from '../schema'
import { queries } from '../store/queries'
import { readSettings } from '../store/settings'
import { list, read } from '../store/transact'
import { MINUTE_MS } from '../util/clock'
import { formatDuration, formatInZone } from '../util/format'
import { clip } from '../util/text'
import { listTools, offerFor } from './toolbox'

// The model's context is the real limit. These keep a task's shared session from costing ever more.
const CHAT_HISTORY = 200
const TASK_HISTORY = 12
const PREVIOUS_RESULT_LENGTH = 4_000
const LATE_MS = MINUTE_MS

const UNATTENDED =
  'This is a scheduled run and nobody is watching. Do the work now: ask nothing and schedule nothing. Answer with what you found or did. If you cannot do the work, call end_run with the outcome "failed" instead of answering.'
const ONLY_IF_NEWS =
  'The user wants to hear only news. Check first. If you find nothing that they asked to be told, or only what the previous result said, call end_run with the outcome "quiet" instead of answering.'

export const textFile = (name: string, text: string): Attachment => ({ kind: 'text', name, text })

/** Contains nothing that changes from run to run, so that providers can cache it. */
export function systemTurn(
  settings: Settings,
  unattended: { mayBeQuiet: boolean } | null,
  instructions?: string,
): Turn {
  const parts = [
    settings.systemPrompt ?? DEFAULT_SYSTEM_PROMPT,
    unattended && UNATTENDED,
    unattended?.mayBeQuiet && ONLY_IF_NEWS,
    instructions,
  ]
  return { role: 'system', text: parts.filter(Boolean).join('\n\n') }
}

export async function readHistory({ store, run, plan }: RunContext): Promise<Message[]> {
  if (run.sessionId === null || plan.historyBefore === 0) return []
  const limit =
    run.trigger === 'chat' ? stableCount(CHAT_HISTORY, plan.historyBefore) : TASK_HISTORY
  const newest = await list(
    store,
    queries.messagesOf(run.sessionId, { to: plan.historyBefore - 1, reverse: true, limit }),
  )
  return newest.reverse()
}

export function turnsOf(messages: Message[]): Turn[] {
  return messages.flatMap((message): Turn[] => {
    if (message.role === 'user')
      return [{ role: 'user', text: message.text, attachments: message.attachments }]
    return message.text ? [{ role: 'assistant', text: message.text }] : []
  })
}

/** What a task's run is told beside its prompt. As attachments, it reaches the model as data. */
export async function runBriefing(
  ctx: RunContext,
  carryover: Carryover | undefined,
): Promise<Attachment[]> {
  const { store, run, plan } = ctx
  if (run.taskId === null) return []
  // A resumed run repeats its first request's time, or the provider's cache and signatures are lost.
  const calledAt = ctx.journal
    .steps()
    .flatMap((step) => (step.type === 'model' ? step.startedAt : []))
  const now = calledAt.length > 0 ? Math.min(...calledAt) : ctx.clock.now()
  const lastSuccess = (await read(store, 'progress', run.taskId))?.lastSuccess
  const allowed = plan.permissions?.filter((id) => id !== ALL_FOLDERS && id !== WEBHOOK) ?? []
  const facts = [
    `It is ${formatInZone(now, plan.timeZone)} (${plan.timeZone}).`,
    now - run.dueAt > LATE_MS
      ? `This run is ${formatDuration(now - run.dueAt)} late.`
      : 'This run is on time.',
    run.count > 1 && `It stands for ${run.count} due times.`,
    lastSuccess
      ? `The task last succeeded on ${formatInZone(lastSuccess.at, plan.timeZone)}.`
      : 'The task has not succeeded before.',
    allowed.length > 0 && `Without asking, you may ${allowed.map(describePermission).join(', ')}.`,
  ]
  const files = [textFile('About this run', facts.filter(Boolean).join(' '))]
  if (carryover?.result)
    files.push(textFile('Previous result', clip(carryover.result, PREVIOUS_RESULT_LENGTH)))
  if (carryover?.note) files.push(textFile('Your note', carryover.note))
  return files
}

/** An approximation of a task's first request, for a forecast. */
export async function sampleRequest(
  deps: Pick<RuntimeDeps, 'store' | 'hostTools'>,
  task: Pick<Task, 'prompt' | 'model'> & Pick<Plan, 'tools' | 'onlyIfNews'>,
): Promise<ModelRequest> {
  const offer = offerFor({ trigger: 'schedule' }, task)
  const [settings, { schemas }] = await Promise.all([
    readSettings(deps.store),
    listTools(deps, offer),
  ])
  const turns: Turn[] = [
    systemTurn(settings, offer.unattended),
    { role: 'user', text: task.prompt },
  ]
  return { model: task.model, turns, tools: schemas, forbidTools: false }
}
