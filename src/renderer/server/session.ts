// The thin client's plain requests, and what this browser keeps.
import { deleteDB } from 'idb'
import { readResponse, type HostFetch } from '@core/api/client'
import { MODE_HEADER, type Mode, type Pairing } from '@core/runner/thin-client'
import { InputError } from '@core/util/errors'
import { DRAFT_FILES_DB } from '../chat/draft-files'

const ANSWER_WITHIN_MS = 8_000
const UNREACHABLE = 'The server cannot be reached. Try again once the connection is back.'

export const serverFetch: HostFetch = async (path, init) => {
  const headers = new Headers(init?.headers)
  headers.set(MODE_HEADER, 'server' satisfies Mode)
  const response = await fetch(path, { ...init, headers }).catch((cause: unknown) => {
    throw init?.signal?.aborted ? cause : new Error(UNREACHABLE, { cause })
  })
  const mode = response.headers.get(MODE_HEADER)
  if (mode === 'browser') location.reload()
  // Without the header, a proxy has answered in the daemon's place.
  if (mode === null && response.status === 413)
    throw new Error('The proxy in front of Zod refuses a request of this size.')
  if (mode !== 'server') throw new Error(UNREACHABLE)
  return response
}

/**
 * Renews the cookie, or deletes this browser's data if it was revoked. Undefined with no answer, and
 * an `InputError` if the daemon refuses this address.
 */
export async function askPairing(): Promise<Pairing | undefined> {
  const signal = AbortSignal.timeout(ANSWER_WITHIN_MS)
  const pairing = await serverFetch('/api/session', { method: 'POST', signal })
    .then(readResponse<Pairing>)
    .catch((error: unknown) => (error instanceof InputError ? Promise.reject(error) : undefined))
  if (pairing === 'revoked') await forgetEverything()
  return pairing
}

export async function pair(code: string, name: string): Promise<void> {
  const headers = { 'content-type': 'application/json' }
  const body = JSON.stringify({ code, name })
  await readResponse(await serverFetch('/api/pair', { method: 'POST', headers, body }))
}

/** That is drafts, notifications, and the copy of the profile that browser mode may have left. */
async function forgetEverything(): Promise<void> {
  localStorage.clear()
  const deleting = Promise.all([deleteDB('zod-bg'), deleteDB(DRAFT_FILES_DB)])
  const worker = await navigator.serviceWorker?.getRegistration()
  for (const notification of (await worker?.getNotifications?.()) ?? []) notification.close()
  await deleting
}

/** Takes a code, or a whole link. */
export const codeIn = (text: string): string => /#pair=([\w-]+)/.exec(text)?.[1] ?? text.trim()

/** Such as "Safari on iPhone". The first match counts, since each browser also names others. */
export function guessDeviceName(): string {
  const find = (names: Record<string, RegExp>): string | undefined =>
    Object.entries(names).find(([, pattern]) => pattern.test(navigator.userAgent))?.[0]
  const browser = find({
    Edge: /Edg/,
    Firefox: /Firefox|FxiOS/,
    Chrome: /Chrome|CriOS/,
    Safari: /Safari/,
  })
  const system = find({
    iPhone: /iPhone/,
    iPad: /iPad/,
    Android: /Android/,
    Mac: /Mac/,
    Windows: /Windows/,
    Linux: /Linux/,
  })
  return [browser ?? 'A browser', system].filter(Boolean).join(' on ')
}
