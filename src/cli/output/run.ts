import { canKeepGoing } from '@core/actions/runs'
import { describeChange } from '@core/actions/undo'
import { describeOutgoing, isPostOfResult } from '@core/delivery/channels/status'
import { formatUsage } from '@core/llm/usage'
import { describePermission } from '@core/policy/access'
import { FLAG_MESSAGES, isCommandOutput, kindOf, readRun, type RunView } from '@core/runs/report'
import { isOpen, taskOfWebhook, type Ask, type Outgoing, type Run } from '@core/schema'
import type { Store } from '@core/store/port'
import { queries } from '@core/store/queries'
import { list, read } from '@core/store/transact'
import { InputError } from '@core/util/errors'
import { formatDuration } from '@core/util/format'
import type { Result } from '../action'
import { readable } from './reply'
import { iso, note, printable } from './text'

interface ShownRun extends RunView {
  /** What it has for channels, each with its outcome in words. */
  outgoing?: (Outgoing & { outcome: string })[]
}

export async function requireRun(store: Store, runId: string): Promise<ShownRun> {
  const view = await readRun(store, runId)
  if (!view) throw new InputError(`No run has the id "${runId}". \`zod runs\` lists them.`)
  return { ...view, outgoing: await readOutgoing(store, runId) }
}

export async function readOutgoing(store: Store, runId: string): Promise<ShownRun['outgoing']> {
  const outgoing = (await list(store, queries.outgoingOfRun(runId))).map(async (row) => ({
    ...row,
    outcome: describeOutgoing(row, await read(store, 'queues', row.channelId)),
  }))
  return Promise.all(outgoing)
}

export function runJson({ run, report, outgoing }: ShownRun): object {
  const { id, taskId, sessionId, status, reply, count, usage, title, trigger, runner } = run
  return {
    ...{ id, taskId, sessionId, status },
    dueAt: iso(run.dueAt),
    startedAt: iso(run.startedAt),
    finishedAt: iso(run.finishedAt),
    reply,
    reasoning: report.reasoning,
    error: run.error?.message ?? null,
    ...{ count, usage, title, trigger, runner },
    event: run.event,
    toolCalls: report.toolCalls,
    changedFiles: report.changedFiles ?? [],
    steps: report.harness?.steps,
    model: report.model?.model ?? null,
    demo: report.demo,
    rehearsal: run.rehearsal,
    replayOf: run.replay?.of,
    example: run.example ?? false,
    version: run.plan?.version ?? null,
    harnessVersion: run.plan?.harness ? (run.plan.harness.version ?? 1) : undefined,
    unread: run.unread,
    flags: run.flags,
    notes: run.notes,
    asks: run.waiting?.asks,
    neededGrants: run.neededGrants,
    webhook: run.webhook && { state: run.webhook.state, error: run.webhook.error },
    messages: outgoing?.map(({ channelId, message, state, error }) => ({
      channel: taskOfWebhook(channelId) === undefined ? channelId : 'webhook',
      ...{ kind: message.kind, state, error },
    })),
  }
}

/** All that a reader must know beside the reply, and what to type next. */
export function remarksOn({ run, report, outgoing = [] }: ShownRun): string[] {
  const simulated = report.toolCalls.filter(({ status }) => status === 'simulated')
  const grants = run.neededGrants ?? []
  const { webhook } = run
  const isUnknown = run.waiting?.asks.some(({ kind }) => kind === 'unknown')
  return [
    run.trigger === 'event' &&
      run.event &&
      `Started by a ${run.event.source}: ${run.event.summary}`,
    ...(run.error ? [run.error.message] : []),
    ...run.flags.map((flag) => FLAG_MESSAGES[flag]),
    ...run.notes,
    ...simulated.map(
      (call) => `It would have called ${call.name} ${JSON.stringify(call.arguments)}`,
    ),
    ...report.toolCalls.flatMap(({ source, name, arguments: input }) =>
      source === 'live'
        ? `Not recorded, so it was read live: ${name} ${JSON.stringify(input)}`
        : [],
    ),
    ...(report.changedFiles ?? []).map(describeChange),
    report.changedFiles && !isOpen(run.status) && `Restore the files with \`zod undo ${run.id}\`.`,
    ...(run.waiting?.asks ?? []).map(askText),
    run.waiting && `Answer with \`zod approve ${run.id}\` or \`zod reject ${run.id}\`.`,
    run.waiting?.asks.some(({ sandboxed }) => sandboxed) &&
      'Add --always to grant that very command, or --unsandboxed to run it once with your rights.',
    isUnknown && 'Approving does it again. If it did happen, add --done. Rejecting stops the run.',
    grants.length > 0 &&
      `To run without asking, it needs to ${grants.map(describePermission).join(', ')}.`,
    grants.length > 0 &&
      run.taskId &&
      `Give that with \`zod task grant ${run.taskId} --from ${run.id}\`.`,
    run.status === 'failed' &&
      !run.replay &&
      `Go on from the unfinished step with \`zod retry ${run.id}\`.`,
    canKeepGoing(run) && `Keep going with \`zod continue ${run.id}\`.`,
    webhook && `Webhook: ${webhook.state}${webhook.error ? `. ${webhook.error}` : '.'}`,
    ...outgoing.filter((row) => !isPostOfResult(row)).map(({ outcome }) => outcome),
    outgoing.some(({ state }) => state === 'pending') &&
      'What is waiting goes out while the app or `zod daemon` runs.',
  ].filter((remark) => typeof remark === 'string')
}

export const replyText = ({ run, report }: RunView): string =>
  isCommandOutput(report) ? printable(run.reply) : readable(run.reply)

function askText({ text, diff, arguments: input }: Ask): string {
  if (diff === undefined)
    return [text, JSON.stringify(input)].join(text.includes('\n') ? '\n' : ' ')
  const rest = diff.endsWith('not shown.') ? '\n`--json` has the whole call.' : ''
  return `${text}\n${diff}${rest}`
}

export const tookMs = ({ startedAt, finishedAt }: Run): number | null =>
  startedAt === null || finishedAt === null ? null : finishedAt - startedAt

/** The reply goes to standard output and the rest to standard error, so a reply can be piped. */
export function runResult(view: ShownRun, { streamed = false } = {}): Result {
  const { run } = view
  const took = tookMs(run)
  const summary = [
    `${kindOf(run)} ${run.id}: ${run.status}`,
    took !== null && formatDuration(took),
    formatUsage(run.usage),
  ]
  return {
    json: runJson(view),
    failed: run.status !== 'done' && run.status !== 'quiet',
    text: () => (streamed ? '' : replyText(view)),
    after: () => note([summary.filter(Boolean).join(' · '), ...remarksOn(view)].join('\n')),
  }
}
