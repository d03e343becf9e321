import { resolve } from 'node:path'
import { getRequestListener } from '@hono/node-server'
import { createMcpHandler } from '@modelcontextprotocol/server'
import { expect, onTestFinished, test } from 'vitest'
import { listMcp } from '@core/api/calls'
import type { McpServer } from '@core/api/types'
import { startMcpServer } from '../support/mcp-server'
import { listen } from '../support/site'
import { startGuarded } from './guarded-server'
import { newestServer } from './newest-server.js'
import { node, startEverything } from './servers'
import { startHost } from './support'

test('server-everything works over Streamable HTTP, and a stale session is opened again', async () => {
  const { addServers, say } = await startHost()
  const server = await startEverything('streamableHttp')
  await addServers({ all: { url: server.url } })
  expect(await say('all__echo', { message: 'one' })).toBe('Echo: one')
  await server.kill()
  onTestFinished((await startEverything('streamableHttp', server.port)).kill)
  expect(await say('all__echo', { message: 'two' })).toBe('Echo: two')
})

test('server-everything works over SSE, whether or not the config says so', async () => {
  const { addServers, say } = await startHost()
  const { url, kill } = await startEverything('sse')
  onTestFinished(kill)
  await addServers({ said: { url, type: 'sse' }, unsaid: { url } })
  expect(await say('said/echo', { message: 'one' })).toBe('Echo: one')
  expect(await say('unsaid/echo', { message: 'two' })).toBe('Echo: two')
})

test('headers are sent, a forgotten session costs no second call, and a cut call is unknown', async () => {
  const { addServers, say, call } = await startHost()
  const { url, state } = await startGuarded()
  await addServers({ work: { url, headers: { Authorization: 'Bearer token-1' } } })
  state.session = 's2'
  expect(await say('work/me')).toBe('You are [secret]')
  state.cut = true
  expect(await call('work/me', {}, { key: 'k' })).toEqual({ unknown: true })
  expect(state.calls).toBe(2)
})

test('a sign-in is asked for, renews itself, and is never started by a run', async () => {
  const opened: string[] = []
  const openExternal = async (url: string) => void (opened.push(url), await fetch(url))
  const host = await startHost({ openExternal })
  const { url, state } = await startGuarded()

  expect((await host.addServers({ work: { url } })).servers).toMatchObject([
    { status: 'sign-in needed' },
  ])
  expect((await host.tools.list(null)).problems).toEqual([
    expect.stringContaining('work: sign-in needed'),
  ])
  expect(await host.post('mcp/sign-in', { name: 'work' })).toMatchObject([
    { status: 'running', signedIn: true },
  ])
  state.token = 'token-2'
  expect(await host.say('work/me')).toBe('You are [secret]')

  Object.assign(state, { token: 'token-3', refresh: 'revoked' })
  expect(await host.say('work/me')).toMatch(/^Error: work: sign-in needed/)
  expect(await listMcp(host.fetch)).toMatchObject([{ status: 'sign-in needed' }])
  expect(opened).toHaveLength(1)
})

test("a server that registers no clients takes the user's client id and secret", async () => {
  const { addServers, post } = await startHost({
    openExternal: async (url) => void (await fetch(url)),
  })
  const { url, requests } = await startGuarded({ registers: false })
  await addServers({ work: { url } })
  await expect(post('mcp/sign-in', { name: 'work' })).rejects.toThrow('Enter a client ID')
  const [server] = await post<McpServer[]>('mcp/sign-in', {
    name: 'work',
    clientId: 'mine',
    clientSecret: 'hush',
  })
  expect(server!.status).toBe('running')
  expect(requests.find(({ url }) => url === '/token')!.headers.authorization).toBe(
    `Basic ${btoa('mine:hush')}`,
  )
  expect(await post('mcp/sign-out', { name: 'work' })).toMatchObject([
    { status: 'sign-in needed', signedIn: false },
  ])
})

test("the SDK's own server signs Zod in with OAuth, and the sign-in outlives a restart", async () => {
  const server = await startMcpServer()
  onTestFinished(server.close)
  const first = await startHost({ openExternal: server.signIn })
  expect((await first.addServers({ work: { url: server.url } })).servers).toMatchObject([
    { status: 'sign-in needed' },
  ])
  await first.post('mcp/sign-in', { name: 'work' })
  await first.close()
  const { say } = await startHost({ home: first.home })
  expect(await say('work/whoami')).toBe(`Signed in to ${server.url}`)
})

test('a server that speaks only revision 2026-07-28 works, over HTTP and over stdio', async () => {
  const handler = createMcpHandler(newestServer, { legacy: 'reject' })
  const site = await listen(
    getRequestListener((request) => handler.fetch(request), { overrideGlobalObjects: false }),
  )
  onTestFinished(site.close)
  const { addServers, say } = await startHost()
  await addServers({
    far: { url: site.origin },
    near: node(resolve('tests/tools/newest-server.js')),
  })
  expect([await say('far/hello'), await say('near/hello')]).toEqual(
    Array(2).fill('Hello from 2026.'),
  )
})

test('a cancelled import withdraws its question, and a late yes adds nothing', async () => {
  let isAsked = false
  const { addServers, post, fetch } = await startHost({
    confirm: (_question, _detail, signal) =>
      new Promise(
        (answer) => ((isAsked = true), signal!.addEventListener('abort', () => answer(true))),
      ),
  })
  const adding = addServers({ late: node('-e', '0') })
  await expect.poll(() => isAsked).toBe(true)
  await post('mcp/import/cancel', {})
  await adding
  expect(await listMcp(fetch)).toEqual([])
})
