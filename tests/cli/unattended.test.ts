import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { onPath } from '../../scripts/machine.js'
import type { Script } from '../support/provider'
import { openShell, until } from './shell'

const ADD = ['task', 'add', '--name', 'job', '--prompt', 'Go', '--daily', '9am']
const writes: Script = ({ toolResults: [result] }) =>
  result ?? {
    toolCalls: [{ name: 'write_file', arguments: { path: 'log.txt', content: 'x', append: true } }],
  }

async function withWriter(context: Parameters<typeof openShell>[0]) {
  const shell = await openShell(context, writes)
  mkdirSync(join(shell.folder, 'notes'))
  await shell.json(...ADD, '--folder', 'notes')
  return { ...shell, log: join(shell.folder, 'notes/log.txt') }
}

describe.concurrent('tasks left alone', () => {
  test('a write waits for approval, and --always keeps the grant', async (context) => {
    const { zod, json, profile, log } = await withWriter(context)
    const run = await json('task', 'run', 'job')
    expect(run).toMatchObject({ exitStatus: 1, status: 'waiting', asks: [{ name: 'write_file' }] })
    expect((await zod('task', 'run', 'job')).stderr).toContain('An earlier run waits for you')
    expect(existsSync(log)).toBe(false)
    expect(await json('approve', run.id, '--always')).toMatchObject({ status: 'done' })
    expect(readFileSync(log, 'utf8')).toBe('x')
    expect(await profile.rows('tasks')).toMatchObject([{ grants: ['write_file'] }])
  })

  test('ask --folder works in that folder, whichever others are allowed', async (context) => {
    const { json, folder, log } = await withWriter(context)
    mkdirSync(join(folder, 'drafts'))
    await json('ask', 'Go', '--folder', 'drafts', '--allow', 'write_file')
    expect([existsSync(log), existsSync(join(folder, 'drafts/log.txt'))]).toEqual([false, true])
  })

  test('an answer that was printed is not unread in the app', async (context) => {
    const { zod, profile } = await openShell(context, () => 'Hello.')
    await zod('ask', 'Hi')
    expect(await profile.rows('sessions')).toMatchObject([{ unread: false }])
  })

  test('web search is set up with no window, and a key is never an argument', async (context) => {
    const { zod, json, site, start } = await openShell(
      context,
      ({ toolResults: [result] }) =>
        result ?? { toolCalls: [{ name: 'web_search', arguments: { query: 'tea' } }] },
    )
    const results = [{ title: 'All about tea', url: 'http://127.0.0.1/tea' }]
    const url = await site((_, response) => response.end(JSON.stringify({ results })))
    await json('web-search', 'searxng', url)
    expect((await json('ask', 'Go')).reply).toContain('All about tea')

    expect(await zod('web-search', 'brave', 'a-key')).toMatchObject({ status: 2 })
    const piped = start('web-search', 'brave')
    piped.input.end('a-key\n')
    expect((await piped.ended).stdout).toBe('Web search uses brave.\n')
  })

  test('a rehearsal writes nothing, and its grants can be accepted', async (context) => {
    const { json, log } = await withWriter(context)
    const rehearsal = await json('task', 'run', 'job', '--rehearse')
    expect(rehearsal).toMatchObject({ toolCalls: [{ status: 'simulated' }] })
    expect(existsSync(log)).toBe(false)
    const granted = await json('task', 'grant', 'job', '--from', rehearsal.id)
    expect(granted.grants).toEqual(['write_file'])
  })

  test('a watch is quiet until its part of the page changes, then posts and stops', async (context) => {
    const { json, site, provider } = await openShell(context, () => 'The price is news.')
    const posts: string[] = []
    let [price, visits] = [10, 0]
    const url = await site(async (request, response) => {
      if (request.method === 'POST') posts.push(await text(request))
      response.setHeader('content-type', 'text/html')
      response.end(`<p>Visit ${visits++}</p><p id="price">${price} euros</p>`)
    })
    const watch = ['--watch', url, '--selector', '#price', '--stop-after-report']
    await json(...ADD, ...watch, '--webhook', `${url}/hook`, '--webhook-format', 'slack')
    expect(await json('task', 'run', 'job')).toMatchObject({ webhook: { state: 'sent' } })
    expect((await json('task', 'run', 'job')).status).toBe('quiet')
    price = 8
    await json('task', 'run', 'job')
    expect(provider.requests.map(({ prompt }) => prompt.includes('8 euros'))).toEqual([false, true])
    expect(posts).toEqual(Array(2).fill(expect.stringContaining('The price is news.')))
    const shown = await json('task', 'show', 'job')
    expect(shown.enabled).toBe(false)
    expect(JSON.stringify(shown)).not.toContain('/hook')
  })

  test('a price makes cost known, and the budget for all tasks stops a run', async (context) => {
    const usage = { inputTokens: 1_000, outputTokens: 500 }
    const { json, provider } = await openShell(context, () => ({ text: 'Done.', usage }))
    await json('model', 'set', 'test-model', '--price', '100/200')
    await json(...ADD)
    await json('task', 'run', 'job')
    expect((await json('usage')).tasks).toMatchObject([
      { name: 'job', costUsd: expect.closeTo(0.2) },
    ])
    await json('budget', '--daily-cost', '0.15')
    expect(await json('task', 'run', 'job')).toMatchObject({
      status: 'failed',
      error: expect.stringMatching(/budget/i),
    })
    expect(provider.requests).toHaveLength(1)
  })

  test('an edit changes only what it names', async (context) => {
    const { json, profile } = await openShell(context)
    const limits = ['--max-tokens', '50k', '--daily-cost', '$0.50', '--deadline', '90s']
    const hours = ['--active-hours', '8am-6pm', '--until', '2060-01-31', '--tz', 'Asia/Tokyo']
    await json(
      ...ADD,
      ...limits,
      ...hours,
      '--tools',
      'none',
      '--session',
      'kept',
      '--model',
      'a/b',
    )
    const [before] = await profile.rows('tasks')
    expect(before).toMatchObject({
      runBudget: { tokens: 50_000 },
      dailyBudget: { usd: 0.5 },
      tools: [],
    })
    await json('task', 'edit', 'job', '--every', '2 hours', '--unset', 'max-tokens')
    expect(await profile.rows('tasks')).toEqual([
      {
        ...before,
        ...{ schedule: { kind: 'every', everyMs: 7_200_000 }, runBudget: {} },
        ...{ anchorAt: expect.any(Number), updatedAt: expect.any(Number), version: 2 },
      },
    ])
  })

  test('a misspelt tool and a pause are pointed out', async (context) => {
    const { zod, json } = await openShell(context)
    await json('pause', '1h')
    const { stderr } = await zod(...ADD, '--allow', 'writefile', '--tools', 'notify,read_file')
    expect(stderr.match(/no tool named "\w+"/g)).toEqual(['no tool named "writefile"'])
    expect(stderr).toContain('All tasks are paused')
    const edited = await zod('task', 'edit', 'job', '--watch-tool', 'write_file')
    expect(edited.stderr).toContain('"write_file" is not a read-only tool')
    await json('resume')
    const { stdout, stderr: after } = await zod('upcoming', '--days', '1', '--json')
    expect([JSON.parse(stdout), after]).toMatchObject([[{ name: 'job' }], ''])
  })

  // util-linux's `script` gives the command a terminal.
  test.skipIf(process.platform !== 'linux' || !onPath('script'))(
    'in a terminal, Ctrl-C imports nothing and yes gives the access',
    async (context) => {
      const { write, profile, folder } = await openShell(context)
      write('t.yaml', 'tasks:\n- {name: a, prompt: Go, every: 1h, allow: write_file}')
      async function answer(keys: string) {
        const env = { ...profile.env, NODE: process.execPath, BIN: resolve('bin/zod.js') }
        const command = '"$NODE" "$BIN" import t.yaml'
        const terminal = spawn('script', ['-qc', command, '/dev/null'], { env, cwd: folder })
        let shown = ''
        terminal.stdout.on('data', (text) => (shown += text))
        await until(() => shown.includes('[y/N]'))
        terminal.stdin.write(keys)
        await once(terminal, 'exit')
        return profile.rows('tasks')
      }
      expect(await answer('\x03')).toEqual([])
      expect(await answer('y\r')).toMatchObject([{ grants: ['write_file'] }])
    },
  )

  test('a file gives access only with --yes, and a profile moves by export', async (context) => {
    const { zod, json, write, profile, folder } = await openShell(context)
    const file = write('t.yaml', 'tasks:\n- {name: a, prompt: Go, every: 1h, allow: write_file}')
    expect((await zod('import', file)).stderr).toContain('"a" asks to use write_file')
    expect(await profile.rows('tasks')).toMatchObject([{ grants: [] }])
    expect(await json('import', file, '--yes')).toMatchObject({ tasks: 1, harnesses: 0 })
    expect(await json('export', 'all.json')).toMatchObject({ tasks: 1 })

    const other = await openShell(context)
    await other.json('import', join(folder, 'all.json'), '--yes')
    expect(await other.profile.rows('tasks')).toMatchObject([{ name: 'a', grants: ['write_file'] }])
  })
})
