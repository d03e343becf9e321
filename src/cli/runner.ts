import { markRunsRead } from '@core/actions/runs'
import { updateSession } from '@core/actions/sessions'
import { createHostTools } from '@core/api/tools'
import { createModels } from '@core/llm'
import { createScheduler } from '@core/runner/scheduler'
import type { RuntimeDeps } from '@core/runs/context'
import type { Run } from '@core/schema'
import { read } from '@core/store/transact'
import { sleep } from '@core/util/clock'
import { detailsOf, messageOf } from '@core/util/errors'
import type { Cli, Result } from './action'
import { replyWriter } from './output/reply'
import { requireRun, runResult } from './output/run'
import { note, printable } from './output/text'

const POLL_MS = 100

export const runtimeOf = (cli: Cli): RuntimeDeps => ({
  store: cli.store,
  clock: cli.clock,
  models: createModels(cli),
  hostTools: createHostTools(cli.hostFetch),
})

/**
 * Runs one queued run in this process, and no other, until it ends or waits for the user. If
 * another runner took it first, this only waits. Ctrl-C cancels it.
 */
export async function runToEnd(cli: Cli, { id }: Run, { stream = false } = {}): Promise<Result> {
  const { store, clock } = cli
  const writer = replyWriter((text) => process.stdout.write(text))
  let streamed = { stepKey: '', text: '' }
  const scheduler = createScheduler({
    ...runtimeOf(cli),
    runner: 'command',
    isPreferred: () => true,
    onError: (error) => note(printable(detailsOf(error))),
    onLive({ stepKey, delta }) {
      if (!stream || cli.json || delta.type === 'reasoning') return
      if (delta.type === 'restart' && streamed.text) note('\n(The answer starts again.)')
      if (delta.type === 'restart' || stepKey !== streamed.stepKey) {
        writer.end()
        streamed = { stepKey, text: '' }
      }
      if (delta.type === 'restart') return
      streamed.text += delta.text
      writer.write(delta.text)
    },
  })

  const cancel = (): void => void scheduler.stop(id).catch((error) => note(messageOf(error)))
  process.once('SIGINT', cancel).once('SIGTERM', cancel)
  try {
    const isUnderWay = async (): Promise<boolean> =>
      ['queued', 'running'].includes((await read(store, 'runs', id))?.status ?? '')
    for (await scheduler.start(id); await isUnderWay(); await scheduler.start(id)) {
      await sleep(clock, POLL_MS)
    }
  } finally {
    process.off('SIGINT', cancel).off('SIGTERM', cancel)
    writer.end()
    await scheduler.close()
  }
  if (!cli.json) await markRunsRead(cli, [id])
  const view = await requireRun(store, id)
  const { trigger, sessionId } = view.run
  if (!cli.json && trigger === 'chat' && sessionId) {
    await updateSession(cli, sessionId, { unread: false })
  }
  return runResult(view, { streamed: streamed.text.trim() === view.run.reply.trim() })
}
