import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Batch } from '@core/store/port'
import { RUNNERS, simulate, type Event } from './simulate'

const numRuns = Number(process.env.SIMULATION_RUNS ?? 20)
const seed = Number(process.env.SIMULATION_SEED ?? 1)

const kind = <const T extends string>(...names: T[]) => fc.constantFrom(...names)
const pick = fc.nat(11)
const seconds = (max: number) => fc.integer({ min: 1, max }).map((n) => n * 1_000)

const event: fc.Arbitrary<Event> = fc.oneof(
  {
    weight: 20,
    arbitrary: fc.record({
      do: kind('deliver'),
      picks: fc.array(pick, { minLength: 2, maxLength: 10 }),
    }),
  },
  { weight: 4, arbitrary: fc.record({ do: kind('lose the answer', 'lose the request'), pick }) },
  {
    weight: 4,
    arbitrary: fc.record({ do: kind('crash', 'crash after its commit'), runner: kind(...RUNNERS) }),
  },
  {
    weight: 4,
    arbitrary: fc.record({ do: kind('pause', 'resume', 'resume'), runner: kind(...RUNNERS) }),
  },
  { weight: 6, arbitrary: fc.record({ do: kind('wait'), ms: seconds(20) }) },
  { weight: 2, arbitrary: fc.record({ do: kind('sleep'), ms: seconds(600) }) },
  { weight: 2, arbitrary: fc.record({ do: kind('edit'), task: pick, everyMs: seconds(40) }) },
  { weight: 2, arbitrary: fc.record({ do: kind('toggle', 'run now'), task: pick }) },
  { weight: 3, arbitrary: fc.record({ do: kind('webhook'), key: pick }) },
)
const clockBack: fc.Arbitrary<Event> = fc.record({
  do: kind('set the clock back'),
  ms: seconds(90),
})
const story = (one: fc.Arbitrary<Event>) => fc.array(one, { minLength: 50, maxLength: 80 })
const stories = fc.oneof(
  story(event),
  story(event),
  story(fc.oneof({ weight: 15, arbitrary: event }, { weight: 1, arbitrary: clockBack })),
)

test(
  'every promise holds through crashes, pauses, sleeps, clock jumps, edits and webhooks',
  { timeout: 0 },
  async () => {
    console.log(`Playing ${numRuns} stories with SIMULATION_SEED=${seed}.`)
    const property = fc.asyncProperty(
      stories,
      async (events) => void expect(await simulate(events)).toEqual([]),
    )
    await fc.assert(property, { numRuns, seed, endOnFailure: true })
  },
)

test(
  'the simulation catches a claim that does not check what it read',
  { timeout: 0 },
  async () => {
    const isClaim = ({ writes }: Batch) =>
      writes.some(({ value }) => value && 'commitId' in value && value.commitId === '')
    const careless = (batch: Batch) => (isClaim(batch) ? { ...batch, expect: [] } : batch)
    const doubleClaim = /runs were active|came back|again|twice/
    const found: string[] = []
    for (const events of fc.sample(stories, { numRuns: 20, seed: 1 })) {
      found.push(...(await simulate(events, careless)))
      if (found.some((broken) => doubleClaim.test(broken))) break
    }
    expect(found).toContainEqual(expect.stringMatching(doubleClaim))
  },
)
