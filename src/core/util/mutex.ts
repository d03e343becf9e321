/** Runs each piece of work after all the earlier ones have settled. */
export type Mutex = <R>(work: () => Promise<R>) => Promise<R>

export function createMutex(): Mutex {
  let last: Promise<unknown> = Promise.resolve()
  return (work) => {
    const result = last.then(work)
    last = result.catch(() => undefined)
    return result
  }
}
