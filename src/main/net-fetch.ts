import { session, type Session } from 'electron'
import { abortOnCancel } from './abort-on-cancel'

let outside: Session | undefined

function openSession(): Session {
  const opened = session.fromPartition('outside', { cache: false })
  // Electron throws where nobody can catch it when a header is not Latin-1.
  opened.webRequest.onHeadersReceived(({ responseHeaders = {} }, answer) => {
    const all = Object.entries(responseHeaders)
    const legal = all.filter(([, values]) => !/[\u0100-\uffff]/.test(values.join()))
    answer(legal.length < all.length ? { responseHeaders: Object.fromEntries(legal) } : {})
  })
  return opened
}

/** Honours the system's proxy and certificates, in a session that keeps nothing on disk. */
export const netFetch: typeof fetch = async (input, init) => {
  const url = input instanceof Request ? input.url : String(input)
  // Chromium's fetch would read a `file:` address too.
  if (!/^https?:/i.test(url)) throw new TypeError('Only http and https addresses can be reached.')

  // Cancelling the body alone would leave the connection open, and the model writing.
  const controller = new AbortController()
  const signal = AbortSignal.any([controller.signal, ...(init?.signal ? [init.signal] : [])])
  outside ??= openSession()
  const response = await outside.fetch(input instanceof Request ? input : url, {
    ...init,
    signal,
    credentials: 'omit',
  })
  return abortOnCancel(response, controller)
}
