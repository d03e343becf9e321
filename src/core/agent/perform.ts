import { runAgentChat, type Answer } from './loop'
import { runBriefing } from './briefing'
import { eventNotes, readEvent, standardInput, withEvent, withLineEnd } from './event-input'
import { readHistory, systemTurn, textFile, turnsOf } from './prompt'
import { offerFor, openToolbox } from './toolbox'
import { runHarness } from './harness'
import type { Turn } from '../llm/port'
import { read } from '../store/transact'
import type { RunContext } from '../runs/context'
import { commandTask } from './user-command'
import { checkWatch } from './watch'

/** Does a run's work from the start. Steps that are in the journal are replayed, not repeated. */
export async function perform(ctx: RunContext): Promise<Answer> {
  const { store, run, plan } = ctx
  const [messages, carryover, event] = await Promise.all([
    readHistory(ctx),
    run.taskId === null ? undefined : read(store, 'carryover', run.taskId),
    readEvent(ctx),
  ])
  for (const note of eventNotes(event)) ctx.notes.add(note)
  const change = plan.watch && (await checkWatch(ctx, plan.watch.source, carryover))
  if (plan.watch && !change) return { text: '', quiet: true }

  const chatMessage = run.trigger === 'chat' ? messages.at(-1) : undefined
  const inputs = [
    ...(chatMessage?.role === 'user' ? chatMessage.attachments : []),
    ...(change ? [change] : []),
    ...(run.input === undefined ? [] : [textFile('Result of the task before', run.input)]),
  ]
  const stdin = standardInput(inputs, event)
  if (plan.command !== undefined) return commandTask(ctx, plan.command, stdin)
  const { prompt, attachments } = withEvent(plan, event)
  inputs.push(...attachments)
  const briefing = runBriefing(ctx, carryover)
  if (plan.harness)
    return runHarness(ctx, plan.harness, {
      material: inputs,
      prompt,
      event,
      stdin: stdin || withLineEnd(prompt),
      context: await briefing,
      lastRun: carryover?.result ?? '',
    })

  const offer = offerFor(run, plan)
  const rounds = plan.rounds ?? ctx.settings.rounds
  const [context, toolbox] = await Promise.all([briefing, openToolbox(ctx, 'main', offer, rounds)])
  const turns: Turn[] = chatMessage
    ? turnsOf(messages, context)
    : [...turnsOf(messages), { role: 'user', text: prompt, attachments: [...inputs, ...context] }]
  return runAgentChat(ctx, {
    scope: 'main',
    turns: [systemTurn(ctx, { offer, toolbox, rounds }), ...turns],
    model: plan.model,
    toolbox,
    rounds,
  })
}
