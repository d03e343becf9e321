import { session } from 'electron'

/** Honours the system's proxy and certificates, in a session that keeps nothing on disk. */
export const netFetch: typeof fetch = async (input, init) => {
  const target = input instanceof Request ? input : String(input)
  // Chromium's fetch would read a `file:` address too.
  if (!/^https?:/i.test(typeof target === 'string' ? target : target.url)) {
    throw new TypeError('Only http and https addresses can be reached.')
  }
  return session
    .fromPartition('outside', { cache: false })
    .fetch(target, { ...init, credentials: 'omit' })
}
