import { expect, test } from 'vitest'
import { decide } from '@core/actions/runs'
import { takeNotices } from '@core/delivery/channels/notification'
import { deleteTask } from '@core/tasks/save'
import { call, MINUTE, rounds, testWorld } from './world'

const timers = (count: number, input: (n: number) => object) => ({
  toolCalls: Array.from({ length: count }, (_, n) => ({
    name: 'set_timer',
    arguments: { message: 'Buy now', ...input(n) },
  })),
})

test.each([{ in: '5 minutes', every: '1 hour' }, { every: '1 hour' }])(
  'an unattended run asks before it sets a repeating timer, which ends with its task (%j)',
  async (input) => {
    const world = await testWorld(
      rounds(
        timers(1, () => input),
        'Set.',
      ),
    )
    const task = await world.addTask()
    const run = await world.runNow(task.id)
    expect(run.waiting?.asks).toMatchObject([{ text: expect.stringContaining('every 1 hour') }])
    expect(await world.rows('timers')).toEqual([])

    await world.finish(await decide(world, run.id, 'once'))
    expect(await world.rows('timers')).toMatchObject([
      { taskId: task.id, setAt: world.clock.now() },
    ])
    await deleteTask(world, task.id)
    expect(await world.rows('timers')).toEqual([])
  },
)

test('no timer repeats more often than once a minute, in a chat or a run', async () => {
  const world = await testWorld(
    rounds(
      timers(100, () => ({ every: '1 second' })),
      'Set.',
    ),
  )
  await world.chat('Remind me.')
  expect((await world.runNow((await world.addTask()).id)).flags).toEqual(['tools-failed'])
  expect(world.provider.requests.at(-1)!.toolResults[0]).toMatch(/at most once a minute/)
  expect(await world.rows('timers')).toEqual([])
})

test('one-off timers cannot flood the user, and one task cannot take them all', async () => {
  const world = await testWorld(
    rounds(
      timers(100, (n) => ({ in: `${n / 2 + 1}s` })),
      'Set.',
    ),
  )
  const task = await world.addTask()
  await world.runNow(task.id)
  await world.startRunner()
  await world.advance(MINUTE)
  const notices = await takeNotices(world.store)
  expect(notices.filter(({ kind }) => kind === 'reminder')).toHaveLength(5)

  world.state.script = rounds(
    timers(100, (n) => ({ in: `${n + 1} hours` })),
    'Set.',
  )
  await world.runNow(task.id)
  expect(await world.rows('timers')).toHaveLength(20)
})

test.each([
  ['quiet', { status: 'done', flags: ['task-turned-off'], unread: true }],
  ['failed', { status: 'failed' }],
])('a run that turns its own task off and ends %s tells the user', async (outcome, ending) => {
  const world = await testWorld()
  const task = await world.addTask({ onlyIfNews: true, notify: 'never' })
  world.state.script = rounds(call('cancel_task', { id: task.id }), call('end_run', { outcome }))
  const told = expect.stringContaining('turned itself off')
  expect(await world.runNow(task.id)).toMatchObject({ ...ending, notes: [told] })
  expect(await takeNotices(world.store)).toMatchObject([{ title: task.name, body: told }])
})
