import { isOpen, type Run, type Step } from '@core/schema'
import type { Batch, Store } from '@core/store/port'
import { list, read } from '@core/store/transact'

const isFinished = (step: Step) => !('state' in step) || 'tookMs' in step

/** Watches every commit that lands, and notes those that break a promise. */
export function createLedger(store: Store) {
  const broken: string[] = []
  const finishedSteps = new Set<string>()
  const endedRuns = new Set<string>()
  const messages = new Set<string>()
  const running = new Set<string>()

  function note({ writes }: Batch) {
    for (const { table, id, value } of writes) {
      if (table === 'steps') {
        if (finishedSteps.has(id)) broken.push(`step ${id} was done again`)
        if (isFinished(value as Step)) finishedSteps.add(id)
      }
      if (table === 'messages') {
        if (messages.has(id)) broken.push(`message ${id} was delivered again`)
        messages.add(id)
      }
      if (table !== 'runs') continue
      const { status } = value as Run
      if (isOpen(status) && endedRuns.has(id)) broken.push(`run ${id} came back`)
      if (!isOpen(status)) endedRuns.add(id)
      if (status === 'running') running.add(id)
      else running.delete(id)
    }
    if (running.size > 3) broken.push(`${running.size} runs were active`)
  }

  return {
    broken,
    store: {
      ...store,
      async commit(batch: Batch) {
        const landed = await store.commit(batch)
        if (landed) note(batch)
        return landed
      },
    },
    /** A runner that lost its lease may not know yet. The holder has no such excuse. */
    async noteModelCall(runner: string, runId: string, stepKey: string) {
      const repeated = finishedSteps.has(`${runId}/${stepKey}`)
      const leases = await list(store, { table: 'leases', index: 'id' })
      if (repeated && leases.some((lease) => lease.runId === runId && lease.runner === runner))
        broken.push(`the model was asked again for ${runId}/${stepKey}`)
    },
    async checkDelivery(run: Run) {
      const message = await read(store, 'messages', run.messageId ?? '')
      if (run.status === 'done' && message?.text !== run.reply)
        broken.push(`run ${run.id} was not delivered`)
    },
  }
}
