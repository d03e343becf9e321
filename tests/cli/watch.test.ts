import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { openShell } from './shell'

const ADD = ['task', 'add', '--name', 'job', '--prompt', 'Go', '--daily', '9am']

describe.concurrent('watches from the command line', () => {
  test("a task reads a calendar in its own zone, and not in the computer's", async (context) => {
    const { json, site, provider } = await openShell(context, () => 'Done.')
    const url = await site((_, response) =>
      response.end(
        'BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a\nDTSTART:20200106T200000Z\nSUMMARY:Call\nEND:VEVENT\nEND:VCALENDAR\n',
      ),
    )
    await json(...ADD, '--tz', 'Asia/Kathmandu', '--watch', url)
    await json('task', 'run', 'job')
    expect(provider.requests[0]!.prompt).toContain('Tue 2020-01-07 01:45: Call')
  })

  test("a command's output is watched for a number", async (context) => {
    const { json, write, folder, provider } = await openShell(context, () => 'Nearly full.')
    const command = `cat '${join(folder, 'disk.json')}'`
    await json(...ADD, '--watch-command', command, '--watch-json', 'used', '--watch-above', '90')
    expect((await json('task', 'run', 'job')).error).toContain('exit status 1')
    for (const used of [70, 93]) {
      write('disk.json', JSON.stringify({ used }))
      await json('task', 'run', 'job')
    }
    expect(provider.requests.map(({ prompt }) => prompt)).toEqual([
      expect.stringContaining('+used: 93'),
    ])
    expect(await json('task', 'show', 'job')).toMatchObject({
      access: expect.arrayContaining([{ id: `command:${command}`, source: 'watch' }]),
      watch: { numbers: [{ value: 70 }, { value: 93 }] },
    })
  })

  test("a task file's watch keeps its settings through an edit, and saving tries it", async (context) => {
    const { zod, json, write, site, folder } = await openShell(context)
    const url = await site((_, response) =>
      response.end('<html><div id="root"></div><script></script>'),
    )
    const settings = {
      watch: url,
      'watch-header': ['X-Api-Key: abc'],
      'watch-ignore': ['Updated', '/^\\d+$/'],
    }
    const task = { name: 'job', prompt: 'Go', every: '1h', ...settings, 'watch-below': '0' }
    write('t.yaml', JSON.stringify({ tasks: [task] }))
    await json('import', 't.yaml', '--yes')
    expect((await json('task', 'show', 'job')).settings).toMatchObject({ 'watch-below': '0' })
    const { stderr } = await zod(
      'task',
      'edit',
      'job',
      '--unset',
      'watch-below',
      '--stop-after-report',
    )
    expect(stderr).toMatch(/X-Api-Key header is saved with the task[^]*seems to need scripts/)
    expect((await json('task', 'show', 'job')).settings).toMatchObject(settings)

    mkdirSync(join(folder, 'in'))
    expect((await zod('task', 'edit', 'job', '--watch-match', '*.pdf')).stderr).toContain(
      '"watch-match" needs "watch-path"',
    )
    expect((await zod('task', 'edit', 'job', '--watch-ignore', '/(/')).stderr).toContain(
      'Invalid regular expression',
    )
  })
})

test('zod ask says on standard error what it could not read of a file', async (context) => {
  const { zod, write, provider } = await openShell(context, () => 'Noted.')
  const file = write(
    'a.ics',
    'BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;TZID=Office:20200106T090000\nEND:VEVENT\nEND:VCALENDAR\n',
  )
  const { stdout, stderr } = await zod('ask', 'When?', '--file', file)
  expect(stdout).toBe('Noted.\n')
  expect(stderr).toContain('a.ics: The time zone "Office" is unknown')
  expect(provider.requests[0]!.prompt).toContain('[The time zone "Office" is unknown')
})
