import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { importMcp, listMcp } from '@core/api/calls'
import { preapproveImport } from '@host/mcp/consent'
import { tempFolder } from '../support/folder'
import { AWKWARD, EVERYTHING, node, processesWith } from './servers'
import { PATIENT, startHost } from './support'

const KEY = 'sk-test-0123456789'

test('server-everything works over stdio, starts only for a call, and keeps its secrets', async () => {
  const mark = tempFolder()
  const first = await startHost()
  await first.addServers({ all: { ...node(EVERYTHING, 'stdio', mark), env: { API_KEY: KEY } } })
  await first.close()

  const { tools, say, call, post, observe, fetch, home } = await startHost({ home: first.home })
  const effectOfEcho = async () =>
    (await tools.list(['all/echo'])).tools.map(({ name, effect }) => [name, effect])
  expect(await effectOfEcho()).toEqual([['all__echo', 'act']])
  expect(processesWith(mark)).toEqual([])
  expect(await say('all__get-sum', { a: 2, b: 3 })).toContain('5')
  expect(await call('all/get-tiny-image', {}, { key: 'image' })).toMatchObject({
    result: {
      text: expect.stringContaining('[Image 1]'),
      images: [
        {
          name: 'Image 1 of get-tiny-image',
          dataUrl: expect.stringMatching(/^data:image\/png;base64,iVBOR/),
        },
      ],
    },
  })
  expect(JSON.parse(await say('all/get-env')).API_KEY).toBe('[secret]')
  expect(JSON.stringify(await listMcp(fetch)) + readFileSync(join(home, 'mcp.json'))).not.toContain(
    KEY,
  )

  const watch = () => observe({ kind: 'tool', tool: 'all/echo', arguments: { message: 'hi' } })
  expect((await watch()).text).toContain('not read-only')
  await post('mcp/server', { name: 'all', trustMarks: true })
  expect(await watch()).toEqual({ status: 'ok', text: 'Echo: hi' })
  await post('mcp/tool', { name: 'all', tool: 'echo', readOnly: false })
  expect(await effectOfEcho()).toEqual([['all__echo', 'act']])
  await post('mcp/tool', { name: 'all', tool: 'echo', enabled: false })
  expect(await effectOfEcho()).toEqual([])
  expect(await say('all__echo', { message: 'hi' })).toContain('switched off')
})

test('awkward names, schemas, pages, results and output are all made usable', async () => {
  const { addServers, tools, say, post, logged } = await startHost()
  const server = { ...node(AWKWARD), env: { API_KEY: KEY } }
  await addServers({ odd: server, '2 odd': server })
  const listed = (await tools.list(null)).tools.filter(({ label }) => label.includes('/'))

  expect(new Set(listed.map(({ name }) => name)).size).toBe(20)
  for (const { name } of listed) expect(name).toMatch(/^[a-zA-Z][\w-]{0,63}$/)
  const answers = await Promise.all(listed.slice(0, 4).map(({ name }) => say(name)))
  expect(answers).toEqual(['dotted', 'plain', 'long a', 'long b'])
  expect(listed[0]!.parameters).toEqual({ type: 'object', properties: {} })
  expect(listed[4]!.parameters.properties).toEqual({
    tags: { type: 'array', items: {} },
    more: { type: 'object', properties: {} },
  })
  expect(await say('odd/fails')).toBe('Error: The disk is on fire.')
  expect(await say('odd/structured')).toBe('{"degrees":21}')
  expect((await say('odd/huge')).slice(100_000)).toBe(
    '\n[Cut: 11900000 more characters are not shown.]',
  )
  await expect
    .poll(() => post<string>('mcp/log?name=odd'), PATIENT)
    .toContain('started with [secret]')
  expect((await post<string>('mcp/log?name=odd')).length).toBeLessThanOrEqual(16_000)
  expect(logged.join()).not.toContain(KEY)
})

test('tools past the cap are named as left out, until others are switched off', async () => {
  const { addServers, tools, post } = await startHost()
  const { servers } = await addServers({ big: node(AWKWARD, '', 'many') })
  expect(servers[0]!.tools.filter(({ overCap }) => overCap)).toHaveLength(50)
  expect((await tools.list(null)).problems).toEqual([expect.stringContaining('Only 100 of 150')])
  await post('mcp/tool', { name: 'big', tool: 'tool0', enabled: false })
  expect((await tools.list(null)).tools.at(-1)!.label).toBe('big/tool100')
  expect(await tools.list(['big/tool149'])).toMatchObject({
    tools: [{ label: 'big/tool149' }],
    problems: [],
  })
})

test('an action cut off by a crash or by quitting is unknown, and the server starts again', async () => {
  const { addServers, call, say, tools, close, home } = await startHost()
  await addServers({ odd: node(AWKWARD) })
  const before = await say('odd/pid')
  expect(await call('odd/crash', {}, { key: 'crash' })).toEqual({ unknown: true })
  expect(await tools.recall('crash', Date.now())).toBe('unknown')
  expect(await say('odd/pid')).toMatch(new RegExp(`^(?!${before}$)\\d+$`))

  const path = join(tempFolder(), 'out.txt')
  const hanging = call('odd/hang', { path }, { key: 'hang' }).catch(() => {})
  await expect.poll(() => existsSync(path), PATIENT).toBe(true)
  await close()
  await hanging
  const next = await startHost({ home })
  expect(await next.call('odd/hang', { path }, { key: 'hang' })).toEqual({ unknown: true })
  expect(readFileSync(path, 'utf8')).toBe('written\n')
})

