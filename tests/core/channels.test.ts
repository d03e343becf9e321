import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { runChecks, ok } from '@core/actions/doctor'
import { addTurn } from '@core/actions/chat'
import { decide } from '@core/actions/runs'
import { setWebhook } from '@core/api/calls'
import {
  addChannel,
  removeChannel,
  setQuietHours,
  testChannel,
} from '@core/delivery/channels/manage'
import { enqueueReply, MAX_QUEUED } from '@core/delivery/channels/queue'
import { quietUntil } from '@core/delivery/channels/quiet-hours'
import { sendQueue } from '@core/delivery/channels/send'
import { applyRetention } from '@core/runner/retention'
import type { ChannelKindId } from '@core/schema'
import { transact } from '@core/store/transact'
import { saveTask } from '@core/tasks/save'
import { sleep } from '@core/util/clock'
import { serve } from './serve'
import { call, DAY, every, HOUR, MINUTE, rounds, SECOND, testWorld, type World } from './world'

const asksFirst = rounds(call('write_file', { path: 'a.txt', content: 'x' }), 'Written.')
const apiOf = (world: World) => ({ ...world, hostFetch: world.host.fetch })

/** `got` has the bodies that it accepted. */
async function receiver() {
  const service = {
    got: [] as Record<string, string>[],
    requests: 0,
    answer: (): [number, Record<string, string>?] => [200],
    kinds: () => service.got.map(({ kind }) => kind),
    url: '',
  }
  service.url = await serve(async (request, response) => {
    const body = JSON.parse(await text(request))
    service.requests++
    const [status, headers] = service.answer()
    if (status === 200) service.got.push(body)
    response.writeHead(status, headers).end()
  })
  return service
}

async function channel(world: World, name: string, kind: ChannelKindId = 'json', isDefault = true) {
  const service = await receiver()
  await addChannel(apiOf(world), { kind, name, isDefault, input: { url: service.url } })
  return service
}

const alerts = async (world: World) => (await world.messages('alerts')).map(({ text }) => text)
const clockAt = (world: World, ms: number) =>
  new Date(world.clock.now() + ms).toISOString().slice(11, 16)

test.each([
  ['an hour', HOUR, 10 * MINUTE, 0],
  ['a night', 10 * HOUR, HOUR, 1],
])(
  'a channel that is down for %s gets everything afterwards, in order',
  async (_, downMs, everyMs, reports) => {
    const world = await testWorld((_, index) => `Result ${index}`)
    const [down, up] = [await channel(world, 'down'), await channel(world, 'up')]
    down.answer = () => [503]
    await world.addTask({ schedule: every(everyMs) })
    await world.startRunner()
    await world.advance(downMs + SECOND)
    const results = Array.from({ length: downMs / everyMs }, (_, index) => `Result ${index}`)
    expect(up.got.filter(({ kind }) => kind === 'done').map(({ text }) => text)).toEqual(results)
    expect([down.got, (await alerts(world)).length]).toEqual([[], reports])

    down.answer = () => [200]
    await world.advance(6 * MINUTE)
    expect(down.got.map(({ text }) => text)).toEqual(results)
  },
)

test('a split message goes on from the part that failed, when Retry-After allows', async () => {
  const words = Array.from({ length: 1_000 }, (_, index) => `word${index}`)
  const world = await testWorld(() => words.join(' '))
  const discord = await channel(world, 'team', 'discord')
  discord.answer = () => (discord.requests === 3 ? [429, { 'retry-after': '600' }] : [200])
  await world.runNow((await world.addTask({ enabled: false })).id)
  await world.startRunner()
  await world.advance(9 * MINUTE)
  expect(discord.requests).toBe(3)
  await world.advance(2 * MINUTE)
  expect(discord.got.flatMap(({ content }) => content!.match(/word\d+/g) ?? [])).toEqual(words)
})

test('a runner that crashes while sending leaves the message to the next, under the same key', async () => {
  const world = await testWorld()
  await channel(world, 'phone')
  await world.addTask()
  const keys: string[] = []
  const hostTools: typeof world.hostTools = {
    ...world.hostTools,
    async sendMessage({ message }) {
      if (keys.push(message.key) === 1) first.crash()
      return { parts: 1, receipt: '7' }
    },
  }
  const first = await world.startRunner({ hostTools })
  await world.advance(HOUR + SECOND)
  await Promise.all([world.startRunner({ hostTools }), world.startRunner({ hostTools })])
  await world.advance(16 * SECOND)
  expect(keys).toEqual([keys[0], keys[0]])
  await world.advance(5 * MINUTE)
  expect(keys).toHaveLength(2)
  expect(await world.rows('receipts')).toMatchObject([
    { id: 'phone:7', runId: (await world.runs())[0]!.id },
  ])
})

