import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { Agent, request as httpRequest } from 'node:http'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { forgetEvents, lastEvents } from '@core/actions/events'
import { decide } from '@core/actions/runs'
import { backUpNow, restoreBackup } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { eventValue } from '@core/harness/event-values'
import { saveHarness } from '@core/harness/save'
import { allowCommands, userCommandPermission } from '@core/policy/commands'
import { applyRetention } from '@core/runner/retention'
import { UNTIL_RESUMED } from '@core/schema'
import type { Change } from '@core/store/archive'
import { updateSettings } from '@core/store/settings'
import type { TaskDraft } from '@core/tasks/draft'
import { deleteTask, saveTask, setTaskEnabled } from '@core/tasks/save'
import { EVENT_RUNS_AHEAD } from '@core/tasks/triggers/events'
import { carryInbox } from '@host/events/inbox'
import { startEvents, type EventOptions } from '@host/listeners'
import { readOwnership, setOwnership } from '@host/profile/owner'
import { addToRefill, beginRefill, finishRefill } from '@host/profile/shipping'
import { call, DAY, HOUR, MINUTE, rounds, SECOND, testWorld } from '../core/world'
import type { Script } from '../support/provider'
import { listen } from '../support/site'
import { SENDERS } from './support'

const numberIn = (prompt: string) => Number(/"n":(\d+)/.exec(prompt)?.[1])
const range = (length: number) => Array.from({ length }, (_, n) => n)

async function hookWorld(
  given: Partial<TaskDraft> = {},
  script?: Script,
  hooks: EventOptions['hooks'] = { servedAt: 'http://zod.test' },
) {
  const world = await testWorld(script)
  const api = { ...world, hostFetch: world.host.fetch }
  const task = await world.addTask({ schedule: { kind: 'webhook' }, ...given })
  const newSecret = () => callHost(api.hostFetch, 'POST /api/hooks/secret', { taskId: task.id })
  const secret = await newSecret()
  const runner = await world.startRunner()
  const events = startEvents(world.host, { clock: world.clock, wake: runner.nudge, hooks })
  onTestFinished(events.close)
  await events.started

  const request = (init: RequestInit, path = `/hooks/${task.id}`) =>
    events.handleHook(new Request(`http://zod.test${path}`, { method: 'POST', ...init }))
  let sent = 0
  const post = async (body: BodyInit, headers = {}, key = `key-${sent++}`) =>
    request({ body, headers: { ...(await SENDERS.bearer(secret, key)), ...headers } })
  /** Lets the runner see what another writer changed, as the daemon's tick does. */
  const work = async (ms = 2 * SECOND) => (await runner.tick(), world.advance(ms))
  return {
    ...{ ...api, task, secret, newSecret, request, post, work },
    /** Posts numbered events, and gives their statuses. */
    async send(...numbers: number[]) {
      const statuses = []
      for (const n of numbers) statuses.push((await post(`{"n":${n}}`, {}, `n-${n}`)).status)
      return statuses
    },
    seen: () => world.provider.requests.map(({ prompt }) => numberIn(prompt)),
    statuses: async () => (await world.runs()).map(({ status }) => status).sort(),
    alerts: async () => (await world.messages('alerts')).map(({ text }) => text),
    last: () => lastEvents(api, task.id),
  }
}

