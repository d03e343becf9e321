import { randomBytes, timingSafeEqual } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { MiddlewareHandler } from 'hono'
import { getCookie, setCookie } from 'hono/cookie'
import { replaceFileSync } from '@host/base/atomic-file'

// The longest that browsers keep a cookie.
export const COOKIE_SECONDS = 400 * 24 * 60 * 60

/** Kept in the profile, so that open tabs and bookmarks outlive a restart. */
export function profileToken(home: string): string {
  const file = join(home, 'web-token')
  const kept = existsSync(file) && readFileSync(file, 'utf8').trim()
  if (kept) return kept
  const token = randomBytes(24).toString('base64url')
  replaceFileSync(file, token)
  return token
}

/** Lets through only requests that name this server, come from its own pages and hold the token. */
export function guard(port: number, token: string): MiddlewareHandler {
  const { host, origin } = new URL(`http://127.0.0.1:${port}`)
  // Cookies are shared between ports, and two profiles may be served at once.
  const cookie = `zod-${port}`
  const expected = Buffer.from(token)
  const isToken = (text = ''): boolean => {
    const given = Buffer.from(text)
    return given.length === expected.length && timingSafeEqual(given, expected)
  }

  return async (c, next) => {
    const isApi = c.req.path.startsWith('/api/')
    const refuse = (status: 401 | 403, message: string): Response =>
      isApi ? c.json({ error: { message } }, status) : c.text(message, status)

    // Each host name is a separate origin with separate storage, so only one is served.
    if (c.req.header('host') === `localhost:${port}` && c.req.path === '/') {
      return c.redirect(`${origin}/${new URL(c.req.url).search}`)
    }
    // A site that points its own name at this machine would otherwise count as the same origin.
    if (c.req.header('host') !== host) return refuse(403, `Zod answers only at ${origin}.`)

    // A browser fetches the manifest and the icons without its cookies.
    if (c.req.method === 'GET' && /^\/install\/[\w.-]+$/.test(c.req.path)) return next()

    // A GET from an image or a script tag has no Origin, and a page on another port gets the cookie.
    const isForeign =
      (c.req.header('origin') ?? origin) !== origin ||
      !['same-origin', 'none', undefined].includes(c.req.header('sec-fetch-site'))
    const isVisit = c.req.method === 'GET' && c.req.path === '/'
    if (isForeign && !isVisit) return refuse(403, 'Zod answers only its own pages.')

    if (isVisit && isToken(c.req.query('token'))) {
      setCookie(c, cookie, token, { httpOnly: true, sameSite: 'Lax', maxAge: COOKIE_SECONDS })
      return c.redirect('/')
    }
    if (!isToken(getCookie(c, cookie))) {
      return refuse(401, 'Open Zod with the whole address that `zod web` prints, token included.')
    }
    return next()
  }
}
