import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { request, type IncomingMessage } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { createBirpc } from 'birpc'
import { describe, expect, test, type TestContext } from 'vitest'
import { WebSocket } from 'ws'
import type { PageCalls, ServerCalls, ServerEvent } from '@core/runner/thin-client'
import { RPC_CODEC } from '@core/store/remote'
import { DAY_MS, MINUTE_MS, systemClock } from '@core/util/clock'
import { openDatabase } from '@host/sqlite/database'
import { createSqliteStore } from '@host/sqlite/store'
import { checkAddress, siteOf } from '../../src/cli/server/address'
import { keyOf, openDevices } from '../../src/cli/server/devices'
import { commitOnce } from '../../src/cli/server/receipts'
import { tempFolder } from '../support/folder'
import { gate } from '../support/gate'
import type { Script } from '../support/provider'
import { startGuarded } from '../tools/guarded-server'
import { openShell, until } from './shell'

const PUBLIC = 'https://zod.example'

describe('addresses', () => {
  test.for([
    [{}, ''],
    [{ listen: '::1' }, ''],
    [{ publicUrl: `${PUBLIC}/` }, ''],
    [{ listen: '0.0.0.0', publicUrl: PUBLIC }, ''],
    [{ listen: '100.100.1.2', privateNetwork: true }, ''],
    [{ listen: '0.0.0.0' }, 'without encryption'],
    [{ listen: '192.168.1.20', publicUrl: 'http://192.168.1.20' }, 'without encryption'],
    [{ publicUrl: 'http://zod.example' }, 'without encryption'],
    [{ listen: '93.184.215.14', privateNetwork: true }, 'is a public address'],
    [{ listen: 'my-server' }, 'is not an IP address'],
    [{ publicUrl: 'zod.example' }, 'is not an address'],
    [{ publicUrl: `${PUBLIC}/zod` }, 'no path'],
  ] as const)('%j: %s', ([options, refusal]) => {
    if (refusal) expect(() => checkAddress(options)).toThrow(refusal)
    else expect(() => checkAddress(options)).not.toThrow()
  })

  test('plain http from another machine is answered only on a stated private network', () => {
    const behindProxy = siteOf({ listen: '0.0.0.0', publicUrl: PUBLIC }, 7963)
    expect(behindProxy.originsOf('192.168.1.20:7963')).toEqual([PUBLIC])
    expect(behindProxy.originsOf('ZOD.example:443')).toEqual([PUBLIC])
    const lan = siteOf({ listen: '192.168.1.20', privateNetwork: true }, 7963)
    expect(lan.originsOf('192.168.1.20:7963')).toEqual([lan.url])
    expect(lan.originsOf('other.example:7963')).toEqual([])
  })
})

test('a code works once, as people type it, until it expires or its maker is revoked', () => {
  let now = 1_700_000_000_000
  const home = tempFolder()
  const devices = openDevices(home, { ...systemClock, now: () => now })
  const refused = (code: string) => expect(() => devices.redeem(code)).toThrow('used or expired')

  const { code } = devices.invite(PUBLIC)
  devices.redeem(` ${code.toLowerCase().replaceAll('-', ' ').replaceAll('0', 'O')}`)
  refused(code)
  const late = devices.invite(PUBLIC)
  now += 10 * MINUTE_MS
  refused(late.code)

  const token = devices.add('Phone')
  const vouched = devices.invite(PUBLIC, keyOf(token))
  const folder = join(home, 'devices')
  const kept = readdirSync(folder).map((name) => name + readFileSync(join(folder, name), 'utf8'))
  expect(kept).toHaveLength(2)
  for (const secret of [token, vouched.code.toLowerCase().replaceAll('-', '')])
    expect(kept.join()).not.toContain(secret)
  devices.revoke('phone')
  devices.markSeen(keyOf(token))
  expect(devices.list()).toEqual([])
  refused(vouched.code)
})

