import { readFile } from 'node:fs/promises'
import { protocol } from 'electron'
import { getMimeType } from 'hono/utils/mime'
import { abortOnCancel } from './abort-on-cancel'
import { appFile, isOurs } from './pages'

type Handler = (request: Request) => Promise<Response> | Response

const ABORT_PATH = '/api/abort/'

/** Electron accepts this only before the app is ready. */
export function registerScheme(): void {
  const privileges = {
    standard: true,
    secure: true,
    allowServiceWorkers: true,
    supportFetchAPI: true,
    codeCache: true,
  }
  protocol.registerSchemesAsPrivileged([{ scheme: 'app', privileges }])
}

export function serveApp(api: Handler): void {
  const serveApi = withAborts(api)
  protocol.handle('app', (request) => {
    if (!isOurs(request.url)) return notFound()
    const { pathname } = new URL(request.url)
    return pathname.startsWith('/api/') ? serveApi(request) : serveFile(pathname)
  })
}

const notFound = (): Response => new Response('Not found', { status: 404 })

/** The URL parser has resolved every `..`, and nothing is decoded, so no path leads outside. */
async function serveFile(pathname: string): Promise<Response> {
  const file = appFile('out/renderer', pathname === '/' ? 'index.html' : pathname)
  const headers = { 'content-type': getMimeType(file) ?? 'application/octet-stream' }
  return readFile(file).then((bytes) => new Response(bytes, { headers }), notFound)
}

/**
 * Gives the host a signal that works. Electron's never fires: the page reports an abort before the
 * headers on a route of its own, and a later one shows as the body being cancelled.
 */
function withAborts(api: Handler): Handler {
  const unanswered = new Map<string | null, AbortController>()
  return async (request) => {
    const { pathname } = new URL(request.url)
    if (pathname.startsWith(ABORT_PATH)) {
      unanswered.get(pathname.slice(ABORT_PATH.length))?.abort()
      return new Response(null, { status: 204 })
    }
    const id = request.headers.get('x-zod-request')
    const controller = new AbortController()
    unanswered.set(id, controller)
    try {
      const response = await api(new Request(request, { signal: controller.signal }))
      return abortOnCancel(response, controller)
    } finally {
      unanswered.delete(id)
    }
  }
}
