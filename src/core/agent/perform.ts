import { runAgentChat, type Answer } from './loop'
import { runBriefing, readHistory, systemTurn, textFile, turnsOf } from './prompt'
import { offerFor, openToolbox } from './toolbox'
import { runHarness } from './harness'
import type { Turn } from '../llm/port'
import { read } from '../store/transact'
import type { RunContext } from '../runs/context'
import { checkWatch } from './watch'

/** A run's work, from the top. Whatever the journal holds is replayed instead of done. */
export async function perform(ctx: RunContext): Promise<Answer> {
  const { store, run, plan } = ctx
  const [messages, carried] = await Promise.all([
    readHistory(ctx),
    run.taskId === null ? undefined : read(store, 'carryover', run.taskId),
  ])
  const change = plan.watch && (await checkWatch(ctx, plan.watch.source, carried))
  if (plan.watch && !change) return { text: '', quiet: true }

  const asked = run.trigger === 'chat' ? messages.at(-1) : undefined
  const material = [
    ...(asked?.role === 'user' ? asked.attachments : []),
    ...(change ? [change] : []),
    ...(run.input === undefined ? [] : [textFile('Result of the task before', run.input)]),
  ]
  const context = await runBriefing(ctx, carried)
  if (plan.harness)
    return runHarness(ctx, plan.harness, { material, context, lastRun: carried?.result ?? '' })

  const offer = offerFor(run, plan)
  const prompt: Turn[] = asked
    ? []
    : [{ role: 'user', text: plan.prompt, attachments: [...material, ...context] }]
  return runAgentChat(ctx, {
    scope: 'main',
    turns: [systemTurn(ctx.settings, offer.unattended), ...turnsOf(messages), ...prompt],
    model: plan.model,
    toolbox: await openToolbox(ctx, 'main', offer),
  })
}
