// The app's own files, as both `zod web` and `zod daemon --web` serve them.
import { fileURLToPath } from 'node:url'
import { serveStatic } from '@hono/node-server/serve-static'
import type { MiddlewareHandler } from 'hono'
import { every } from 'hono/combine'
import { secureHeaders } from 'hono/secure-headers'
import { MODE_HEADER, type Mode } from '@core/runner/thin-client'

export const PAGES = fileURLToPath(new URL('../renderer', import.meta.url))

export const pageFiles = serveStatic({ root: PAGES })

export const pageHeaders = every(
  secureHeaders({ xFrameOptions: 'DENY', strictTransportSecurity: false }),
  async (c, next) => {
    await next()
    const isHashed = c.res.ok && c.req.path.startsWith('/assets/')
    c.header('cache-control', isHashed ? 'max-age=31536000, immutable' : 'no-store')
  },
)

/** A page of the other mode loads again when it sees this. */
export const announceMode =
  (mode: Mode): MiddlewareHandler =>
  async (c, next) => {
    await next()
    c.header(MODE_HEADER, mode)
  }
