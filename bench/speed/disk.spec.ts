import { statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from '../../tests/e2e/support/fixtures'
import type { Profile } from '../../tests/e2e/support/profile'
import { report } from '../figures'
import { startDaemon } from '../processes'
import { addTasks, prose } from '../seed'

/** Runs the daemon until so many due times are covered, and returns the size of the closed file. */
async function bytesAfter(profile: Profile, dueTimes: number) {
  const covered = async () =>
    (await profile.rows('runs'))
      .filter(({ status }) => status === 'done' || status === 'quiet')
      .reduce((sum, run) => sum + run.count, 0)
  const daemon = await startDaemon(profile.env)
  while ((await covered()) < dueTimes) await sleep(1_000)
  await daemon.stop()
  return { runs: await covered(), bytes: statSync(join(profile.home, 'zod.sqlite')).size }
}

/** Bytes for each further run, once the file's fixed parts exist. Ten tasks run every second. */
async function bytesPerRun(profile: Profile, runs: number, task: object = {}) {
  const draft = {
    prompt: 'Sum up what is new today.',
    schedule: { kind: 'every', everyMs: 1_000 },
    catchUp: 'skip',
    ...task,
  } as const
  await addTasks(profile, Array(10).fill(draft))
  const start = await bytesAfter(profile, 40)
  const end = await bytesAfter(profile, start.runs + runs)
  expect(await profile.rows('runs', { index: 'failed' })).toEqual([])
  return (end.bytes - start.bytes) / (end.runs - start.runs)
}

test('a run with a 1 kB reply', async ({ profile, provider }) => {
  provider.answer(() => prose(1_000))
  report('disk for a run with a 1 kB reply', (await bytesPerRun(profile, 400)) / 1e3, 5, 'kB')
})

test('a watch', async ({ profile, provider, serve }) => {
  provider.answer(() => prose(1_000))
  const lines = Array.from({ length: 2_100 }, () => prose(99))
  const { origin } = await serve((_, response) =>
    response.end(lines.with(1_000, prose(99)).join('\n')),
  )
  const watch = { source: { kind: 'url', url: origin }, stopAfterReport: false }
  report(
    "disk for a watch's run, one line changed in 210 kB",
    (await bytesPerRun(profile, 200, { watch })) / 1e3,
    8,
    'kB',
  )
})

test('unchanged checks', async ({ profile, serve }) => {
  const { origin } = await serve((_, response) => response.end('The same.'))
  const watch = { source: { kind: 'url', url: origin }, stopAfterReport: false }
  report('disk for 1,000 unchanged checks', await bytesPerRun(profile, 1_000, { watch }), 100, 'kB')
})
