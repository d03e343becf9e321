import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { describe, expect, test } from 'vitest'
import type { Script } from '../support/provider'
import { openShell, until } from './shell'

const ISO = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/)
const calculates: Script = ({ toolResults: [result] }) =>
  result
    ? { reasoning: 'Checked.', text: `It is ${result}.` }
    : { toolCalls: [{ name: 'calculator', arguments: { expression: '6 * 7' } }] }

describe.concurrent('the zod command', () => {
  test('a task is added, run, found, turned off and deleted', async (context) => {
    const { zod, json } = await openShell(context, calculates)
    const added = await zod(
      'task',
      'add',
      '--name',
      'Sum',
      '--prompt',
      'Add',
      '--every',
      '2h',
      '--json',
    )
    expect(added.stderr).toContain('Nothing is running that would fire tasks')
    const task = JSON.parse(added.stdout)
    expect(task).toEqual({
      ...{ id: expect.any(String), name: 'Sum', enabled: true, summary: 'Every 2 hours' },
      ...{ status: 'idle', nextRunAt: ISO, lastRunAt: null, lastResult: null },
    })

    const run = await json('task', 'run', 'sum')
    expect(run).toMatchObject({
      ...{ taskId: task.id, sessionId: expect.any(String), status: 'done', count: 1, error: null },
      ...{ dueAt: ISO, startedAt: ISO, finishedAt: ISO, reply: 'It is 42.', reasoning: 'Checked.' },
      usage: { inputTokens: 20, outputTokens: 10 },
      toolCalls: [
        { name: 'calculator', arguments: { expression: '6 * 7' }, result: '42', status: 'ok' },
      ],
    })
    expect(await json('runs', '--task', task.id, '--unread')).toEqual([run])
    expect(await json('task', 'list')).toEqual([
      { ...task, status: 'done', lastRunAt: ISO, lastResult: 'It is 42.' },
    ])
    expect((await zod('run', run.id)).stdout).toMatch(/calculator +ok .*6 \* 7.* → 42/)
    expect(await json('runs', '--unread')).toEqual([])
    expect(await json('search', '42')).toMatchObject([{ sessionId: run.sessionId, at: ISO }])
    expect(await json('task', 'disable', 'Sum')).toMatchObject({ enabled: false, nextRunAt: null })
    expect(await json('task', 'delete', 'Sum')).toMatchObject({ id: task.id })
    expect(await json('task', 'list')).toEqual([])
  })

  test('next gives the coming times and stores nothing', async (context) => {
    const { json, profile } = await openShell(context)
    const zone = ['--tz', 'America/New_York', '--from', '2027-03-13T12:00:00Z']
    expect(await json('next', '--daily', '02:30', ...zone, '--count', '2')).toEqual([
      '2027-03-14T07:00:00.000Z',
      '2027-03-15T06:30:00.000Z',
    ])
    expect(existsSync(profile.home)).toBe(false)
  })

  test('with no provider the demo answers, and says so', async (context) => {
    const { zod } = await openShell(context)
    const { status, stdout } = await zod('ask', 'What is 17 * 23?')
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringMatching(/391[^]*demo/) })
  })

  test('ask streams, keeps escapes as text, and is cancelled by Ctrl-C', async (context) => {
    const text = 'Look \u001b]0;title\u0007\u009b2J here'
    const { start, zod, write, provider } = await openShell(context, () => ({ text, stall: true }))
    const ask = start('ask', 'Read this', '--file', write('notes.txt', 'heat pumps'))
    await until(() => ask.output.stdout.includes('here'))
    expect(provider.requests[0]!.prompt).toContain('### File: notes.txt\nheat pumps')
    expect(await ask.stop('SIGINT')).toMatchObject({
      status: 1,
      stdout: 'Look \\u001b]0;title\\u0007\\u009b2J here\n',
      stderr: expect.stringContaining('cancelled'),
    })
    const { stdout } = await zod('runs', '--json')
    expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u)
    expect(JSON.parse(stdout)).toMatchObject([{ status: 'cancelled', reply: text }])
  })

  test('a failed run exits with 1, names the cause, and can be retried', async (context) => {
    const { json, profile } = await openShell(context, (_, index) =>
      index === 0 ? { status: 401 } : 'Better now.',
    )
    const task = await profile.addTask({ prompt: 'Go', schedule: { kind: 'daily', time: '09:00' } })
    const run = await json('task', 'run', task.id)
    expect(run).toMatchObject({
      exitStatus: 1,
      status: 'failed',
      error: expect.stringMatching(/key/),
    })
    expect(await json('runs', '--failed')).toMatchObject([{ id: run.id }])
    expect(await json('retry', run.id)).toMatchObject({ id: run.id, reply: 'Better now.' })
  })

  test('an MCP config is imported only with --yes', async (context) => {
    const { zod, json, write } = await openShell(context)
    const server = resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js')
    const files = { command: process.execPath, args: [server, '.'] }
    const config = write('mcp.json', JSON.stringify({ mcpServers: { files } }))
    expect(await zod('mcp', 'import', config)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--yes'),
    })
    expect(await json('mcp', 'import', config, '--yes')).toMatchObject([{ name: 'files' }])
    const [listed] = await json('mcp', 'list')
    expect(listed.tools).toContainEqual(expect.objectContaining({ name: 'read_text_file' }))
  })

  const add = ['task', 'add', '--prompt', 'Go']
  test.for<[string[], string]>([
    [add, 'A schedule is missing'],
    [[...add, '--every', '1h', '--daily', '9'], 'not both'],
    [[...add, '--at', '2020-01-01 09:00'], 'in the past'],
    [[...add, '--cron', '0 0 30 2 *'], 'never fires'],
    [[...add, '--when', 'now and then'], 'now and then'],
    [[...add, '--daily', '9', '--tz', 'Mars/Olympus'], 'not a time zone'],
    [[...add, '--every', '1h', '--folder', 'nowhere'], 'no folder'],
    [[...add, '--evry', '1h'], "unknown option '--evry'"],
    [['task', 'run', 'nobody'], 'No task has the name or id "nobody"'],
    [['import', 'absent.yaml'], 'no such file'],
  ])('%j exits with 2 and one line', async ([args, cause], context) => {
    const { zod, profile } = await openShell(context)
    const { status, stdout, stderr } = await zod(...args, '--json')
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' })
    expect(stderr).toMatch(/^zod: .*\n$/)
    expect(stderr).toContain(cause)
    expect(await profile.rows('tasks')).toEqual([])
  })
})
