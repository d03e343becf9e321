import { runAgentChat, type Answer } from '../agent/loop'
import { briefing, history, systemTurn, textFile, turnsOf } from '../agent/opening'
import { offerFor, openToolbox } from '../agent/toolbox'
import { runHarness } from '../harness/run'
import type { Turn } from '../ports/models'
import { read } from '../store/transact'
import type { RunEnv } from './env'
import { checkWatch } from './watch'

/** A run's work, from the top. Whatever the journal holds is replayed instead of done. */
export async function perform(env: RunEnv): Promise<Answer> {
  const { store, run, plan } = env
  const [messages, carried] = await Promise.all([
    history(env),
    run.taskId === null ? undefined : read(store, 'carryover', run.taskId),
  ])
  const change = plan.watch && (await checkWatch(env, plan.watch.source, carried))
  if (plan.watch && !change) return { text: '', quiet: true }

  const asked = run.trigger === 'chat' ? messages.at(-1) : undefined
  const material = [
    ...(asked?.role === 'user' ? asked.attachments : []),
    ...(change ? [change] : []),
    ...(run.input === undefined ? [] : [textFile('Result of the task before', run.input)]),
  ]
  const context = await briefing(env, carried)
  if (plan.harness)
    return runHarness(env, plan.harness, { material, context, lastRun: carried?.result ?? '' })

  const offer = offerFor(run, plan)
  const prompt: Turn[] = asked
    ? []
    : [{ role: 'user', text: plan.prompt, attachments: [...material, ...context] }]
  return runAgentChat(env, {
    scope: 'main',
    turns: [systemTurn(env.settings, offer.unwatched), ...turnsOf(messages), ...prompt],
    model: plan.model,
    toolbox: await openToolbox(env, 'main', offer),
  })
}