test('a batch that arrives again is committed once, and old receipts go', async () => {
  const store = createSqliteStore(openDatabase(join(tempFolder(), 'zod.sqlite')))
  const sentAt = 1_700_000_000_000
  const count = (to: number) => ({
    expect: [],
    writes: [{ table: 'counters' as const, id: 'tasks', value: { id: 'tasks', count: to } }],
  })
  const first = await commitOnce(store, count(1), { sentAt, nonce: 'a' }, sentAt)
  await commitOnce(store, count(2), { sentAt, nonce: 'b' }, sentAt)
  expect(await commitOnce(store, count(1), { sentAt, nonce: 'a' }, sentAt + DAY_MS)).toEqual(first)
  expect((await store.get('counters', 'tasks'))?.value.count).toBe(2)

  const later = sentAt + 9 * DAY_MS
  await commitOnce(store, count(3), { sentAt: later, nonce: 'c' }, later)
  expect(await store.scan({ table: 'counters', index: 'id' })).toHaveLength(2)
  await expect(commitOnce(store, count(1), { sentAt, nonce: 'a' }, later)).rejects.toThrow('week')
})

/** A daemon as a proxy at `PUBLIC` would reach it. */
async function startServer(context: TestContext, script?: Script) {
  const shell = await openShell(context, script)
  const daemon = await shell.serve('daemon', '--web', '--port=0', `--public-url=${PUBLIC}`)
  const port = Number(/127\.0\.0\.1:(\d+)/.exec(daemon.output.stdout)![1])
  const own = { host: 'zod.example', origin: PUBLIC, 'x-zod-mode': 'server' }

  async function send(path: string, headers: Record<string, string> = {}, body?: object) {
    const method = body ? 'POST' : 'GET'
    const options = { host: '127.0.0.1', port, path, method, headers: { ...own, ...headers } }
    const [response] = await once(request(options).end(body && JSON.stringify(body)), 'response')
    return response as IncomingMessage
  }
  const status = async (...args: Parameters<typeof send>) =>
    (await send(...args)).resume().statusCode

  async function connect(headers: Record<string, string>) {
    const socket = new WebSocket(`ws://127.0.0.1:${port}/api/socket`, {
      headers: { ...own, ...headers },
    })
    const events: ServerEvent[] = []
    const rpc = createBirpc<ServerCalls, PageCalls>(
      { hear: (event) => void events.push(event) },
      {
        ...RPC_CODEC,
        post: (message) => socket.send(message),
        on: (hear) => socket.on('message', (data) => hear(String(data))),
      },
    )
    await once(socket, 'open')
    return { socket, rpc, events, closed: once(socket, 'close') }
  }

  async function pair(name: string) {
    const { code } = openDevices(shell.profile.home).invite(PUBLIC)
    const response = (await send('/api/pair', {}, { code, name })).resume()
    return { cookie: response.headers['set-cookie']![0]!.split(';')[0]! }
  }
  return { ...shell, daemon, port, send, status, connect, pair }
}

test('only a paired device gets data, from our own page, under our own name', async (context) => {
  const { json, zod, port, send, status, connect } = await startServer(context)
  const { url, code } = await json('pair')
  expect(url).toBe(`${PUBLIC}/#pair=${code}`)
  expect((await zod('pair')).stdout).toContain('▄')

  // A link preview, and a browser that is not paired.
  expect(await status('/', { 'sec-fetch-site': 'cross-site' })).toBe(200)
  expect(await status('/install/manifest.json')).toBe(200)
  expect(await status('/api/backups')).toBe(401)
  await expect(connect({})).rejects.toThrow('401')
  expect(await status('/api/pair', {}, { code: 'WRONG', name: 'Phone' })).toBe(400)
  expect(await status('/api/pair', {}, { code, name: 'x'.repeat(2_000) })).toBe(413)
  expect(await status('/api/pair', { origin: 'https://other.example' }, { code })).toBe(403)

  const paired = (await send('/api/pair', {}, { code, name: 'Phone' })).resume()
  const [cookie = '', ...attributes] = paired.headers['set-cookie']![0]!.split('; ')
  expect(attributes).toEqual(expect.arrayContaining(['HttpOnly', 'Secure', 'SameSite=Strict']))
  expect(await status('/api/pair', {}, { code, name: 'Again' })).toBe(400)
  expect(await json('devices')).toMatchObject([{ name: 'Phone' }])

  expect(await status('/api/backups', { cookie })).toBe(200)
  expect(await status('/api/backups', { cookie, host: `127.0.0.1:${port}` })).toBe(200)
  const foreign: Record<string, string>[] = [
    { host: 'other.example', 'x-forwarded-host': 'zod.example' },
    { origin: 'http://zod.example' },
    { origin: 'https://zod.example:8443' },
    { 'sec-fetch-site': 'same-site' },
  ]
  for (const headers of foreign) {
    expect(await status('/api/backups', { cookie, ...headers })).toBe(403)
    await expect(connect({ cookie, ...headers })).rejects.toThrow('403')
  }
  // What browser mode's worker would ask before it ran a task from its old copy.
  expect(await status('/api/ping', { cookie, 'x-zod-mode': '' })).toBe(409)
})