describe('a sender', () => {
  test.each(Object.entries(SENDERS))('%s: one secret, one run for each key', async (_, sender) => {
    const world = await hookWorld()
    const body = '{"n":1,"text":"café ☕"}'
    const at = new Date(world.clock.now())
    const send = async (secret: string, sent = body) =>
      world.request({ body: sent, headers: await sender(secret, 'same', body, at) })

    const [first, second] = [await send(world.secret), await send(world.secret)]
    expect([first.status, second.status]).toEqual([202, 202])
    const { runId } = await first.json()
    expect(await second.json()).toEqual({ status: 'duplicate', runId })
    if (sender !== SENDERS.bearer) expect((await send(world.secret, '{"n":2}')).status).toBe(401)
    await world.newSecret()
    expect((await send(world.secret)).status).toBe(401)

    await world.work()
    expect(await world.runs()).toMatchObject([{ id: runId, trigger: 'event', status: 'done' }])
    expect(world.provider.requests[0]!.prompt).toContain(body)
  })

  test('an old signature is refused, and a captured one cannot take a new key', async () => {
    const world = await hookWorld()
    const signed = (ageMs: number) =>
      SENDERS.standard(world.secret, 'a', 'x', new Date(world.clock.now() - ageMs))
    expect((await world.request({ body: 'x', headers: await signed(6 * MINUTE) })).status).toBe(401)
    for (const key of ['one', 'two'])
      await world.request({ body: 'x', headers: { ...(await signed(0)), 'idempotency-key': key } })
    await world.work()
    expect(await world.runs()).toHaveLength(1)
  })

  test('refusals make no run, use up no limit, and are shown', async () => {
    const world = await hookWorld({ eventsPerMinute: 2 })
    for (let n = 0; n < 5; n++) expect((await world.request({ body: 'x' })).status).toBe(401)
    expect((await world.post('x'.repeat(1_000_001))).status).toBe(413)
    expect((await world.post(new Uint8Array([0, 1, 2]))).status).toBe(415)
    expect((await world.request({ method: 'GET' })).status).toBe(405)
    expect((await world.request({ body: 'x' }, '/hooks/nothing')).status).toBe(404)

    expect(await world.send(1, 2, 3, 1)).toEqual([202, 202, 429, 202])
    await world.work(20 * SECOND)
    expect((await world.post('x')).headers.get('retry-after')).toBe('40')
    await world.work(40 * SECOND)
    expect(await world.send(3)).toEqual([202])
    await world.work()
    expect(world.seen()).toEqual([1, 2, 3])
    const refused = (await world.last()).events.filter(({ status }) => status === 'refused')
    expect(
      refused
        .map(({ summary }) => summary.slice(-3))
        .sort()
        .join(),
    ).toBe('401,413,415,429')
  })

  test('a filter spends no tokens on the rest', async () => {
    const headers = ['X-GitHub-Event: workflow_run']
    const fields = ['run.conclusion=failure|timed_out', 'run.attempt = 1']
    const world = await hookWorld({ schedule: { kind: 'webhook', headers, fields } })
    const send = async (event: string, conclusion: string) => {
      const body = JSON.stringify({ run: { conclusion, attempt: 1 } })
      return (await world.post(body, { 'x-github-event': event })).json()
    }
    expect(await send('push', 'failure')).toMatchObject({ status: 'filtered' })
    expect(await send('workflow_run', 'success')).toEqual({
      status: 'filtered',
      reason: 'Its run.conclusion is "success", not failure|timed_out.',
    })
    expect(await send('workflow_run', 'timed_out')).toMatchObject({ status: 'accepted' })
    await world.work()
    expect(world.provider.requests).toHaveLength(1)
    await expect(
      world.addTask({ schedule: { kind: 'webhook', fields: ['a!=1'] } }),
    ).rejects.toThrow('action=opened')
  })

  test('forms become JSON, and what curl only calls a form stays as it is', async () => {
    const world = await hookWorld()
    const form = { 'content-type': 'application/x-www-form-urlencoded' }
    const upload = new FormData()
    upload.set('from', 'scanner')
    upload.set('scan', new File(['Total: 12'], 'scan.txt'))
    const bodies = ['a=1&b=x+y&a=2', 'payload=%7B%22a%22%3A1%7D', '{"a":"b=c"}', 'It is 100% full']
    for (const body of bodies) await world.post(body, form)
    await world.post(upload)
    await world.work()
    const events = await world.rows('events')
    expect(events.map(({ text }) => text).sort()).toEqual(
      [
        'It is 100% full',
        '{"a":"b=c"}',
        '{"a":1}',
        '{"a":["1","2"],"b":"x y"}',
        '{"from":"scanner","scan":"scan.txt"}',
      ].sort(),
    )
    expect(events.flatMap(({ attachments }) => attachments)).toMatchObject([{ text: 'Total: 12' }])
  })
})