test('a slow send keeps its queue from another runner', async () => {
  const world = await testWorld()
  await channel(world, 'phone')
  await transact(world.store, (tx) => enqueueReply(tx, 'phone', { text: '.' }, world.clock.now()))
  let sends = 0
  const hostTools: typeof world.hostTools = {
    ...world.hostTools,
    async sendMessage() {
      sends++
      await sleep(world.clock, 45 * SECOND)
      return { parts: 1 }
    },
  }
  const send = () => sendQueue({ ...world, hostTools }, 'phone', () => true)
  const sending = [send()]
  await expect.poll(() => sends).toBe(1)
  for (let seconds = 0; seconds < 50; seconds++) {
    await world.advance(SECOND)
    sending.push(send())
  }
  expect(sends).toBe(1)
  await Promise.all(sending)
  expect(await world.rows('outgoing')).toMatchObject([{ state: 'sent', attempts: 1 }])
})

test.each([
  [undefined, 1, 0],
  [['team'], 0, 1],
  [['team', 'default'], 1, 1],
  [[], 0, 0],
])('a task that sends to %j', async (send, toDefault, toTeam) => {
  const world = await testWorld()
  const [phone, team] = [await channel(world, 'phone'), await channel(world, 'Team', 'json', false)]
  await world.runNow((await world.addTask({ send })).id)
  expect([phone.got.length, team.got.length]).toEqual([toDefault, toTeam])
})

test('a task that never notifies still sends its approvals, its notify calls and its pause', async () => {
  const world = await testWorld(asksFirst)
  const phone = await channel(world, 'phone')
  const task = await world.addTask({ notify: 'never' })
  await world.finish(await decide(world, (await world.runNow(task.id)).id, 'once'))
  world.state.script = rounds(call('notify', { message: 'Look.' }), 'Done.')
  await world.runNow(task.id)
  await world.runNow(task.id, { rehearse: true })
  world.state.script = () => ({ status: 401 })
  for (let failures = 0; failures < 5; failures++) await world.runNow(task.id)
  expect(phone.kinds()).toEqual(['waiting', 'message', 'paused'])
  expect(phone.got[0]).toMatchObject({ asks: [{ name: 'write_file' }] })
})

test('a spent daily budget is sent once', async () => {
  const world = await testWorld()
  const phone = await channel(world, 'phone')
  await world.addTask({ notify: 'never', dailyBudget: { tokens: 1 } })
  await world.startRunner()
  await world.advance(3 * HOUR + SECOND)
  expect(phone.got).toMatchObject([{ kind: 'budget', status: 'failed' }])
})

test('a chat in the app sends only its reminders, and one from a channel is answered there', async () => {
  const world = await testWorld(
    rounds(call('set_timer', { in: '10 minutes', message: 'Tea' }), 'Set.'),
  )
  const [phone, bot] = [await channel(world, 'phone'), await channel(world, 'bot', 'json', false)]
  await world.chat('Remind me.')
  await world.finish(
    await transact(world.store, (tx) =>
      addTurn(tx, { text: 'Remind me.' }, world.clock.now(), { replyTo: 'bot' }),
    ),
  )
  await world.startRunner()
  await world.advance(11 * MINUTE)
  expect([phone.kinds(), bot.kinds()]).toEqual([['reminder'], ['reply', 'reminder']])
})

test('an approval that was answered meanwhile is not sent', async () => {
  const world = await testWorld(asksFirst)
  const phone = await channel(world, 'phone')
  phone.answer = () => [503]
  await decide(world, (await world.runNow((await world.addTask()).id)).id, 'once')
  phone.answer = () => [200]
  await world.startRunner()
  await world.advance(MINUTE)
  expect(phone.kinds()).toEqual(['done'])
})

test("a task's JSON webhook gets only what it always got, until it opts in", async () => {
  const world = await testWorld(
    rounds(call('notify', { message: 'Look.' }), 'See [the page](https://example.com/a).'),
  )
  const hooks = []
  for (const webhook of [
    { format: 'json' },
    { format: 'json', all: true },
    { format: 'slack' },
  ] as const) {
    const task = await world.addTask({ name: 'Digest', notify: 'never', webhook })
    hooks.push(await receiver())
    await setWebhook(world.host.fetch, task.id, hooks.at(-1)!.url)
    await world.runNow(task.id)
    await saveTask(world, { ...task, name: `Earlier ${hooks.length}` })
  }
  const [basic, all, slack] = hooks
  expect(basic!.got).toEqual([
    {
      ...{ id: expect.any(String), task: 'Digest', status: 'done', flags: [] },
      ...{ text: 'See the page (https://example.com/a).', finishedAt: expect.any(String) },
    },
  ])
  expect(all!.kinds()).toEqual(['message', 'done'])
  expect(slack!.got.map(({ text }) => text)).toEqual([
    '*Digest*\n\nLook.',
    '*Digest*\n\nSee <https://example.com/a|the page>.',
  ])
})

