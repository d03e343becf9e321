import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { openShell } from './shell'

const ADD = ['task', 'add', '--name', 'job', '--prompt', 'Go', '--daily', '9am']

describe.concurrent('watches from the command line', () => {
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