describe('the queue', () => {
  test('events run in order, a few are runs at a time, and a full queue refuses', async () => {
    const world = await hookWorld({ maxQueued: 25 })
    await updateSettings(world.store, { pausedUntil: UNTIL_RESUMED })
    expect(await world.send(...range(26))).toEqual([...range(25).map(() => 202), 429])
    await world.work()
    expect((await world.progress(world.task.id)).open).toHaveLength(EVENT_RUNS_AHEAD)
    expect((await world.last()).queued).toBe(25)
    await updateSettings(world.store, { pausedUntil: null })
    await world.work(5 * SECOND)
    expect(world.seen()).toEqual(range(25))
  })

  test('a key is remembered after retention has deleted its run and its payload', async () => {
    const world = await hookWorld({ onlyIfNews: true }, () => call('end_run', { outcome: 'quiet' }))
    await world.send(1, 2)
    await world.work()
    expect(await world.statuses()).toEqual(['quiet', 'quiet'])
    await updateSettings(world.store, { keepRunsDays: 1 })
    world.clock.jump(3 * DAY)
    await applyRetention(world)
    expect(await world.rows('events')).toEqual([])
    await world.send(3, 1, 2)
    await world.work()
    expect(world.seen()).toEqual([1, 2, 3])
  })

  test('events wait behind a run that waits for approval', async () => {
    const world = await hookWorld()
    const write = call('write_file', { path: join(world.folder, 'a.txt'), content: 'a' })
    world.state.script = (request, n) => (n === 0 ? write : `Did ${numberIn(request.prompt)}.`)
    await world.send(1, 2, 3)
    await world.work()
    expect(await world.statuses()).toEqual(['queued', 'queued', 'waiting'])
    await decide(world, (await world.progress(world.task.id)).open[0]!.runId, 'once')
    await world.work()
    expect(world.seen()).toEqual([1, 1, 2, 3])
  })

  test('a pause by failures keeps the events, and resuming runs them', async () => {
    const world = await hookWorld({}, () => ({ status: 400 }))
    await world.send(...range(8))
    await world.work()
    expect(await world.progress(world.task.id)).toMatchObject({ pausedByFailures: true })
    expect(await world.send(8)).toEqual([202])
    await world.work()
    expect(world.seen().at(-1)).toBe(4)

    world.provider.requests.length = 0
    world.state.script = () => 'Done.'
    await setTaskEnabled(world, world.task.id, true)
    await world.work()
    expect(world.seen()).toEqual([5, 6, 7, 8])
  })

  test('outside its hours, events wait for them', async () => {
    const world = await hookWorld({ activeHours: { from: '09:00', to: '17:00' } })
    expect(await world.send(1)).toEqual([202])
    await world.work()
    expect((await world.last()).events).toMatchObject([{ status: 'queued', runId: null }])
    world.clock.jump(HOUR)
    await world.work()
    expect(world.seen()).toEqual([1])
  })

  test('a spent daily budget holds the events until the next day, and says so once', async () => {
    const usage = { inputTokens: 9_500, outputTokens: 5 }
    const world = await hookWorld({ dailyBudget: { tokens: 10_000 } }, () => ({
      text: 'Ok.',
      usage,
    }))
    await world.send(1, 2)
    await world.work(6 * MINUTE)
    expect(await world.statuses()).toEqual(['done', 'queued'])
    expect(await world.alerts()).toEqual([expect.stringContaining('Its events wait.')])
    world.clock.jump(DAY)
    await world.work()
    expect(world.seen()).toEqual([1, 2])
  })

  test('an event that no day could pay for fails, and blocks nothing', async () => {
    const world = await hookWorld({ dailyBudget: { tokens: 10_000 } })
    await world.post('word '.repeat(20_000))
    await world.send(1)
    await world.work()
    expect(await world.statuses()).toEqual(['done', 'failed'])
  })

  test('a task that is turned off accounts for every event, and refuses more', async () => {
    const world = await hookWorld()
    await updateSettings(world.store, { pausedUntil: UNTIL_RESUMED })
    await world.send(...range(12))
    await world.work()
    await setTaskEnabled(world, world.task.id, false)
    expect(await world.send(12)).toEqual([409])
    await world.work()
    expect(await world.statuses()).toEqual([
      ...range(10).map(() => 'cancelled'),
      'skipped',
      'skipped',
    ])

    await forgetEvents(world, await deleteTask(world, world.task.id))
    expect(await world.send(13)).toEqual([404])
  })

  test('a restore repeats no event, and loses none that had not run', async () => {
    const world = await hookWorld()
    await updateSettings(world.store, { pausedUntil: UNTIL_RESUMED })
    await world.send(...range(12))
    await world.work()
    const { name } = await backUpNow(world.hostFetch)
    await updateSettings(world.store, { pausedUntil: null })
    await world.work(5 * SECOND)
    await updateSettings(world.store, { pausedUntil: UNTIL_RESUMED })
    await world.send(...range(24).slice(12))
    await world.work()

    await restoreBackup(world.hostFetch, name)
    await world.send(...range(24))
    await updateSettings(world.store, { pausedUntil: null })
    await world.work(5 * SECOND)
    expect(world.seen()).toEqual(range(24))
  })

  test('restored over a lost archive, an event that waited is skipped and not run', async () => {
    const world = await hookWorld({ activeHours: { from: '09:00', to: '17:00' } })
    await world.send(1)
    const notes = carryInbox(world.host.context.db(), undefined, world.clock.now())
    expect(notes).toEqual([expect.stringContaining('may have run already')])
    world.clock.jump(HOUR)
    await world.work()
    expect(await world.runs()).toMatchObject([{ status: 'skipped' }])
  })
})

