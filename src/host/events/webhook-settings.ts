// What the host keeps for incoming webhooks: each task's secret, and where to listen.
import { randomBytes } from 'node:crypto'
import { isIP } from 'node:net'
import { join } from 'node:path'
import type { HookAddress } from '@core/api/events'
import { InputError } from '@core/util/errors'
import { replaceFile } from '../base/atomic-file'
import type { HostContext } from '../base/context'
import { readLine } from '../base/paths'

/** The id of the one listener that serves every webhook task. */
export const WEBHOOKS = 'webhooks'

const DEFAULT_ADDRESS: HookAddress = { address: '127.0.0.1', port: 7_964 }

export const hookSecretName = (taskId: string): string => `hook:${taskId}`

/** Standard Webhooks reads what follows `whsec_` as base64, and hex digits are valid there too. */
export const newHookSecret = (): string => `whsec_${randomBytes(24).toString('hex')}`

const fileIn = (home: string): string => join(home, 'webhook-address.json')

export function readHookAddress(home: string): HookAddress {
  const text = readLine(fileIn(home)) ?? '{}'
  try {
    return { ...DEFAULT_ADDRESS, ...JSON.parse(text) }
  } catch {
    throw new InputError(`${fileIn(home)} is damaged. Fix it or delete it.`)
  }
}

export async function saveHookAddress(
  { home, confirm }: HostContext,
  wanted: HookAddress,
  fromPage: boolean,
): Promise<void> {
  const { address } = wanted
  if (!isIP(address))
    throw new InputError(`"${address}" is not an IP address, such as 127.0.0.1 or 0.0.0.0.`)
  const isOpened = !/^(127\.|::1$)/.test(address) && address !== readHookAddress(home).address
  const detail = `Zod would listen on ${urlOf(wanted)}, without encryption. Each webhook still needs its task's secret.`
  if (fromPage && isOpened && !(await confirm('Take webhooks from other computers?', detail)))
    throw new InputError('That was not confirmed, so the address stays as it was.')
  await replaceFile(fileIn(home), JSON.stringify(wanted), 0o600)
}

export const urlOf = ({ address, port }: HookAddress): string =>
  `http://${address.includes(':') ? `[${address}]` : address}:${port}`
