import {
  DEFAULT_AT_ONCE,
  DEFAULT_MAX_ITEMS,
  itemScope,
  MAX_ITEMS,
  type ForEachStep,
} from '../harness/items'
import { mostSerious, Parked, RunFailure, type RunContext } from '../runs/context'
import { endedIn } from './harness-values'
import { openToolbox } from './toolbox'

/** Items go on while others wait for approval, so that one answer covers this many. */
const MAX_WAITING_ITEMS = 25

export function checkItemCount({ maxItems = DEFAULT_MAX_ITEMS }: ForEachStep, count: number): void {
  if (count <= maxItems) return
  const remedy =
    count > MAX_ITEMS
      ? `No step can take more than ${MAX_ITEMS.toLocaleString('en')}.`
      : 'Raise its "max-items", and start a new run.'
  throw new RunFailure(
    `Its list has ${count.toLocaleString('en')} items, and its limit is ${maxItems.toLocaleString('en')}, so none was started. ${remedy}`,
  )
}

/** Calls `runItem` for each item that has not ended, a few at a time. It must journal the ending. */
export async function runItems(
  ctx: RunContext,
  step: ForEachStep,
  count: number,
  runItem: (index: number) => Promise<void>,
): Promise<void> {
  const indexes = Array.from({ length: count }, (_, index) => index)
  const endOf = (index: number): ReturnType<typeof endedIn> =>
    endedIn(ctx.journal, itemScope(step.name, index))
  const failure = (index: number, { message, details }: RunFailure): RunFailure =>
    new RunFailure(`Item ${index + 1} of ${count}: ${message}`, details)

  // After a crash, an item may be journaled as failed while its step is not.
  const failed = indexes.find((index) => endOf(index)?.state === 'failed')
  if (failed !== undefined && step.onError !== 'continue')
    throw failure(failed, new RunFailure(endOf(failed)?.output ?? ''))

  const queue = indexes.filter((index) => !endOf(index))
  const interruptions = new Map<number, unknown>()
  async function work(): Promise<void> {
    for (let index = queue.shift(); index !== undefined; index = queue.shift()) {
      try {
        ctx.signal.throwIfAborted()
        await runItem(index)
      } catch (error) {
        const isOwn = error instanceof RunFailure && error.details.fix !== 'budget'
        interruptions.set(index, isOwn ? failure(index, error) : error)
        const isAsking = error instanceof Parked && 'asks' in error.until
        if (!isAsking || interruptions.size >= MAX_WAITING_ITEMS) queue.length = 0
      }
    }
  }
  await Promise.all(Array.from({ length: await atOnce(ctx, step) }, work))
  if (interruptions.size > 0)
    throw mostSerious(
      indexes.flatMap((index) => (interruptions.has(index) ? [interruptions.get(index)] : [])),
    )
}

/** A tool that changes something takes one item at a time, so that rows keep the list's order. */
async function atOnce(ctx: RunContext, step: ForEachStep): Promise<number> {
  if (step.atOnce !== undefined || step.kind !== 'tool') return step.atOnce ?? DEFAULT_AT_ONCE
  const toolbox = await openToolbox(ctx, step.name, { only: [step.tool], unattended: null })
  const tool = toolbox.find(step.tool)
  const acts = tool?.effect === 'own' ? tool.writes : tool?.effect === 'act'
  return acts ? 1 : DEFAULT_AT_ONCE
}