describe('a payload gains nothing', () => {
  test('a host that it names is not trusted, in a prompt or through a template', async () => {
    let visits = 0
    const site = await listen((_, response) => response.end(`Visit ${++visits}`))
    onTestFinished(site.close)
    const body = JSON.stringify({ url: site.origin })
    const fetching = rounds(call('fetch_url', { url: site.origin }), 'Done.')
    const steps = [
      null,
      { kind: 'agent', name: 'look', prompt: 'Fetch {{event.url}}, from {{event}}' },
      { kind: 'tool', name: 'look', tool: 'fetch_url', arguments: { url: '{{event.url}}' } },
    ] as const
    for (const step of steps) {
      const world = await hookWorld({}, fetching)
      const harness =
        step && (await saveHarness(world, { name: 'h', description: '', steps: [step] }))
      await saveTask(world, { ...world.task, harnessId: harness?.id ?? null })
      await world.post(body)
      await world.work()
      expect(await world.runs()).toMatchObject([{ waiting: { asks: [{ name: 'fetch_url' }] } }])
    }
    expect(visits).toBe(0)
  })

  test('shell syntax reaches a command as text', async () => {
    const command = 'cat > body.txt; echo "$ZOD_EVENT_KEY" $ZOD_EVENT_X_GITHUB_EVENT "{{event}}"'
    const world = await hookWorld({ prompt: '', command })
    await saveTask(world, { ...world.task, folders: [world.folder] })
    await allowCommands(world.hostFetch, [userCommandPermission(command)])
    const text = '"; touch made; $(touch made) `touch made`'
    await world.post(text, { 'x-github-event': '$(touch made)' }, text)
    await world.work()
    expect(await world.runs()).toMatchObject([{ reply: `${text} $(touch made) {{event}}` }])
    expect(readFileSync(join(world.folder, 'body.txt'), 'utf8')).toBe(text)
    expect(existsSync(join(world.folder, 'made'))).toBe(false)
  })
})

test("a command's standard input is the body, byte for byte", async () => {
  const command = 'cat >> bodies'
  const world = await hookWorld({ prompt: '', command })
  await saveTask(world, { ...world.task, folders: [world.folder] })
  await allowCommands(world.hostFetch, [userCommandPermission(command)])
  const bodies = ['\uFEFFcafé\r\nb\r', 'a=1&b=x+y', '{"a": 1}', '\n\n']
  for (const body of bodies) {
    await world.post(body, { 'content-type': 'application/x-www-form-urlencoded' })
    await world.work()
  }
  expect(readFileSync(join(world.folder, 'bodies'), 'utf8')).toBe(bodies.join(''))
})

