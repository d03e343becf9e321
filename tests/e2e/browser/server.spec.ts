import { statSync } from 'node:fs'
import { request, type OutgoingHttpHeaders } from 'node:http'
import { join } from 'node:path'
import { expect, test } from '../support/fixtures'

const ROUTE = '/api/archive/status'
const UPGRADE = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': Buffer.alloc(16).toString('base64'),
}

/** Unlike fetch, this sends any Host header, and a path as it is written. */
function statusOf(origin: string, path: string, headers: OutgoingHttpHeaders, body?: string) {
  return new Promise((resolve, reject) =>
    request(origin, { path, headers, method: body ? 'POST' : 'GET', agent: false })
      .on('response', (response) => resolve(response.resume().statusCode))
      .on('upgrade', (response, socket) => resolve(socket.destroy() && response.statusCode))
      .on('error', reject)
      .end(body),
  )
}

test('the server answers only with the token, under its own name and to its own origin', async ({
  web,
  profile,
}) => {
  const { origin } = web
  const { port } = new URL(origin)
  const welcome = await fetch(web.url, { redirect: 'manual' })
  const [cookie, ...attributes] = welcome.headers.get('set-cookie')!.split('; ')
  expect(attributes).toContain('HttpOnly')
  expect(statSync(join(profile.home, 'web-token')).mode & 0o077).toBe(0)

  const answers = async (headers: OutgoingHttpHeaders) => ({
    api: await statusOf(
      origin,
      ROUTE,
      { 'content-type': 'application/json', ...headers },
      '{"storeId":"test"}',
    ),
    socket: await statusOf(origin, '/api/attach', { ...UPGRADE, ...headers }),
  })
  expect(await answers({ cookie, origin })).toEqual({ api: 200, socket: 101 })
  expect(await answers({ origin })).toEqual({ api: 401, socket: 401 })
  expect(await answers({ cookie: `${cookie}x`, origin })).toEqual({ api: 401, socket: 401 })
  for (const foreign of [
    { host: `zod.example:${port}` },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'same-site' },
  ]) {
    expect(await answers({ cookie, ...foreign })).toEqual({ api: 403, socket: 403 })
  }

  expect(await statusOf(origin, '/?token=wrong', {})).toBe(401)
  expect(await statusOf(origin, '/../cli/main.js', { cookie })).toBe(404)
  expect(await statusOf(origin, '/', { host: `localhost:${port}` })).toBe(302)
})

test('a page of another origin gets nothing, even in a browser that holds the token', async ({
  app,
  web,
  context,
  serve,
}) => {
  expect(app.url()).toBe(`${web.origin}/`)
  const site = await serve((_request, response) => response.end('Another site'))
  const other = await context.newPage()
  await other.goto(site.origin)

  const answer = other.waitForResponse(web.origin + ROUTE)
  const socket = await other.evaluate(async (address) => {
    await fetch(address, {
      method: 'POST',
      mode: 'no-cors',
      credentials: 'include',
      body: '{}',
    }).catch(() => {})
    const opened = new WebSocket(new URL('/api/attach', address))
    return new Promise((resolve) => (opened.onopen = opened.onerror = ({ type }) => resolve(type)))
  }, web.origin + ROUTE)
  expect((await answer).status()).toBe(403)
  expect(socket).toBe('error')
  await other.close()
})

test('a port that is taken is named, with what to do', async ({ profile, provider }) => {
  const { port } = new URL(provider.baseUrl)
  await expect(profile.zod('web', '--no-open', '--port', port)).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`Port ${port} cannot be used: another program is using it`),
  })
})
