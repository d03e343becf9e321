import { setTimeout as sleep } from 'node:timers/promises'
import { test } from '../../tests/e2e/support/fixtures'
import { median, report } from '../figures'
import { startDaemon } from '../processes'

const EVERY_MS = 5_000
const SLOTS = 120

test('a 5 s task for ten minutes', async ({ profile, provider }) => {
  const daemon = await startDaemon(profile.env)
  const { anchorAt } = await profile.addTask({
    prompt: 'Beat.',
    schedule: { kind: 'every', everyMs: EVERY_MS },
  })
  await sleep(SLOTS * EVERY_MS + EVERY_MS / 2)
  await daemon.stop()

  const lateMs = provider.requests.map(
    ({ receivedAt }, n) => receivedAt - anchorAt - (n + 1) * EVERY_MS,
  )
  report('5 s task, slots missed in ten minutes', SLOTS - provider.requests.length, 0, '')
  const [first, last] = [median(lateMs.slice(0, 12)), median(lateMs.slice(-12))]
  report('5 s task, lateness in the last minute against the first', last, first + 5, 'ms', first)
})
