import { expect, onTestFinished, test } from 'vitest'
import { decide } from '@core/actions/runs'
import { callHost } from '@core/api/client'
import { listen } from '../support/site'
import { call, HOUR, rounds, testWorld } from './world'

test('one sentence makes a whole watch, which the user confirms with its access in view', async () => {
  const shop = { price: 540 }
  const site = await listen((_, response) =>
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(`<p>Seen at ${Math.random()}</p><b class="price">$${shop.price}</b>`),
  )
  onTestFinished(site.close)
  const input = {
    ...{ prompt: 'Say the price.', when: 'every hour', watch: site.origin, part: '.price' },
    ...{ below: '500', daily_usd: 0.5, session: 'this' },
  }
  const world = await testWorld(rounds(call('schedule_task', input), 'Set up.'))
  const waiting = await world.chat('Check this page hourly and tell me when it drops under 500.')
  expect(waiting.waiting!.asks[0]!.text.split('\n')).toEqual([
    expect.stringMatching(/^Every hour\. Next: Mon/),
    expect.stringMatching(/only on a change in http.*\.price.*below 500/),
    'It stays quiet when there is no news.',
    'Its results go to this session.',
    'Its budget is 100K tokens a day, $0.50 a day.',
    expect.stringContaining(`Without asking, it may fetch ${new URL(site.origin).host}`),
  ])
  const chat = await world.finish(await decide(world, waiting.id, 'once'))

  world.state.script = ({ prompt }) => `It is down to ${/480/.exec(prompt)}.`
  world.provider.requests.length = 0
  await world.startRunner()
  await world.advance(3 * HOUR)
  expect(world.provider.requests).toEqual([])
  shop.price = 480
  await world.advance(3 * HOUR)
  expect(world.provider.requests).toHaveLength(1)
  expect((await world.messages(chat.sessionId)).at(-1)!.text).toBe('It is down to 480.')
})

test.each([
  [{ below: 5 }, 'need "watch" as well'],
  [{ watch: 'the shop' }, 'must be a URL'],
  [{ watch: '/tmp/prices.json', part: '.price' }, 'Only a page has CSS selectors'],
  [{ rounds: 900 }, 'from 1 to 200'],
  [{ allow: ['command:rm -r ~'] }, 'is not a grant'],
])('the options %j are an error for the model, and no question', async (options, cause) => {
  const input = { prompt: 'Check.', when: 'every hour', ...options }
  const world = await testWorld(rounds(call('schedule_task', input), 'Sorry.'))
  expect((await world.chat('Set it up.')).status).toBe('done')
  expect(world.provider.requests[1]!.toolResults[0]).toContain(cause)
  expect(await world.rows('tasks')).toEqual([])
})

test('an edit waits for the user, changes only what it names, and trusts no new site', async () => {
  const world = await testWorld()
  const before = await world.addTask({ name: 'News', prompt: 'Read a.example.', rounds: 9 })
  const prompt = 'Read a.example and b.example.'
  const input = { id: before.id, prompt, when: 'every 2 hours' }
  world.state.script = rounds(call('edit_task', input), 'Changed.')
  const waiting = await world.chat('Add a site, and run it less often.')
  expect(waiting.waiting!.asks[0]!.text.split('\n')).toEqual([
    'Change the task "News"?',
    expect.stringMatching(/^Every 2 hours\./),
    'Without asking, it may fetch a.example, read the files in every allowed folder.',
  ])
  expect(await world.rows('tasks')).toEqual([before])

  await world.finish(await decide(world, waiting.id, 'once'))
  expect(await world.rows('tasks')).toMatchObject([
    { name: 'News', prompt, rounds: 9, author: 'agent', grants: ['fetch_url:a.example'] },
  ])
})

test('a task cannot edit itself, even when it is given the tool', async () => {
  const world = await testWorld()
  const task = await world.addTask({ tools: ['edit_task'] })
  world.state.script = rounds(call('edit_task', { id: task.id, allow: ['write_file'] }), 'No.')
  expect((await world.runNow(task.id)).status).toBe('done')
  expect(await world.rows('tasks')).toEqual([task])
})

test('the request names the secrets that come with a host, and a path that is out of reach', async () => {
  const input = {
    ...{ prompt: 'Report.', when: 'every hour', watch: '/srv/prices.json' },
    allow: ['http_request:https://API.example.com/'],
  }
  const world = await testWorld(rounds(call('schedule_task', input), 'Set up.'))
  const secret = { name: 'KEY', hosts: ['api.example.com'], value: 'a-long-key' }
  await callHost(world.host.fetch, 'POST /api/secrets/set', secret)
  const { text } = (await world.chat('Set it up.')).waiting!.asks[0]!
  expect(text).toMatch(/send any request to api\.example\.com, .*use the secret KEY\./)
  expect(text).toContain('The watch cannot read its path. /srv/prices.json is outside')
})

test('the agent sees the command of a task that has one, and cannot give it a prompt', async () => {
  const world = await testWorld()
  const task = await world.addTask({ prompt: '', command: 'restic backup' })
  world.state.script = rounds(
    call('read_run', { task: task.id }),
    call('edit_task', { id: task.id, prompt: 'Back up.' }),
    'No.',
  )
  await world.chat('Change it.')
  expect(world.provider.requests[2]!.toolResults).toEqual([
    expect.stringContaining('has the command "restic backup"'),
    expect.stringContaining('Only the user can change its command'),
  ])
})
