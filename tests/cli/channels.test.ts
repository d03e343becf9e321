import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { openShell, until } from './shell'

test('a result goes out with no daemon, or waits for one and says so', async (context) => {
  const { zod, json, site, serve } = await openShell(context, () => 'All **well**.')
  const got: string[] = []
  let status = 200
  const origin = await site(async (request, response) => {
    const body = JSON.parse(await text(request))
    if (status === 200) got.push(body.text)
    response.writeHead(status).end()
  })
  const added = await json('channel', 'add', 'slack', `${origin}/s3cret`, '--name', 'Team')
  expect(added).toMatchObject({ name: 'Team', address: new URL(origin).host, default: false })
  const add = ['task', 'add', '--name', 'job', '--prompt', 'Go', '--manual', '--send']
  expect(await zod(...add, 'tema')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('No channel is called "tema". Choose from: Team.'),
  })
  await json(...add, 'team')
  expect(await json('task', 'run', 'job')).toMatchObject({
    messages: [{ channel: 'team', kind: 'done', state: 'sent' }],
  })
  expect(got).toEqual(['*job*\n\nAll *well*.'])

  status = 503
  expect((await zod('task', 'run', 'job')).stderr).toMatch(
    /waiting to be sent to team.*503[^]*zod daemon/,
  )
  status = 200
  expect(await json('channel', 'test', 'team')).toEqual({ sent: true })
  await serve('daemon')
  await until(() => got.length === 3)
  expect((await zod('channel', 'remove', 'team')).stdout).toContain('"job"')
})

test('the list says when a channel is not listening', async (context) => {
  const { zod, json, site, serve } = await openShell(context, () => '')
  const origin = await site(async ({ url }, response) => {
    response.writeHead(url!.includes('/json') ? 403 : 200).end()
  })
  await json('channel', 'add', 'ntfy', `${origin}/topic`)
  expect(await json('channel', 'list')).toMatchObject([
    { state: 'ok', listening: false, status: expect.stringContaining('zod daemon') },
  ])
  await serve('daemon')
  await expect
    .poll(async () => (await zod('channel', 'list')).stdout, { timeout: 20_000 })
    .toMatch(/Not listening\. .* does not let Zod read/)
})