test('an action whose server was still starting at quit is known not to have happened', async () => {
  const first = await startHost()
  const slow = join(tempFolder(), 'slow')
  const script = '[ -e "$0" ] && sleep 100; exec "$@"'
  await first.addServers({
    odd: { command: 'sh', args: ['-c', script, slow, process.execPath, AWKWARD] },
  })
  await first.close()
  const { call, close, home, fetch } = await startHost({ home: first.home })
  writeFileSync(slow, '')
  const calling = call('odd/pid', {}, { key: 'k' }).catch(() => 'refused')
  await expect.poll(() => listMcp(fetch), PATIENT).toMatchObject([{ status: 'starting' }])
  await close()
  expect(await calling).toBe('refused')
  expect(await (await startHost({ home })).tools.recall('k', Date.now())).toBe('absent')
})

test('a whole process tree ends on disable, when idle, on a failed connect and on quit', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
  const mark = tempFolder()
  const { addServers, post, say, fetch, close } = await startHost()
  const running = (count: number) =>
    expect.poll(() => processesWith(mark), PATIENT).toHaveLength(count)

  await addServers({ odd: node(AWKWARD, mark, 'stubborn') })
  await running(2)
  await post('mcp/server', { name: 'odd', enabled: false })
  await running(0)

  await post('mcp/server', { name: 'odd', enabled: true })
  await post('mcp/restart', { name: 'odd' })
  await running(2)
  vi.advanceTimersByTime(5 * 60_000)
  await running(0)
  expect(await listMcp(fetch)).toMatchObject([{ status: 'idle' }])

  const { servers } = await addServers({ old: node(AWKWARD, mark, 'refuses') })
  expect(servers).toMatchObject([
    { status: 'failed', error: expect.stringContaining('1999-01-01') },
  ])
  await running(0)

  await say('odd/pid')
  await running(2)
  await close()
  await running(0)
})

test('a new command runs only after a yes from outside the page', async () => {
  const asked: string[] = []
  const { fetch, home } = await startHost({ confirm: async (_, detail) => !asked.push(detail) })
  const mark = tempFolder()
  const config = (habit: string) =>
    JSON.stringify({ servers: { odd: { ...node(AWKWARD, mark, habit), env: { API_KEY: KEY } } } })

  expect(await importMcp(fetch, config('a'))).toEqual({
    servers: [],
    errors: [{ name: 'odd', message: expect.stringContaining('not confirmed') }],
  })
  expect(asked).toEqual([expect.stringContaining(`${mark} a\n  with "API_KEY" set`)])
  expect(processesWith(mark)).toEqual([])

  preapproveImport(home, config('a'))
  expect((await importMcp(fetch, config('a'))).servers).toMatchObject([{ status: 'running' }])
  expect((await importMcp(fetch, config('a'))).errors).toEqual([])
  expect((await importMcp(fetch, config('changed'))).errors).toHaveLength(1)
  expect(asked).toHaveLength(2)
})

test("a command is found on the login shell's PATH, and one that cannot start says why", async () => {
  const bin = tempFolder()
  symlinkSync(process.execPath, join(bin, 'only-at-login'))
  writeFileSync(join(bin, 'shell'), `#!/bin/sh\nPATH="${bin}:$PATH" exec /bin/sh -c "$2"\n`, {
    mode: 0o755,
  })
  const { addServers, tools } = await startHost({
    env: { PATH: '/usr/bin', SHELL: join(bin, 'shell') },
  })
  const { servers } = await addServers({
    found: { command: 'only-at-login', args: [AWKWARD] },
    missing: { command: 'no-such-command' },
    broken: node('-e', 'throw new Error("Set DATABASE first")'),
  })
  expect(servers.map(({ status }) => status)).toEqual(['running', 'failed', 'failed'])
  expect((await tools.list(null)).problems).toEqual([
    'missing: The command no-such-command was not found. Install it, or give its full path.',
    'broken: It stopped before it answered. Its log says: Error: Set DATABASE first',
  ])
})

test('output with no line end is not kept: a flood on stdout stops the server, which says why', async () => {
  const { addServers, say, observe, post } = await startHost()
  await addServers({ odd: node(AWKWARD, '', 'floods') })
  await post('mcp/tool', { name: 'odd', tool: 'flood', readOnly: true })
  const flood = async (stream: string) =>
    (await observe({ kind: 'tool', tool: 'odd/flood', arguments: { stream, megabytes: 60 } })).text

  expect(await flood('stderr')).toBe('written')
  expect((await post<string>('mcp/log?name=odd')).length).toBeLessThanOrEqual(16_000)
  expect(await flood('stdout')).toContain('more than 32 MB with no line end')
  expect(await say('odd/files_read_all')).toBe('plain')
})