test("a task's JSON webhook gets one post for each result or failure, with the same six fields", async () => {
  const world = await testWorld(asksFirst)
  const hook = await receiver()
  const [task, poor] = [
    await world.addTask({ name: 'Digest', webhook: { format: 'json' }, enabled: false }),
    await world.addTask({ name: 'Poor', webhook: { format: 'json' }, dailyBudget: { tokens: 1 } }),
  ]
  for (const { id } of [task, poor]) await setWebhook(world.host.fetch, id, hook.url)
  const runs = [await world.finish(await decide(world, (await world.runNow(task.id)).id, 'once'))]
  await world.runNow(task.id, { rehearse: true })
  world.state.script = rounds(call('set_timer', { in: '10 minutes', message: 'Tea' }), 'Set.')
  runs.push(await world.runNow(task.id))
  world.state.script = () => ({ status: 401 })
  for (let failures = 0; failures < 5; failures++) runs.push(await world.runNow(task.id))
  await world.startRunner()
  await world.advance(3 * HOUR + SECOND)
  runs.push((await world.runs()).find((run) => run.taskId === poor.id && run.webhook)!)
  expect(hook.got).toEqual(
    runs.map(({ id, title, status, error, reply, finishedAt, flags }) => ({
      ...{ id, task: title, status, text: error?.message ?? reply, flags },
      finishedAt: new Date(finishedAt!).toISOString(),
    })),
  )
})

test('posts that an earlier release left pending go out once', async () => {
  const world = await testWorld()
  const hook = await receiver()
  const task = await world.addTask({ enabled: false })
  const run = await world.runNow(task.id)
  const progress = await world.progress(task.id)
  const webhook = { state: 'pending', attempts: 2, nextAt: world.clock.now() } as const
  await setWebhook(world.host.fetch, task.id, hook.url)
  await transact(world.store, (tx) => {
    tx.put('tasks', { ...task, webhook: { format: 'json' } })
    tx.put('runs', { ...run, webhook })
    tx.put('progress', { ...progress, alertPost: { at: 1, text: 'Silent.', webhook } })
  })
  await Promise.all([world.startRunner(), world.startRunner()])
  await world.advance(10 * MINUTE)
  expect(hook.got).toMatchObject([
    { id: run.id, status: 'done' },
    { id: `${task.id}-silent`, status: 'silent' },
  ])
  expect((await world.run(run.id)).webhook).toMatchObject({ state: 'sent', attempts: 3 })
})

test('quiet hours hold results, let urgent messages pass, and end in order', async () => {
  const world = await testWorld((_, index) => `Result ${index}`)
  const phone = await channel(world, 'phone', 'slack')
  const program = await channel(world, 'program')
  await setQuietHours(world, {
    from: clockAt(world, 0),
    to: clockAt(world, 8 * HOUR),
    timeZone: 'UTC',
  })
  const calm = await world.addTask({ enabled: false })
  await world.runNow(calm.id)
  await world.runNow(calm.id)
  await world.runNow((await world.addTask({ enabled: false, urgent: true })).id)
  world.state.script = asksFirst
  await world.runNow(calm.id)
  await world.startRunner()
  const heard = () => phone.got.map(({ text }) => /Result \d|waiting/.exec(text!)![0])
  await world.advance(8 * HOUR - 2 * MINUTE)
  expect([heard(), program.got.length]).toEqual([['Result 2', 'waiting'], 4])
  await world.advance(3 * MINUTE)
  expect(heard()).toEqual(['Result 2', 'waiting', 'Result 0', 'Result 1'])
})

test.each(['the clock is set back', 'they are turned off'])(
  'quiet hours let go when %s',
  async (what) => {
    const world = await testWorld()
    const phone = await channel(world, 'phone', 'slack')
    await setQuietHours(world, {
      from: clockAt(world, -HOUR),
      to: clockAt(world, HOUR),
      timeZone: 'UTC',
    })
    await world.runNow((await world.addTask({ enabled: false })).id)
    expect(phone.got).toEqual([])
    if (what.includes('clock')) world.clock.jump(-5 * HOUR)
    else await setQuietHours(world, null)
    await world.startRunner()
    expect(phone.got).toHaveLength(1)
  },
)

