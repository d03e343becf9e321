import type { HostFetch } from '@core/api/client'
import { newId } from '@core/util/ids'

/** Electron never fires the signal of a request on app://, so an abort is reported separately. */
export const appFetch: HostFetch = async (path, init = {}) => {
  const { signal } = init
  if (!signal) return fetch(path, init)

  const id = newId()
  const headers = new Headers(init.headers)
  headers.set('x-zod-request', id)
  const report = (): void => void fetch(`/api/abort/${id}`, { method: 'POST' })
  signal.addEventListener('abort', report)
  try {
    return await fetch(path, { ...init, headers })
  } finally {
    // From here on, an abort cancels the body's stream, which main does notice.
    signal.removeEventListener('abort', report)
  }
}