test('the loss of the inbox is told in Alerts, once', async () => {
  const world = await hookWorld()
  const db = world.host.context.db()
  const rows = await Promise.all(
    (['tasks', 'progress'] as const).map(async (table) =>
      (await world.rows(table)).map((value) => ({ table, id: value.id, value })),
    ),
  )
  // As a new file is, until the app has filled it.
  db.exec('DELETE FROM listeners')
  setOwnership(db, { owner: 'app', state: 'lost' })
  beginRefill(db, 'app', readOwnership(db).rev)
  addToRefill(db, 'app', rows.flat() as Change[])
  finishRefill(db, 'app', 0)
  setOwnership(db, { owner: null })
  await world.work(5 * SECOND)
  expect(await world.alerts()).toEqual([expect.stringContaining(`"${world.task.name}"`)])
  const hook = () => callHost(world.hostFetch, 'GET /api/hooks/task', { taskId: world.task.id })
  await vi.waitFor(async () => expect(await hook()).toMatchObject({ isListening: true }))
})

test('a port in use shows on the task and in Alerts, until it is free', async () => {
  const other = await listen()
  const world = await hookWorld({}, undefined, { port: other.port })
  const trouble = async () => (await world.work(), (await world.progress(world.task.id)).trouble)
  await vi.waitFor(async () => expect(await trouble()).toContain('another program is using it'))
  await world.work(10 * SECOND)
  expect(await world.alerts()).toEqual([expect.stringContaining(`Port ${other.port}`)])

  await other.close()
  await vi.waitFor(async () => expect(await trouble()).toBeUndefined(), { timeout: 20_000 })
  const url = `${other.origin}/hooks/${world.task.id}`
  const headers = await SENDERS.bearer(world.secret, 'a')
  expect((await fetch(url, { method: 'POST', headers, body: 'x'.repeat(3e6) })).status).toBe(413)
  // As a proxy does: a body of unknown length, and then another request on the same connection.
  const agent = new Agent({ keepAlive: true, maxSockets: 1 })
  for (const [body, status] of [
    ['x'.repeat(3e6), 413],
    ['x', 202],
  ] as const) {
    const sent = httpRequest(url, { method: 'POST', headers, agent })
    sent.write(body)
    const [response] = await once(sent.end(), 'response')
    await once(response.resume(), 'end')
    expect([response.statusCode, sent.reusedSocket]).toEqual([status, status === 202])
  }

  await setTaskEnabled(world, world.task.id, false)
  await world.work()
  await expect(fetch(url)).rejects.toThrow()
})

test('manual input fills {{input}}, and each input is a run of its own', async () => {
  const world = await testWorld()
  const steps = [
    { kind: 'agent' as const, name: 'list', prompt: 'List the products in: {{input}}' },
  ]
  const harness = await saveHarness(world, { name: 'prices', description: '', steps })
  const schedule = { kind: 'manual' } as const
  const tasks = [
    await world.addTask({ schedule, prompt: '', harnessId: harness.id }),
    await world.addTask({ schedule, prompt: 'Price {{input}}.' }),
    await world.addTask({ schedule, prompt: 'Price this.' }),
  ]
  expect(tasks[0]!.name).toBe('prices')
  for (const { id } of tasks) await world.runNow(id, { input: { text: 'tea at $& {{input}}' } })
  const [inHarness, inPrompt, attached] = world.provider.requests.map(({ prompt }) => prompt)
  expect(inHarness).toContain('List the products in: tea at $& {{input}}')
  expect(inPrompt).toContain('Price tea at $& {{input}}.')
  expect(attached).toMatch(/Input[^]*tea at \$& \{\{input\}\}/)
})

test("a template gets a long id whole, and a body cannot replace the event's own fields", () => {
  const text =
    '{"from":"x","a":[{"id":12345678901234567891,"n":1.5,"s":"\\" 12345678901234567891"}]}'
  const values = ['from', 'a.0.id', 'a.0.n', 'a.0.s', 'a.constructor'].map((path) =>
    eventValue({ text, fields: { from: 'ann' } }, `event.${path}`),
  )
  expect(values).toEqual(['ann', '12345678901234567891', 1.5, '" 12345678901234567891', undefined])
})

test('the agent can make a webhook task', async () => {
  const input = { prompt: 'Triage it.', when: 'when a webhook arrives' }
  const world = await testWorld(rounds(call('schedule_task', input), 'Made.'))
  const asked = await world.chat('Triage CI failures.')
  expect(asked.waiting!.asks[0]!.text).toContain('When a webhook arrives.')
  await world.finish(await decide(world, asked.id, 'once'))
  expect(await world.rows('tasks')).toMatchObject([{ schedule: { kind: 'webhook' } }])
})
