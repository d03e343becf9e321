import { expect, onTestFinished, test } from 'vitest'
import { describePermission } from '@core/policy/access'
import { parseGrants } from '@core/policy/parse-grants'
import { listen } from '../support/site'
import { call, rounds, testWorld } from './world'

test.each([
  ['edit_file, run_command: echo "a, b"', ['edit_file', 'run_command:echo "a, b"']],
  ['run_command:cut -d, -f1 edit_file', ['run_command:cut -d, -f1 edit_file']],
  ['http_request:https://API.Example.com/', ['http_request:api.example.com']],
  ['fetch_url: localhost:8123,fetch_url', ['fetch_url:localhost:8123', 'fetch_url']],
  ['fetch_url:[::1]:8080\nnotes/add', ['fetch_url:[::1]:8080', 'notes/add']],
])('%j is read as it was meant', (typed, grants) => {
  expect(parseGrants([typed])).toEqual(grants)
})

test.each([
  ['run_command:npm test,edit_file', 'part of the command before it'],
  ['run_command:npm test\nrun_command:git status\n', 'part of the command before it'],
  ['run_command:', 'Something must follow'],
  ['http_request:api.example.com/v1/me', 'covers a whole host'],
  ['http_request:*.example.com', 'no wildcard'],
])('%j would not do what it seems to, and is refused', (typed, cause) => {
  expect(() => parseGrants([typed])).toThrow(cause)
})

test('a second line of a command is marked in a list of access', () => {
  expect(describePermission('run_command:echo\nrm x')).toBe('run `echo ⏎\nrm x`')
})

test('a task that may send any request to a host may also fetch its pages', async () => {
  const site = await listen((_, response) => response.end('Open.'))
  onTestFinished(site.close)
  const world = await testWorld(rounds(call('fetch_url', { url: site.origin }), 'Read.'))
  const task = await world.addTask({ grants: [`http_request:${new URL(site.origin).host}`] })
  expect((await world.runNow(task.id)).status).toBe('done')
  expect(world.provider.requests[1]!.toolResults[0]).toContain('Open.')
})