test('a malformed request or message does not end the daemon', async (context) => {
  const { status, connect, pair } = await startServer(context)
  const phone = await pair('Phone')
  for (const path of ['/%', '/%00', '/assets/..%2f..', '/hooks/%', '/hooks/'])
    expect(await status(path)).toBe(404)
  expect(await status('/install/manifest.json', { range: 'bytes=9-2' })).toBeLessThan(500)

  const { socket, rpc } = await connect(phone)
  const calls = [{ toString: 1 }, [{ toString: 1 }], '__proto__', 'commit', 'scan', 'start']
  for (const m of calls) socket.send(JSON.stringify({ t: 'q', i: 'id', m, a: [null] }))
  for (const message of ['', '{', 'null', '{"e":1}']) socket.send(message)
  for (const table of ['tasks', 'runs', 'channels', 'progress', 'notices', 'settings', 'other']) {
    const writes = [{ table, id: 'x', value: { id: 'x', status: 'queued', trigger: 'chat' } }]
    const id = { sentAt: Date.now(), nonce: table }
    await rpc.commit({ expect: [], writes } as never, id).catch(() => {})
  }
  expect(await rpc.devices()).toMatchObject([{ name: 'Phone' }])
  expect(await status('/api/backups', phone)).toBe(200)
})

test('a webhook comes to the same port, under the public address, with no pairing', async (context) => {
  const { json, status, profile } = await startServer(context)
  const { hook } = await json('task', 'add', '--name=CI', '--prompt=Triage', '--on-webhook')
  expect(hook.url).toBe(PUBLIC + hook.path)
  const sender = { host: 'tunnel.example', origin: 'https://ci.example', 'x-zod-mode': '' }
  expect(await status(hook.path, sender, {})).toBe(401)
  expect(await status(hook.path, { ...sender, authorization: `Bearer ${hook.secret}` }, {})).toBe(
    202,
  )
  await until(async () => (await profile.rows('runs'))[0]?.status === 'done')
})

test('a device that another process revokes gets nothing more, on a socket or a stream', async (context) => {
  const more = gate()
  async function* slowly() {
    yield 'Before'
    await more.opened
    yield 'After'
  }
  const server = await startServer(context, () => ({ text: slowly() }))
  const { profile, provider, send, status, connect, pair } = server
  const [phone, laptop] = [await pair('Phone'), await pair('Laptop')]
  const [idle, busy, other] = [await connect(phone), await connect(phone), await connect(laptop)]
  const endpoint = { id: 'own', baseUrl: provider.baseUrl, preset: 'custom', protocol: 'chat' }
  const body = { model: 'test-model', messages: [{ role: 'user', content: 'Hi' }], stream: true }
  const stream = await send('/api/providers/chat', phone, {
    callId: 'call',
    endpoint,
    request: body,
  })
  let streamed = ''
  stream.on('data', (bytes) => (streamed += bytes)).on('error', () => {})
  await until(() => streamed.includes('Before'))

  // No wait follows, so the daemon's poll has had no turn.
  openDevices(profile.home).revoke('Phone')
  more.open()
  const memory = { id: 'm', text: 'A secret', createdAt: 1 }
  const write = (id: string) =>
    ({ expect: [], writes: [{ table: 'memory', id, value: { ...memory, id } }] }) as never
  void busy.rpc.commit(write('phone'), { sentAt: Date.now(), nonce: 'a' }).catch(() => {})
  await other.rpc.commit(write('laptop'), { sentAt: Date.now(), nonce: 'b' })
  await Promise.all([idle.closed, busy.closed, until(() => stream.destroyed)])

  expect(streamed).not.toContain('After')
  expect(JSON.stringify([idle.events, busy.events])).not.toContain('A secret')
  expect(JSON.stringify(other.events)).toContain('A secret')
  expect(await profile.rows('memory')).toMatchObject([{ id: 'laptop' }])
  expect(await status('/api/backups', phone)).toBe(401)
  expect(await text(await send('/api/session', phone, {}))).toBe('"revoked"')
})

