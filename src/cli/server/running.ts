// How a command finds the daemon that serves the app, and asks one that does not to begin.
import { renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { InputError, messageOf } from '@core/util/errors'
import { replaceFileSync } from '@host/base/atomic-file'
import { readLine, webRequestPath } from '@host/base/paths'
import { tryNamedLock } from '@host/profile/lock'
import type { Site } from './address'

export type Addresses = Pick<Site, 'url' | 'localUrl'>

const LOCK = 'server'
const ANSWER_WITHIN_MS = 20_000
const POLL_MS = 100

const addressesPath = (home: string): string => join(home, 'run', 'server.json')
const failurePath = (home: string): string => `${webRequestPath(home)}.failed`

/** The lock tells the addresses of a live daemon from those that a crash left. */
export function claimServing(home: string): { publish(site: Addresses): void; release(): void } {
  // It waits for a command that only checks the lock.
  const unlock = tryNamedLock(home, LOCK, 1_000)
  if (!unlock) throw new InputError('Another daemon serves the app for this profile already.')
  const forget = (): void => rmSync(addressesPath(home), { force: true })
  forget()
  return {
    publish: ({ url, localUrl }) =>
      replaceFileSync(addressesPath(home), JSON.stringify({ url, localUrl })),
    release() {
      forget()
      unlock()
    },
  }
}

export function servedAt(home: string): Addresses | undefined {
  const text = readLine(addressesPath(home))
  const unlock = text && tryNamedLock(home, LOCK, 0)
  if (unlock) unlock()
  return text && !unlock ? (JSON.parse(text) as Addresses) : undefined
}

/** Has a running daemon serve the app on loopback, unless one serves it already. */
export async function requestApp(home: string, port: number | undefined): Promise<Addresses> {
  const served = servedAt(home)
  if (served) return served
  rmSync(failurePath(home), { force: true })
  replaceFileSync(webRequestPath(home), JSON.stringify({ port }))
  try {
    for (let waitedMs = 0; waitedMs < ANSWER_WITHIN_MS; waitedMs += POLL_MS) {
      await sleep(POLL_MS)
      const [addresses, failure] = [servedAt(home), readLine(failurePath(home))]
      if (addresses) return addresses
      if (failure) throw new InputError(failure)
    }
    throw new InputError('`zod daemon` is running, but did not answer. Restart it with --web.')
  } finally {
    for (const path of [webRequestPath(home), failurePath(home)]) rmSync(path, { force: true })
  }
}

/** The daemon's side of `requestApp`. */
export async function answerRequest(
  home: string,
  serve: (options: { port?: number }) => Promise<void>,
): Promise<void> {
  const taken = `${webRequestPath(home)}.${process.pid}`
  try {
    // Of several daemons, only one can rename it.
    renameSync(webRequestPath(home), taken)
  } catch {
    return
  }
  try {
    await serve({ port: (JSON.parse(readLine(taken) ?? '{}') as { port?: number }).port })
  } catch (error) {
    replaceFileSync(failurePath(home), messageOf(error))
  } finally {
    rmSync(taken, { force: true })
  }
}
