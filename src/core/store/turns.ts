/** Runs each piece of work once all that was given before it has settled. */
export type InTurn = <R>(work: () => Promise<R>) => Promise<R>

export function takeTurns(): InTurn {
  let last: Promise<unknown> = Promise.resolve()
  return (work) => {
    const result = last.then(work)
    last = result.catch(() => undefined)
    return result
  }
}
