import { expect, test } from 'vitest'
import { freePort } from '../e2e/support/web'
import { deliver } from '../events/support'
import { openShell, until } from './shell'

test('a running daemon opens its port for a new task, and a second takes over', async (context) => {
  const { json, serve, provider, profile } = await openShell(context, () => 'Seen.')
  const port = await freePort()
  const first = await serve('daemon', `--port=${port}`)
  await expect(fetch(`http://127.0.0.1:${port}`)).rejects.toThrow()

  const { id, hook } = await json('task', 'add', '--on-webhook', '--prompt=Look.', '--if-field=a=1')
  expect(hook.url).toBe(`http://127.0.0.1:${port}${hook.path}`)
  const headers = { authorization: `Bearer ${hook.secret}` }
  expect((await fetch(hook.url, { method: 'POST', headers, body: '{"a":2}' })).status).toBe(202)
  await serve('daemon', `--port=${port}`)
  await first.stop('SIGTERM')
  await deliver(hook, 1, '{"a":1}')
  await until(async () => (await profile.rows('runs'))[0]?.status === 'done')
  expect(provider.requests).toHaveLength(1)

  const [{ events }, shown, replaced] = await Promise.all([
    json('task', 'events', id),
    json('task', 'show', id),
    json('task', 'secret', id),
  ])
  expect(events).toMatchObject([{ status: 'done' }, { status: 'filtered' }])
  expect(JSON.stringify(shown)).not.toContain('whsec_')
  await expect(deliver(hook, 2, '{"a":1}')).rejects.toThrow('401')
  await deliver(replaced.hook, 2, '{"a":1}')
})

test('input and files come from flags or from standard input', async (context) => {
  const { json, start, write, provider } = await openShell(context, () => 'Read.')
  await json('task', 'add', '--manual', '--name=sum', '--prompt=Sum up {{input}}.')
  async function piped(text: string, ...args: string[]) {
    const command = start(...args)
    command.input.end(text)
    return command.ended
  }
  await piped(
    'the notes\n',
    'task',
    'run',
    'sum',
    '--input',
    '-',
    '--file',
    write('a.txt', 'Apples'),
  )
  await piped('Pears', 'ask', 'What is this?', '--file', '-')
  const [ran, asked] = provider.requests.map(({ prompt }) => prompt)
  expect(ran).toMatch(/Sum up the notes\./)
  expect([ran, asked]).toEqual([
    expect.stringContaining('Apples'),
    expect.stringContaining('Pears'),
  ])
  expect(await piped('', 'task', 'run', 'sum', '--input', '-')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Standard input is empty.'),
  })
})

test('a command gets its input byte for byte', async (context) => {
  const { json, start } = await openShell(context)
  await json('task', 'add', '--manual', '--name=hex', '--command=od -An -tx1 | tr -d " "')
  expect(await json('task', 'run', 'hex', '--input=a')).toMatchObject({ reply: '61' })
  const command = start('task', 'run', 'hex', '--input', '-')
  command.input.end('\uFEFFa\r\n\n')
  expect((await command.ended).stdout).toContain('efbbbf610d0a0a')
})