test.each([
  ['22:00', '07:00', '2026-01-05T20:59Z', undefined],
  ['22:00', '07:00', '2026-01-05T21:00Z', '2026-01-06T06:00Z'],
  ['22:00', '07:00', '2026-01-06T05:59Z', '2026-01-06T06:00Z'],
  ['22:00', '07:00', '2026-01-06T06:00Z', undefined],
  ['12:00', '14:00', '2026-01-05T11:30Z', '2026-01-05T13:00Z'],
  // The clocks go forward on 29 March, and back on 25 October.
  ['22:00', '07:00', '2026-03-28T22:00Z', '2026-03-29T05:00Z'],
  ['22:00', '02:30', '2026-03-28T22:00Z', '2026-03-29T01:00Z'],
  ['22:00', '07:00', '2026-10-24T22:00Z', '2026-10-25T06:00Z'],
  ['22:00', '02:30', '2026-10-25T01:10Z', '2026-10-25T01:30Z'],
])('quiet hours from %s to %s in Paris, at %s, end at %s', (from, to, at, end) => {
  const hours = { from, to, timeZone: 'Europe/Paris' }
  expect(quietUntil(hours, Date.parse(at))).toBe(end && Date.parse(end))
})

test('a channel that refuses is reported once, to the others too, and reports do not loop', async () => {
  const world = await testWorld()
  const gone = await channel(world, 'gone')
  const [other, broken] = [
    await channel(world, 'other', 'json', false),
    await channel(world, 'broken', 'json', false),
  ]
  gone.answer = broken.answer = () => [404]
  await world.addTask()
  await world.startRunner()
  await world.advance(3 * HOUR + MINUTE)
  expect(await alerts(world)).toEqual([expect.stringMatching(/"gone" is failing: .* status 404/)])
  expect([gone.requests, broken.requests, other.kinds()]).toEqual([3, 1, ['alert']])

  const problems = async () => {
    const fine = async () => ok('')
    const checks = await runChecks(apiOf(world), {
      ...{ kind: 'command', disk: fine, hasRunner: async () => false },
      profile: async () => ({ finding: await fine(), readable: true }),
    })
    return checks
      .filter(({ area, status }) => area === 'channels' && status === 'problem')
      .map(({ name }) => name)
  }
  expect(await problems()).toEqual(['Channel: broken', 'Channel: gone'])
  gone.answer = () => [200]
  expect(await testChannel(apiOf(world), 'Gone')).toBeUndefined()
  expect(await problems()).toEqual(['Channel: broken'])
})

test('a full queue drops its oldest messages, and says so once', async () => {
  const world = await testWorld()
  const phone = await channel(world, 'phone')
  phone.answer = () => [503]
  const queue = (count: number) =>
    transact(world.store, async (tx) => {
      for (let n = 0; n < count; n++)
        await enqueueReply(tx, 'phone', { text: '.' }, world.clock.now())
    })
  await queue(MAX_QUEUED)
  await queue(2)
  await world.startRunner()
  await world.advance(MINUTE)
  const failed = (await world.rows('outgoing')).filter(({ state }) => state === 'failed')
  expect(failed.map(({ position }) => position).sort()).toEqual([0, 1])
  expect(await world.rows('queues')).toMatchObject([{ length: MAX_QUEUED }])
  expect(await alerts(world)).toEqual([expect.stringContaining('has a full queue')])
})

test('a removed channel drops its queue, later runs say that it is missing, and retention clears both', async () => {
  const world = await testWorld()
  const phone = await channel(world, 'phone')
  phone.answer = () => [503]
  const task = await world.addTask({ send: ['phone'] })
  await world.runNow(task.id)
  expect(await removeChannel(apiOf(world), 'phone')).toMatchObject({ dropped: 1 })
  expect(world.host.context.secrets.has('channel:phone')).toBe(false)
  await world.runNow(task.id)
  expect((await world.rows('outgoing')).map(({ error }) => error).sort()).toEqual([
    'The channel was removed.',
    'There is no such channel.',
  ])
  await expect(world.addTask({ send: ['phone'] })).rejects.toThrow('No channel is called "phone"')
  world.clock.jump(91 * DAY)
  await applyRetention(world)
  expect([await world.rows('outgoing'), await world.rows('queues')]).toEqual([[], []])
})

test('with no channel, a tick and a run each read one index of the channels', async () => {
  const world = await testWorld()
  const reads: string[] = []
  const store: typeof world.store = {
    ...world.store,
    get: (table, id) => (reads.push(table), world.store.get(table, id)),
    scan: (scan) => (reads.push(scan.table), world.store.scan(scan)),
  }
  const ofChannels = () =>
    reads.splice(0).filter((table) => /channels|queues|outgoing|receipts/.test(table))
  await world.addTask()
  await world.startRunner({ store })
  expect(ofChannels()).toEqual(['queues'])
  await world.advance(HOUR + SECOND)
  expect(ofChannels().filter((table) => table !== 'queues')).toEqual(['channels'])
})
