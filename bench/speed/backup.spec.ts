import { statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { listBackups } from '@core/api/calls'
import { transact } from '@core/store/transact'
import { expect, test } from '../../tests/e2e/support/fixtures'
import type { Profile } from '../../tests/e2e/support/profile'
import { report } from '../figures'
import { startDaemon } from '../processes'
import { addMessages, seeded } from '../seed'

const MEGABYTES = Number(process.env.BENCH_PROFILE_MB ?? 1_000)
const EVERY_MS = 1_000

/** Some searchable messages, and then long rows, which are much quicker to write. */
function fill({ home, clock, connected }: Profile) {
  const random = seeded(2)
  const words = Array.from({ length: 200_000 }, () =>
    Math.floor(random() ** 3 * 1e6).toString(36),
  ).join(' ')
  const text = () => random() + words.slice(random() * 500_000).slice(0, 50_000)
  return connected(async ({ store }) => {
    await addMessages({ store, clock }, MEGABYTES * 20)
    for (let n = 0; statSync(join(home, 'zod.sqlite')).size < MEGABYTES * 1e6;) {
      await transact(store, (tx) => {
        for (const end = n + 200; n < end; n++) tx.put('carryover', { id: `c${n}`, result: text() })
      })
    }
  })
}

test('a 1 s task while a large profile is backed up and restored', async ({
  profile,
  provider,
}) => {
  await fill(profile)
  const daemon = await startDaemon(profile.env)
  const { anchorAt } = await profile.addTask({
    prompt: 'Beat.',
    schedule: { kind: 'every', everyMs: EVERY_MS },
  })
  // The first runs load the model's code, which is not what is measured.
  await expect.poll(() => provider.requests.length).toBeGreaterThan(1)

  /** The longest that a due time had to wait for the next request to the model. */
  async function lateMsDuring(work: () => Promise<unknown>) {
    const from = Date.now()
    await work()
    const to = Date.now()
    await sleep(2 * EVERY_MS)
    let worst = 0
    const first = anchorAt + Math.ceil((from - anchorAt) / EVERY_MS) * EVERY_MS
    for (let dueAt = first; dueAt <= to; dueAt += EVERY_MS) {
      const next = provider.requests.find(({ receivedAt }) => receivedAt >= dueAt)
      worst = Math.max(worst, (next?.receivedAt ?? Date.now()) - dueAt)
    }
    return worst
  }

  const backups = () => profile.connected(({ hostFetch }) => listBackups(hostFetch))
  const size = `${MEGABYTES} MB`
  expect(await backups()).toEqual([])
  const backupLateMs = await lateMsDuring(() => expect.poll(backups).toHaveLength(1))
  report(`1 s task, lateness during the daily check and backup of ${size}`, backupLateMs, 250, 'ms')

  const [{ name } = { name: '' }] = await backups()
  let tookMs = 0
  const restoreLateMs = await lateMsDuring(async () => {
    const startedAt = performance.now()
    await profile.zod('backup', 'restore', name)
    tookMs = performance.now() - startedAt
  })
  await daemon.stop()
  report(`1 s task, lateness during a restore of ${size}`, restoreLateMs, 250, 'ms')
  report(
    `restore of ${size} under a daemon, with the backup of what it replaces`,
    tookMs / 1_000,
    100,
    's',
  )
})
