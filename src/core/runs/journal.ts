import type { Run, Step } from '../records'
import type { Transaction } from '../store/transact'
import type { Hold } from './hold'

/** A step's place in its run. */
export type Place = Pick<Step, 'key' | 'scope' | 'round'>

type Unsaved<S> = S extends Step ? Omit<S, 'id' | 'runId'> : never
export type NewStep = Unsaved<Step>

export interface Journal {
  get(key: string): Step | undefined
  steps(): Step[]
  /** Given a function, commits whatever that writes together with the step that it returns. */
  save(step: NewStep | ((tx: Transaction, run: Run) => Promise<NewStep>)): Promise<void>
}

export function openJournal(hold: Hold, saved: Step[]): Journal {
  const steps = new Map(saved.map((step) => [step.key, step]))
  return {
    get: (key) => steps.get(key),
    steps: () => [...steps.values()],
    async save(given) {
      const step = await hold.commit(async (tx, run) => {
        // A new step is progress, so the count of crashes starts again.
        const current = { ...run, crashes: 0 }
        if (run.crashes > 0) tx.put('runs', current)
        const made = typeof given === 'function' ? await given(tx, current) : given
        const row: Step = { ...made, id: `${run.id}/${made.key}`, runId: run.id }
        tx.put('steps', row)
        return row
      })
      steps.set(step.key, step)
    },
  }
}
