import { RunFailure, type RunContext } from '../runs/context'
import type { Briefing, Carryover, Message } from '../schema'
import { read } from '../store/transact'
import { briefingFiles, runBriefing } from './briefing'
import { eventNotes, readEvent, standardInput, withEvent } from './event-input'
import { runHarness, type HarnessInput } from './harness'
import { runAgentChat, type AgentChat, type Answer } from './loop'
import { readHistory, systemPrompt, textFile, turnsOf } from './prompt'
import { offerFor, openToolbox } from './toolbox'
import { commandTask } from './user-command'
import { checkWatch } from './watch'

/** What a run works on. */
interface RunInput extends Omit<HarnessInput, 'briefing'> {
  history: Message[]
  carryover?: Carryover
}

/** Does a run's work from the start. Steps that are in the journal are not repeated. */
export async function perform(ctx: RunContext): Promise<Answer> {
  const { run, plan } = ctx
  if (run.replay && !ctx.recording) throw new RunFailure('The original run is no longer kept.')
  const input = await readInput(ctx)
  if (!input) return { text: '', quiet: true }
  if (plan.command !== undefined) return commandTask(ctx, plan.command, input.stdin)
  const briefing = runBriefing(ctx, input.carryover)
  if (plan.harness) return runHarness(ctx, plan.harness, { ...input, briefing: await briefing })
  return runAgentChat(ctx, await mainChat(ctx, input, briefing))
}

/** Undefined when the run's watch has nothing to report. */
export async function readInput(ctx: RunContext): Promise<RunInput | undefined> {
  const { store, run, plan } = ctx
  const [history, carryover, event] = await Promise.all([
    readHistory(ctx),
    run.taskId === null ? undefined : read(store, 'carryover', run.taskId),
    readEvent(ctx),
  ])
  for (const note of eventNotes(event)) ctx.notes.add(note)
  const change = plan.watch && (await checkWatch(ctx, plan.watch.source, carryover))
  if (plan.watch && !change) return undefined

  const chatMessage = run.trigger === 'chat' ? history.at(-1) : undefined
  const inputs = [
    ...(chatMessage?.role === 'user' ? chatMessage.attachments : []),
    ...(change ? [change] : []),
    ...(run.input === undefined ? [] : [textFile('Result of the task before', run.input)]),
  ]
  const { prompt, attachments } = withEvent(plan, event)
  return {
    ...{ history, carryover, event, prompt },
    material: [...inputs, ...attachments],
    stdin: standardInput(inputs, event),
  }
}

/** The conversation of a run that has no harness. */
export async function mainChat(
  ctx: RunContext,
  { history, prompt, material }: RunInput,
  pending: Promise<Briefing> | Briefing,
): Promise<AgentChat> {
  const { run, plan, settings } = ctx
  const offer = offerFor(run, plan)
  const rounds = plan.rounds ?? settings.rounds
  const [briefing, toolbox] = await Promise.all([pending, openToolbox(ctx, 'main', offer, rounds)])
  const context = briefingFiles(briefing)
  // A chat's message is the last of its history. A replay may ask it in other words.
  const earlier = run.trigger === 'chat' ? turnsOf(history.slice(0, -1), true) : turnsOf(history)
  return {
    ...{ scope: 'main', model: plan.model, briefing, toolbox, rounds },
    system: systemPrompt(ctx, { offer, toolbox, rounds }),
    turns: [...earlier, { role: 'user', text: prompt, attachments: [...material, ...context] }],
  }
}
