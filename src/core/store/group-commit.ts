import type { Store } from './port'
import { nested, transact, type Transaction } from './transact'

/** Like `transact`, but the work may share its commit. `alone` gives it one of its own. */
export type GroupCommit = <R>(
  work: (tx: Transaction) => Promise<R>,
  options?: { alone?: boolean },
) => Promise<R>

interface Job {
  work(tx: Transaction): Promise<unknown>
  alone: boolean
  resolve(result: unknown): void
  reject(error: unknown): void
}

/**
 * Commits one group at a time: all the work that came in during the last commit, or while `gather`
 * waited. Each piece sees the writes of those before it, and one that throws writes nothing.
 */
export function createGroupCommit(store: Store, gather?: () => Promise<void>): GroupCommit {
  const queue: Job[] = []
  let isDraining = false

  async function drain(): Promise<void> {
    isDraining = true
    while (queue.length > 0) {
      await gather?.()
      const firstAlone = queue.findIndex(({ alone }) => alone)
      const jobs = queue.splice(0, firstAlone < 0 ? queue.length : Math.max(1, firstAlone))
      await transact(store, (tx) => runJobs(tx, jobs)).then(
        (settlers) => settlers.forEach((settle) => settle()),
        (error: unknown) => jobs.forEach(({ reject }) => reject(error)),
      )
    }
    isDraining = false
  }

  return <R>(work: (tx: Transaction) => Promise<R>, { alone = false } = {}) =>
    new Promise<R>((resolve, reject) => {
      queue.push({ work, alone, resolve: resolve as Job['resolve'], reject })
      if (!isDraining) void drain()
    })
}

/** No job is told its outcome until the commit has gone through, as it may rest on another's writes. */
async function runJobs(tx: Transaction, jobs: Job[]): Promise<(() => void)[]> {
  const settlers: (() => void)[] = []
  for (const { work, resolve, reject } of jobs) {
    try {
      const result = await nested(tx, work)
      settlers.push(() => resolve(result))
    } catch (error) {
      settlers.push(() => reject(error))
    }
  }
  return settlers
}
