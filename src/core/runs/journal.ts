import type { Run, Step } from '../schema'
import type { Transaction } from '../store/transact'
import type { LeaseHandle } from './lease'

/** A step's position in its run. */
export type StepPosition = Pick<Step, 'key' | 'scope' | 'round'>

type Unsaved<S> = S extends Step ? Omit<S, 'id' | 'runId'> : never
export type NewStep = Unsaved<Step>

/** Whatever it writes is committed together with the step that it returns. */
type MakeStep = (tx: Transaction, run: Run) => Promise<NewStep>

export interface Journal {
  get(key: string): Step | undefined
  steps(): Step[]
  save(step: NewStep | MakeStep): Promise<void>
  /** Defers the run's last step to the commit that ends the run, which saves a commit. */
  saveWithEnding(step: MakeStep): void
  /** Writes the deferred step, if there is one, and returns the run and all its steps. */
  close(tx: Transaction, run: Run): Promise<{ run: Run; steps: Step[] }>
}

export function openJournal(lease: LeaseHandle, saved: Step[]): Journal {
  const steps = new Map(saved.map((step) => [step.key, step]))
  let last: MakeStep | undefined
  return {
    get: (key) => steps.get(key),
    steps: () => [...steps.values()],
    async save(given) {
      const step = await lease.commit((tx, run) => putStep(tx, run, given))
      steps.set(step.key, step)
    },
    saveWithEnding: (step) => void (last = step),
    async close(tx, run) {
      const added = last ? [await putStep(tx, run, last)] : []
      return { run: (await tx.get('runs', run.id)) ?? run, steps: [...steps.values(), ...added] }
    },
  }
}

async function putStep(tx: Transaction, run: Run, given: NewStep | MakeStep): Promise<Step> {
  // A new step is progress, so the count of crashes starts again.
  const current = { ...run, crashes: 0 }
  if (run.crashes > 0) tx.put('runs', current)
  const made = typeof given === 'function' ? await given(tx, current) : given
  const row: Step = { ...made, id: `${run.id}/${made.key}`, runId: run.id }
  tx.put('steps', row)
  return row
}
