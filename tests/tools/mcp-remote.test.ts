import { expect, onTestFinished, test } from 'vitest'
import { listMcp } from '@core/api/calls'
import type { McpServer } from '@core/api/types'
import { startGuarded } from './guarded-server'
import { startEverything } from './servers'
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
