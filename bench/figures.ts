import { systemClock as clock } from '@core/util/clock'
import { findDueWork } from '@core/runner/due-work'
import type { Store } from '@core/store/port'

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!

/** The median of several tries, in ms. */
export async function timed(tries: number, work: (n: number) => unknown) {
  const took = []
  for (let n = 0; n < tries; n++) {
    const startedAt = performance.now()
    await work(n)
    took.push(performance.now() - startedAt)
  }
  return median(took)
}

/** The reads of a tick that finds nothing due. */
export const tickMs = (store: Store) => timed(101, () => findDueWork({ store, clock }))

const show = (value: number, unit: string) =>
  `${Number(value.toPrecision(value < 100 ? 2 : 3))} ${unit}`.trim()

/** A miss is reported and fails nothing, since it depends on the machine. */
export function report(what: string, value: number, limit: number, unit: string, floor?: number) {
  const against = floor === undefined ? '' : `, against ${show(floor, unit)}`
  console.log(
    `${value <= limit ? 'met   ' : 'MISSED'} ${what}: ${show(value, unit)} (at most ${show(limit, unit)}${against})`,
  )
}