test('a command waits for zod confirm, and approvals in the sandbox can be allowed ahead', async (context) => {
  const { zod, json, daemon, status, pair } = await startServer(context)
  const phone = await pair('Phone')
  const approve = (sandboxed: boolean) =>
    status('/api/commands/approve', phone, { command: 'make deploy', sandboxed })

  await zod('command', 'allow-approvals')
  expect(await approve(true)).toBe(200)

  const waiting = approve(false)
  const [, code = ''] = await until(() => /zod confirm (\w+)/.exec(daemon.output.stdout))
  // It would otherwise run twice on one confirmation.
  expect(await approve(false)).toBe(400)
  expect(await json('confirm')).toMatchObject([
    { code, detail: expect.stringContaining('make deploy') },
  ])
  expect(await zod('confirm', code)).toMatchObject({ status: 2 })
  expect(await json('confirm', code.toUpperCase(), '--yes')).toMatchObject({ allowed: true })
  expect(await waiting).toBe(200)
  expect(await zod('confirm', code, '--yes')).toMatchObject({ status: 2 })
})

test('an MCP sign-in is finished from a device, with the address that it ended on', async (context) => {
  const { send, status, connect, pair } = await startServer(context)
  const phone = await pair('Phone')
  const { rpc, events } = await connect(phone)
  const config = JSON.stringify({ mcpServers: { work: { url: (await startGuarded()).url } } })
  await status('/api/mcp/import', phone, { text: config, trustMarks: false })

  const signingIn = send('/api/mcp/sign-in', phone, { name: 'work' })
  const { url } = await until(() => events.find((event) => event.type === 'sign-in'))
  const endedOn = (await fetch(url, { redirect: 'manual' })).headers.get('location')!
  await expect(rpc.finishSignIn('?code=c&state=other')).rejects.toThrow('not where this sign-in')
  await rpc.finishSignIn(` ${endedOn.replace('http://', '')}\n`)
  expect(JSON.parse(await text(await signingIn))).toMatchObject([{ signedIn: true }])
})

test('zod web opens the app of a daemon that was started without --web', async (context) => {
  const { zod, serve, site, profile } = await openShell(context)
  expect((await zod('daemon', '--web', '--listen=0.0.0.0')).stderr).toContain('--private-network')
  const daemon = await serve('daemon')
  expect((await zod('pair')).stderr).toContain('Start `zod daemon --web`')
  const taken = new URL(await site(() => {})).port
  expect((await zod('web', '--no-open', `--port=${taken}`)).stderr).toContain('another program')

  const opened = await zod('web', '--no-open', '--port=0')
  expect(opened.status).toBe(0)
  const link = new URL(/http:\S+/.exec(opened.stdout)![0])
  expect(link.hash).toMatch(/^#pair=[\w-]+&now$/)
  expect(await (await fetch(link)).text()).toContain('data-server-build')
  expect((await zod('daemon', '--web', '--port=0')).stderr).toContain('Another daemon serves')

  await daemon.stop('SIGKILL')
  expect(readdirSync(join(profile.home, 'run'))).toContain('server.json')
  expect(await zod('pair')).toMatchObject({ status: 2 })
})
