import { session } from 'electron'

/** Chromium's faults under Node's names, so that the host tells them apart alike everywhere. */
const NODE_CODES: Record<string, string> = {
  ERR_CONNECTION_REFUSED: 'ECONNREFUSED',
  ERR_CONNECTION_RESET: 'ECONNRESET',
  ERR_EMPTY_RESPONSE: 'ECONNRESET',
  ERR_CONNECTION_TIMED_OUT: 'ETIMEDOUT',
  ERR_NAME_NOT_RESOLVED: 'ENOTFOUND',
  ERR_NAME_RESOLUTION_FAILED: 'EAI_AGAIN',
  ERR_ADDRESS_UNREACHABLE: 'EHOSTUNREACH',
  ERR_INTERNET_DISCONNECTED: 'ENETUNREACH',
  ERR_NETWORK_CHANGED: 'ENETUNREACH',
}

/** Honours the system's proxy and certificates, in a session that keeps nothing on disk. */
export const netFetch: typeof fetch = async (input, init) => {
  const url = input instanceof Request ? input.url : String(input)
  if (!/^https?:/i.test(url)) throw new TypeError('Only http and https addresses can be reached.')
  try {
    return await session
      .fromPartition('outside', { cache: false })
      .fetch(input instanceof Request ? input : url, { ...init, credentials: 'omit' })
  } catch (error) {
    const name = error instanceof Error && /^net::(\w+)/.exec(error.message)?.[1]
    if (!name) throw error
    throw new TypeError('fetch failed', {
      cause: Object.assign(error, { code: NODE_CODES[name] ?? name }),
    })
  }
}
