import { expect, test } from 'vitest'
import { expireLeases } from '@core/runs/lease'
import { openShell, until } from '../cli/shell'
import { freePort } from '../e2e/support/web'
import { deliver } from '../events/support'

const WEBHOOKS = 1_000
const KILLS = 10
const CONNECTIONS = 4

test('1,000 webhooks, a fifth of them sent twice, and ten kills give 1,000 runs', async (context) => {
  const { json, serve, provider, profile } = await openShell(
    context,
    ({ prompt }) => `Saw ${/"n":(\d+)/.exec(prompt)![1]}`,
  )
  const port = await freePort()
  let daemon = await serve('daemon', `--port=${port}`)
  const { hook } = await json('task', 'add', '--on-webhook', '--prompt=Look.', '--notify=never')

  const all = Array.from({ length: WEBHOOKS }, (_, n) => n)
  // A repeat comes a little later, so that a kill can fall between the two.
  const queue = all.flatMap((n) => (n % 5 === 0 ? [n, Math.max(0, n - 35)] : [n])).values()
  let accepted = 0
  const sending = Promise.all(
    Array.from({ length: CONNECTIONS }, async () => {
      for (const n of queue) await deliver(hook, n, `{"n":${n}}`).then(() => accepted++)
    }),
  )
  // The kills are spread over both the sending and the running.
  for (let kill = 1; kill <= KILLS; kill++) {
    await until(() => accepted + provider.requests.length >= (kill * 2 * WEBHOOKS) / (KILLS + 1))
    await daemon.stop('SIGKILL')
    // This saves waiting 15 s for each lease.
    await expireLeases(profile.store, 'daemon', Date.now())
    daemon = await serve('daemon', `--port=${port}`)
  }
  await sending
  await until(
    async () =>
      provider.requests.length >= WEBHOOKS && (await json('task', 'events', 'Look.')).queued === 0,
  )
  await until(async () => (await profile.rows('runs', { index: 'open', limit: 1 })).length === 0)

  const runs = await profile.rows('runs')
  expect(runs.filter(({ status }) => status !== 'done')).toEqual([])
  expect(runs.map(({ reply }) => reply).sort()).toEqual(all.map((n) => `Saw ${n}`).sort())
  // Only a call that a kill cut off is paid for twice.
  expect(provider.requests.length).toBeLessThanOrEqual(WEBHOOKS + KILLS)
})
