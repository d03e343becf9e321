import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { decide } from '@core/actions/runs'
import { callHost } from '@core/api/client'
import { saveHarness } from '@core/harness/save'
import { TABLES } from '@core/store/tables'
import { streamExport } from '@core/transfer/export'
import { watchFromSpec } from '@core/transfer/watch-spec'
import { call, rounds, testWorld, type World } from '../core/world'
import { startSite } from '../tools/support'

const TOKEN = '9f2c41d7b8e04a6b'
const PATH = `/calendar/ical/me%40example.com/private-${TOKEN}/basic.ics`
const ADDRESS = '{{secret.CALENDAR}}'
const FETCH = { url: ADDRESS, days: '2031-03-04..2031-03-04' }

const calendar = (title: string) =>
  `BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\nUID:1\r\nDTSTART:20310304T090000Z\r\nSUMMARY:${title}\r\nDESCRIPTION:From ${PATH} by ${TOKEN}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n`

const setSecret = (world: World, value: string, hosts: string[] = []) =>
  callHost(world.host.fetch, 'POST /api/secrets/set', { name: 'CALENDAR', hosts, value })

/** Returns the lines that the host logs from now on. */
function recordLog(world: World) {
  const lines: string[] = []
  const record = (line: string) => void lines.push(line)
  Object.assign(world.host.context.log, { info: record, warn: record, error: record })
  return lines
}

async function expectHidden(world: World, ...more: unknown[]) {
  const rows = await Promise.all(TABLES.map((table) => world.rows(table)))
  const exported = await text(streamExport(world.store, world.clock.now()))
  const { home } = world.host.context
  const files = readdirSync(home, { recursive: true, encoding: 'utf8' })
    .filter((name) => !name.startsWith('secrets') && statSync(join(home, name)).isFile())
    .map((name) => readFileSync(join(home, name), 'latin1'))
  expect(exported).toContain(ADDRESS)
  const everything = JSON.stringify([world.provider.requests, rows, exported, files, more])
  for (const part of [TOKEN, 'calendar/ical', 'basic.ics']) expect(everything).not.toContain(part)
}

test('a private address serves a prompt, a harness step and a watch, and shows nowhere', async () => {
  let title = 'Dentist'
  const site = await startSite((_, response) => response.end(calendar(title)))
  const world = await testWorld(rounds(call('fetch_url', FETCH), 'Done.'))
  const log = recordLog(world)
  const listed = await setSecret(world, `webcal://127.0.0.1:${site.port}${PATH}\r\n`)
  expect(listed).toEqual([{ name: 'CALENDAR', hosts: [site.url], isAddress: true }])
  const lastRequest = () => JSON.stringify(world.provider.requests.at(-1))

  const brief = await world.addTask({ prompt: `What is on in ${ADDRESS}?` })
  expect((await world.runNow(brief.id)).status).toBe('done')
  expect(lastRequest()).toContain('Dentist')

  const steps = [{ kind: 'tool' as const, name: 'day', tool: 'fetch_url', arguments: FETCH }]
  const harness = await saveHarness(world, { name: 'day', description: '', steps })
  const stepped = await world.addTask({ name: 'stepped', harnessId: harness.id })
  expect((await world.runNow(stepped.id)).reply).toContain('Dentist')

  world.state.script = () => 'Noted.'
  const watcher = await world.addTask({ name: 'watcher', watch: watchFromSpec({ watch: ADDRESS }) })
  await world.runNow(watcher.id)
  title = 'Optician'
  expect((await world.runNow(watcher.id)).status).toBe('done')
  expect(lastRequest()).toContain('Optician')

  expect(site.requests.map(({ url }) => url)).toEqual(Array(4).fill(PATH))
  await site.close()
  expect((await world.runNow(watcher.id)).error?.message).toContain('Could not reach')
  await expectHidden(world, listed, log)
})

test('a task that does not name it asks, and neither errors nor redirects give it away', async () => {
  const other = await startSite(({ url }, response) =>
    response.writeHead(404).end(`No ${url} here`),
  )
  const site = await startSite(({ url }, response) =>
    response.writeHead(302, { location: other.url + url }).end(),
  )
  const world = await testWorld(rounds(call('fetch_url', FETCH), 'Done.'))
  const log = recordLog(world)
  await setSecret(world, site.url + PATH)
  const task = await world.addTask()
  const run = await world.runNow(task.id)
  expect(run.waiting?.asks).toMatchObject([
    { text: `Fetch ${ADDRESS} from 127.0.0.1:${site.port}?`, grant: 'secret:CALENDAR' },
  ])
  expect(site.requests).toEqual([])

  await decide(world, run.id, 'always')
  expect((await world.finish(run)).waiting?.asks).toMatchObject([{ grant: other.grant }])
  await decide(world, run.id, 'always')
  await world.finish(run)
  expect(world.provider.requests.at(-1)!.toolResults[0]).toContain('status 404.\nNo [secret] here')

  await site.close()
  await world.runNow(task.id)
  expect(world.provider.requests.at(-1)!.toolResults[0]).toContain('Could not reach')
  await expectHidden(world, log)
})

test('a key is not taken for an address', async () => {
  const world = await testWorld(rounds(call('fetch_url', FETCH), 'Done.'))
  await expect(setSecret(world, TOKEN)).rejects.toThrow('Name a host')
  await setSecret(world, TOKEN, ['127.0.0.1:1'])
  await world.runNow((await world.addTask({ prompt: ADDRESS })).id)
  expect(world.provider.requests.at(-1)!.toolResults[0]).toContain('is not an address')
})
