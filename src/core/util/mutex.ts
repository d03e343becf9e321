/** Runs each piece of work once all that was given before it has settled. */
export type Mutex = <R>(work: () => Promise<R>) => Promise<R>

export function createMutex(): Mutex {
  let last: Promise<unknown> = Promise.resolve()
  return (work) => {
    const result = last.then(work)
    last = result.catch(() => undefined)
    return result
  }
}
