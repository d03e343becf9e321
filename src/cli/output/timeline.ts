import { createPatch } from 'diff'
import { describeScope } from '@core/harness/items'
import { formatUsage } from '@core/llm/usage'
import { describeVersion, itemProgress, type RunView } from '@core/runs/report'
import type { Run, Step } from '@core/schema'
import { formatDuration, formatExact, plural } from '@core/util/format'
import { remarksOn, replyText, tookMs } from './run'
import { facts, statusCell, table, type Cell } from './table'
import { paint, paintDiff, printable } from './text'

/** One run in full: its times, each step, the reply, and how that differs from the one before. */
export function timeline(view: RunView, previous: Run | undefined): string {
  const { run, steps, report } = view
  const start = run.startedAt ?? run.createdAt
  const took = tookMs(run)
  const events = [
    ...steps.map((step) => ({ at: step.startedAt, cells: cellsOf(step, view) })),
    ...run.retries.map(({ at, reason }) => ({ at, cells: ['retry', '', '', reason] })),
  ].sort((a, b) => a.at - b.at)

  return [
    facts({
      Run: run.id + markOf(run),
      Of: [run.title, describeVersion(run).toLowerCase()].filter(Boolean).join(', '),
      Status: statusCell(run.status),
      Due: formatExact(run.dueAt) + (run.count > 1 ? ` (${plural(run.count, 'due time')})` : ''),
      Started:
        run.startedAt !== null &&
        `${formatDuration(Math.max(0, start - run.dueAt))} later, by the ${run.runner}`,
      Took: took !== null && formatDuration(took),
      Model: report.model?.model,
      Used: formatUsage(run.usage),
      Session: run.sessionId,
    }),
    table(
      ['at', 'step', 'status', 'took', 'detail'],
      events.map(({ at, cells }) => [`+${formatDuration(Math.max(0, at - start))}`, ...cells]),
    ),
    replyText(view),
    printable(remarksOn(view).join('\n')),
    previous && run.status === 'done' && difference(previous.reply, run),
    report.model && paint('dim', `\`zod request ${run.id}\` shows what the model saw.`),
  ]
    .filter(Boolean)
    .join('\n\n')
}

function markOf({ replay, rehearsal, example }: Run): string {
  if (replay) return ` (a replay of ${replay.of})`
  return rehearsal ? ' (a rehearsal)' : example ? ' (an example)' : ''
}

function cellsOf(step: Step, { report }: RunView): Cell[] {
  const scope =
    step.scope === 'main' || step.scope.startsWith('@') ? '' : `${describeScope(step.scope)}: `
  const took = 'tookMs' in step ? formatDuration(step.tookMs) : ''
  switch (step.type) {
    case 'model': {
      const detail = [
        formatUsage(step.reply.usage),
        step.corrects && `Asked again: ${step.corrects}`,
      ]
      return [`${scope}model`, statusCell('ok'), took, detail.filter(Boolean).join(' · ')]
    }
    case 'tool': {
      const result = step.state === 'finished' ? step.result : undefined
      const detail = `${JSON.stringify(step.call.arguments)} → ${result?.text.slice(0, 300) ?? '…'}`
      const source = result?.source ? ` (${result.source})` : ''
      return [scope + step.label + source, statusCell(result?.status ?? step.state), took, detail]
    }
    case 'stage': {
      const whole = report.harness?.steps.find(({ name }) => name === step.key)
      const about = step.item ?? (whole && itemProgress(whole))
      const detail = [about, 'output' in step && step.output.slice(0, 300)].filter(Boolean)
      return [describeScope(step.key), statusCell(step.state), took, detail.join(' → ')]
    }
    case 'watch':
      return ['watch', statusCell('ok'), took, step.shown?.name ?? '']
  }
}

function difference(before: string, { reply: after, replay }: Run): string {
  const other = replay ? 'the original result' : 'the previous result'
  if (before === after) return paint('dim', `The same as ${other}.`)
  const patch = createPatch('', `${before}\n`, `${after}\n`, '', '', { context: 1, timeout: 2_000 })
  const lines = (patch ?? '').split('\n').slice(4, -1)
  return [paint('dim', `Changes since ${other}:`), paintDiff(lines.join('\n'))].join('\n')
}
