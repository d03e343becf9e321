import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { setWebhook } from '@core/api/calls'
import { takeNotices } from '@core/delivery/channels/notification'
import { saveTask, setTaskEnabled } from '@core/tasks/save'
import { serve } from './serve'
import { DAY, every, HOUR, MINUTE, testWorld, type World } from './world'

const alerts = async (world: World) =>
  (await takeNotices(world.store)).filter(({ kind }) => kind === 'message').map(({ body }) => body)

test('each silence is told once, though the task is paused by failures and never notifies', async () => {
  const world = await testWorld(() => ({ status: 401 }))
  const task = await world.addTask({ alertAfterMs: 8 * HOUR, notify: 'never' })
  const runner = await world.startRunner()
  await world.advance(8 * HOUR - 1)
  expect(await alerts(world)).toEqual([])
  await world.advance(3 * DAY)
  expect(await alerts(world)).toEqual([
    expect.stringMatching(
      /^No run has succeeded for 8 hours\. It is paused by failures\. The last run failed/,
    ),
  ])

  world.state.script = () => 'Done.'
  await setTaskEnabled(world, task.id, true)
  await runner.tick()
  await world.advance(DAY)
  expect(await alerts(world)).toEqual([])
  world.state.script = () => ({ status: 401 })
  await world.advance(3 * DAY)
  expect(await alerts(world)).toEqual([expect.stringContaining('The last success was on')])
  expect(await world.messages('alerts')).toHaveLength(2)
})

test.each([
  ['succeeds', 'Done.', 0],
  ['fails', { status: 401 }, 1],
] as const)(
  'after a long sleep, the alert waits for the catch-up run, which %s',
  async (_, answer, count) => {
    const world = await testWorld(() => answer)
    await world.addTask({ alertAfterMs: 3 * HOUR })
    const runner = await world.startRunner()
    world.clock.jump(3 * DAY + 10 * MINUTE)
    await runner.tick()
    await world.settle()
    expect(await alerts(world)).toHaveLength(count)
  },
)

test('a run that never ends delays the alert by 15 minutes at most', async () => {
  const world = await testWorld()
  world.state.online = false
  await world.addTask({ schedule: every(DAY), alertAfterMs: DAY })
  await world.startRunner()
  await world.advance(DAY + 14 * MINUTE)
  expect(await alerts(world)).toEqual([])
  await world.advance(MINUTE)
  expect(await alerts(world)).toEqual([expect.stringContaining('A run has not finished.')])
})

test('no alert comes from a task that is off, has done its work, or no longer wants one', async () => {
  const world = await testWorld()
  const rare = { schedule: every(30 * DAY), alertAfterMs: HOUR }
  await setTaskEnabled(world, (await world.addTask(rare)).id, false)
  await saveTask(world, { ...(await world.addTask(rare)), alertAfterMs: null })
  await world.addTask({ ...rare, schedule: { kind: 'once', at: world.clock.now() + MINUTE } })
  await world.startRunner()
  await world.advance(DAY)
  expect(await alerts(world)).toEqual([])
  await expect(world.addTask({ alertAfterMs: 0 })).rejects.toMatchObject({ field: 'alertAfter' })
})

test("the alert goes to the task's webhook, and is tried again", async () => {
  const world = await testWorld()
  const posts: unknown[] = []
  const url = await serve(async (request, response) => {
    posts.push(JSON.parse(await text(request)))
    response.writeHead(posts.length === 1 ? 503 : 200).end()
  })
  const task = await world.addTask({
    name: 'Digest',
    schedule: every(30 * DAY),
    webhook: { format: 'json' },
  })
  await setWebhook(world.host.fetch, task.id, url)
  await saveTask(world, { ...task, alertAfterMs: HOUR })
  await world.startRunner()
  await world.advance(DAY)
  const post = { task: 'Digest', status: 'silent', text: 'No run has succeeded for 1 hour.' }
  expect(posts).toMatchObject([post, post])
})

test.each([
  ['ahead', 365 * DAY],
  ['behind', -365 * DAY],
])('a clock that was %s neither raises the alert nor puts it off', async (_, offset) => {
  const world = await testWorld()
  await world.addTask({ alertAfterMs: 8 * HOUR })
  const runner = await world.startRunner()
  for (const ms of [offset, -offset]) {
    world.clock.jump(ms)
    await runner.tick()
    await world.settle()
  }
  world.state.script = () => ({ status: 401 })
  await world.advance(8 * HOUR - 1)
  expect(await alerts(world)).toEqual([])
  await world.advance(1)
  expect(await alerts(world)).toHaveLength(1)
})
