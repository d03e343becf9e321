import { setTimeout as sleep } from 'node:timers/promises'
import { sign } from '@octokit/webhooks-methods'
import { Webhook } from 'standardwebhooks'
import { callHost } from '@core/api/client'
import type { Profile } from '../e2e/support/profile'
import { freePort } from '../e2e/support/web'

/** The three ways to prove a webhook's sender, two of them by the senders' own libraries. */
export const SENDERS = {
  bearer: async (secret: string, key: string) => ({
    authorization: `Bearer ${secret}`,
    'idempotency-key': key,
  }),
  github: async (secret: string, key: string, body: string) => ({
    'x-hub-signature-256': await sign(secret, body),
    'x-github-delivery': key,
  }),
  standard: async (secret: string, key: string, body: string, at = new Date()) => ({
    'webhook-id': key,
    'webhook-timestamp': String(Math.floor(at.getTime() / 1_000)),
    'webhook-signature': new Webhook(secret).sign(key, at, body),
  }),
}

/** Sends webhook number `n` until it is accepted, as a patient sender does. The senders take turns. */
export async function deliver(hook: { url: string; secret: string }, n: number, body: string) {
  const sender = Object.values(SENDERS)[n % 3]!
  for (;;) {
    const headers = await sender(hook.secret, `delivery-${n}`, body)
    const response = await fetch(hook.url, { method: 'POST', headers, body }).catch(() => undefined)
    const answer = await response?.text().catch(() => undefined)
    if (response?.status === 202) return
    if (response && response.status !== 429 && response.status < 500)
      throw new Error(`Webhook ${n} got ${response.status}: ${answer}`)
    await sleep(Number(response?.headers.get('retry-after') ?? 0.05) * 1_000)
  }
}

/** Has the profile listen on a free port, and gives a function that makes a task's secret. */
export async function openHooks({ connected }: Profile) {
  const address = { address: '127.0.0.1', port: await freePort() }
  await connected(({ hostFetch }) => callHost(hostFetch, 'POST /api/hooks/address', address))
  return (taskId: string) =>
    connected(async ({ hostFetch }) => ({
      url: `http://127.0.0.1:${address.port}/hooks/${taskId}`,
      secret: await callHost(hostFetch, 'POST /api/hooks/secret', { taskId }),
    }))
}
