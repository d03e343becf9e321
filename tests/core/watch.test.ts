import { expect, test } from 'vitest'
import { retryRun } from '@core/actions/runs'
import { takeNotices } from '@core/delivery/channels/notification'
import { saveTask } from '@core/tasks/save'
import { serve } from './serve'
import { every, MINUTE, SECOND, testWorld } from './world'

async function watching(stopAfterReport = false) {
  const world = await testWorld()
  const page = { status: 200, text: 'Price: 10' }
  const url = await serve((_, response) =>
    response.writeHead(page.status, { 'content-type': 'text/plain' }).end(page.text),
  )
  const task = await world.addTask({
    schedule: every(MINUTE),
    watch: { source: { kind: 'url', url }, stopAfterReport },
  })
  return { world, page, task, url }
}

test('a page that stays the same for 100 checks costs one model call, one session and one notice', async () => {
  const { world } = await watching()
  await world.startRunner()
  await world.advance(100 * MINUTE)
  expect((await world.runs()).map(({ status, count }) => [status, count])).toEqual([
    ['done', 1],
    ['quiet', 99],
  ])
  const made = [
    world.provider.requests,
    await world.rows('sessions'),
    await takeNotices(world.store),
  ]
  expect(made.map(({ length }) => length)).toEqual([1, 1, 1])
})

test('a failed check is no change, and a change comes up again after its run failed', async () => {
  const { world, page, task } = await watching(true)
  const check = async () => (await world.runNow(task.id)).status
  await check()
  page.status = 404
  expect(await check()).toBe('failed')
  page.status = 200
  expect(await check()).toBe('quiet')

  page.text = 'Price: 8'
  world.state.script = () => ({ status: 401 })
  expect(await check()).toBe('failed')
  expect((await world.progress(task.id)).finished).toBe(false)
  world.state.script = () => 'Cheaper.'
  expect(await check()).toBe('done')
  expect(world.provider.requests.at(-1)!.prompt).toContain('-Price: 10\n+Price: 8')
  expect(await world.progress(task.id)).toMatchObject({ finished: true, nextDueAt: null })
})

test('a watch waits for the network, and being offline does not pause it', async () => {
  const { world, task } = await watching()
  const observe: typeof world.hostTools.observe = async (...input) =>
    world.state.online
      ? world.hostTools.observe(...input)
      : { status: 'error', text: 'Error: No network.', fault: 'offline' }
  world.state.online = false
  await world.startRunner({ hostTools: { ...world.hostTools, observe } })
  await world.advance(7 * MINUTE + SECOND)
  expect((await world.progress(task.id)).pausedByFailures).toBe(false)
  world.state.online = true
  await world.advance(10 * SECOND)
  expect((await world.runs()).at(-1)!.status).toBe('done')
})

test('a watch tries again when its site is down for a moment', async () => {
  const { world, page } = await watching()
  page.status = 503
  await world.startRunner()
  await world.advance(MINUTE + SECOND)
  page.status = 200
  await world.advance(5 * SECOND)
  expect(await world.runs()).toMatchObject([{ status: 'done', retries: [{ stepKey: '@watch' }] }])
})

test('the first check of another source is no change', async () => {
  const { world, page, task, url } = await watching(true)
  await world.runNow(task.id)
  page.text = 'In stock: no'
  const source = { kind: 'url', url: `${url}stock` } as const
  await saveTask(world, { ...task, watch: { source, stopAfterReport: true } })
  await world.runNow(task.id)
  expect(world.provider.requests[1]!.prompt).not.toContain('Price')
  expect((await world.progress(task.id)).finished).toBe(false)
  expect((await world.runNow(task.id)).status).toBe('quiet')
})

test('retrying an old check tells of the change that it saw, and does not move the watch back', async () => {
  const { world, page, task } = await watching()
  await world.runNow(task.id)
  page.text = 'Price: 8'
  world.state.script = (_, index) => (index === 1 ? { status: 401 } : 'Cheaper.')
  const failed = await world.runNow(task.id)
  page.text = 'Price: 5'
  await world.runNow(task.id)
  await world.finish(await retryRun(world, failed.id))
  expect(world.provider.requests[3]!.prompt).toContain('-Price: 10\n+Price: 8')
  expect((await world.runNow(task.id)).status).toBe('quiet')
})
