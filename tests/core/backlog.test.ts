import { expect, test } from 'vitest'
import { runNow } from '@core/actions/runs'
import { UNTIL_RESUMED, type Run } from '@core/schema'
import type { Batch } from '@core/store/port'
import { updateSettings } from '@core/store/settings'
import { MINUTE, testWorld, type World } from './world'

/** Twelve tasks that are due together. `meanwhile` happens during the first model call, unannounced. */
async function burst(
  slots: number,
  meanwhile?: (world: World, runner: ReturnType<World['runner']>) => unknown,
) {
  const world = await testWorld()
  await updateSettings(world.store, { maxActiveRuns: slots })
  const schedule = { kind: 'once', at: world.clock.now() + MINUTE } as const
  for (let n = 0; n < 12; n++) await world.addTask({ schedule })
  const batches: Batch[] = []
  const commit = (batch: Batch) => (batches.push(batch), world.store.commit(batch))
  const runner = await world.startRunner({ store: { ...world.store, commit } })
  world.state.script = async (_, index) => {
    if (index === 0) await meanwhile?.(world, runner)
    return 'Done.'
  }
  await world.advance(2 * MINUTE)
  const statuses = (await world.runs()).map(({ status }) => status)
  return { world, batches, done: statuses.filter((status) => status === 'done').length }
}

test('a run that ends claims the next in the same commit', async () => {
  const { batches, done } = await burst(1)
  // One queues them all, and one claims the first.
  expect([done, batches.length]).toEqual([12, 14])
})

test('a pause stops the backlog at once', async () => {
  const { done } = await burst(1, ({ store }) =>
    updateSettings(store, { pausedUntil: UNTIL_RESUMED }),
  )
  expect(done).toBe(1)
})

test('so does a machine that is about to sleep', async () => {
  const { done } = await burst(1, (_, runner) => runner.suspendUntil(UNTIL_RESUMED))
  expect(done).toBe(1)
})

test('Run now goes ahead of the backlog', async () => {
  const { world, done } = await burst(1, async (world) =>
    runNow(world, (await world.addTask({ prompt: 'Urgent.' })).id),
  )
  expect(done).toBe(13)
  expect(world.provider.requests[1]!.prompt).toContain('Urgent.')
})

test('a slot that was taken away is not handed on', async () => {
  const { batches, done } = await burst(3, ({ store }) =>
    updateSettings(store, { maxActiveRuns: 1 }),
  )
  const held = new Map<string, unknown>()
  const heldAtClaims: number[] = []
  for (const { writes } of batches) {
    for (const { table, id, value } of writes) if (table === 'leases') held.set(id, value)
    if (writes.some(({ table, value }) => table === 'runs' && (value as Run).status === 'running'))
      heldAtClaims.push([...held.values()].filter(Boolean).length)
  }
  expect(done).toBe(12)
  expect(heldAtClaims.slice(-6)).toEqual([1, 1, 1, 1, 1, 1])
})
