import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { decide, runNow } from '@core/actions/runs'
import { backUpNow, restoreBackup, setWebhook } from '@core/api/calls'
import { addChannel } from '@core/delivery/channels/manage'
import { read } from '@core/store/transact'
import { call, every, HOUR, MINUTE, rounds, SECOND, testWorld } from '../core/world'
import { gate } from '../support/gate'
import { listen } from '../support/site'
import { put } from '../store/rows'
import { command } from './profile'

const APPEND = rounds(
  call('write_file', { path: 'log.txt', content: 'line\n', append: true }),
  'Done.',
)
const granted = { grants: ['write_file'] }

/** A daemon whose tasks append a line, and a command beside it that backs up and restores. */
async function daemonAndCommand() {
  const world = await testWorld(APPEND)
  const now = vi.spyOn(Date, 'now').mockImplementation(world.clock.now)
  onTestFinished(() => now.mockRestore())
  const { home } = world.host.context
  const { hostFetch } = await command(home)
  const log = join(world.folder, 'log.txt')
  return {
    ...world,
    lines: () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n').length - 1 : 0),
    backUp: async () => (await backUpNow(hostFetch)).name,
    /** With `damaged`, the profile that is replaced cannot say what has run. */
    async restore(name: string, damaged = false) {
      if (damaged) {
        world.host.context.db().pragma('wal_checkpoint(TRUNCATE)')
        writeFileSync(join(home, 'zod.sqlite'), 'junk'.repeat(2_000))
      }
      return (await restoreBackup(hostFetch, name)).notes.join(' ')
    },
  }
}

test.each([false, true])(
  'what ran after the backup is accounted for, and does not run again (damaged: %s)',
  async (damaged) => {
    const world = await daemonAndCommand()
    const at = world.clock.now() + 10 * MINUTE
    const hourly = await world.addTask({ ...granted, name: 'Hourly', catchUp: 'all' })
    const once = await world.addTask({ ...granted, name: 'Once', schedule: { kind: 'once', at } })
    await world.addTask({ ...granted, schedule: { kind: 'after', taskId: once.id } })
    const timer = { message: 'Tea', dueAt: at, sessionId: null }
    await put(
      world.store,
      'timers',
      { ...timer, id: 'one', everyMs: null },
      { ...timer, id: 'many', everyMs: HOUR },
    )
    const name = await world.backUp()
    const runner = await world.startRunner()
    await world.advance(3 * HOUR + MINUTE)
    expect(world.lines()).toBe(5)
    const spent = await world.rows('spend')

    const notes = await world.restore(name, damaged)
    await runner.tick()
    await world.advance(MINUTE)
    expect(world.lines()).toBe(5)
    expect(await world.rows('messages')).toMatchObject([{ sessionId: 'alerts' }])
    expect(
      (await world.runs()).map(({ title, status, count }) => [title, status, count]).sort(),
    ).toEqual([
      ['Hourly', 'skipped', 3],
      ['Once', 'skipped', 1],
    ])
    expect(await world.rows('timers')).toMatchObject([{ id: 'many', dueAt: at + 3 * HOUR }])
    expect(notes).toMatch(/skipped, not run again: .*"Hourly".*Skipped 2 reminders/)
    expect(await world.rows('notices')).toMatchObject([{ title: 'A backup was restored' }])
    expect(await world.rows('spend')).toEqual(damaged ? [] : spent)
    expect(notes.includes('What was spent after the backup is not known')).toBe(damaged)

    await world.advance(HOUR)
    expect(world.lines()).toBe(6)
    expect((await world.progress(hourly.id)).lastRun?.status).toBe('done')
  },
)

test('a due time that had not run is still caught up', async () => {
  const world = await daemonAndCommand()
  await world.addTask({ ...granted, schedule: { kind: 'once', at: world.clock.now() + MINUTE } })
  const name = await world.backUp()
  await world.advance(HOUR)
  expect(await world.restore(name)).not.toContain('skipped')
  await world.startRunner()
  expect(world.lines()).toBe(1)
})

test('an answered request does not come back, and an unanswered one stays', async () => {
  const world = await daemonAndCommand()
  const ask = async (name: string) => world.runNow((await world.addTask({ name })).id)
  const [answered, approved, open] = [
    await ask('Answered'),
    await ask('Approved'),
    await ask('Open'),
  ]
  await world.addTask({ ...granted, schedule: { kind: 'after', taskId: approved.taskId! } })
  await decide(world, approved.id, 'once')
  const name = await world.backUp()
  await decide(world, answered.id, 'once')
  const runner = await world.startRunner()
  expect(world.lines()).toBe(3)

  expect(await world.restore(name)).toContain('Cancelled 2 runs')
  await runner.tick()
  await world.advance(MINUTE)
  expect(world.lines()).toBe(3)
  const runs = await Promise.all([answered, approved, open].map(({ id }) => world.run(id)))
  expect(runs.map(({ status }) => status)).toEqual(['cancelled', 'cancelled', 'waiting'])
  expect(runs[0]!.error?.message).toContain('backup that was restored')
})

test('a run that is under way during the restore acts no further', async () => {
  const world = await daemonAndCommand()
  const answer = gate()
  world.state.script = async (request, index) => (await answer.opened, APPEND(request, index))
  const { id } = await runNow(world, (await world.addTask(granted)).id)
  await world.runner().tick()
  await expect.poll(() => world.provider.requests).toHaveLength(1)
  await world.restore(await world.backUp())
  answer.open()
  await world.advance(MINUTE)
  expect([world.lines(), (await world.run(id)).status]).toEqual([0, 'cancelled'])
})

test.each([
  [false, 'sent'],
  [true, 'failed'],
])('a webhook that was pending is not posted again (damaged: %s)', async (damaged, state) => {
  const world = await daemonAndCommand()
  let posts = 0
  const site = await listen(
    (_, response) => void response.writeHead(++posts === 1 ? 503 : 200).end(),
  )
  onTestFinished(site.close)
  const task = await world.addTask({ ...granted, webhook: { format: 'json' } })
  await setWebhook(world.host.fetch, task.id, site.origin)
  const { id } = await world.runNow(task.id)
  const name = await world.backUp()
  const runner = await world.startRunner()
  await world.advance(10 * SECOND)
  expect(posts).toBe(2)

  await world.restore(name, damaged)
  await runner.tick()
  await world.advance(5 * MINUTE)
  expect([posts, (await read(world.store, 'runs', id))?.webhook?.state]).toEqual([2, state])
})

test('a channel keeps what it had waiting at a restore, and gets nothing twice', async () => {
  const world = await daemonAndCommand()
  const heard: unknown[] = []
  let status = 503
  const site = await listen(({ headers }, response) => {
    if (status === 200) heard.push(headers['idempotency-key'])
    response.writeHead(status).end()
  })
  onTestFinished(site.close)
  await addChannel(
    { ...world, hostFetch: world.host.fetch },
    { kind: 'json', input: { url: site.origin } },
  )
  const task = await world.addTask({ ...granted, enabled: false, send: ['json'] })
  const before = await world.runNow(task.id)
  const name = await world.backUp()
  status = 200
  const runner = await world.startRunner()
  await world.advance(10 * SECOND)
  status = 503
  const after = await world.runNow(task.id)

  await world.restore(name)
  status = 200
  await runner.tick()
  await world.advance(5 * MINUTE)
  expect(heard).toEqual([before, after].map(({ id }) => expect.stringContaining(id)))
})

test('a watch does not act twice on one change', async () => {
  const world = await daemonAndCommand()
  const path = join(world.folder, 'watched.txt')
  writeFileSync(path, 'before')
  const watch = { source: { kind: 'path', path }, stopAfterReport: false } as const
  await world.addTask({ ...granted, watch, schedule: every(HOUR) })
  const runner = await world.startRunner()
  await world.advance(HOUR + MINUTE)
  const name = await world.backUp()
  const before = world.lines()
  writeFileSync(path, 'after')
  await world.advance(HOUR)
  expect(world.lines()).toBe(before + 1)

  await world.restore(name)
  await runner.tick()
  await world.advance(2 * HOUR)
  expect(world.lines()).toBe(before + 1)
})

test('a restore raises no false alert of silence', async () => {
  const world = await daemonAndCommand()
  await world.addTask({ ...granted, name: 'Healthy', alertAfterMs: 2 * HOUR })
  const name = await world.backUp()
  const runner = await world.startRunner()
  await world.advance(3 * HOUR + MINUTE)
  await world.restore(name)
  await runner.tick()
  expect(await world.rows('notices')).toMatchObject([{ title: 'A backup was restored' }])
})

test('a restore under a clock that is behind repeats nothing when it is put right', async () => {
  const world = await daemonAndCommand()
  await world.addTask({ ...granted, catchUp: 'all' })
  const name = await world.backUp()
  const runner = await world.startRunner()
  await world.advance(3 * HOUR + MINUTE)
  world.clock.jump(-10 * HOUR)
  await runner.tick()
  await world.restore(name)
  await runner.tick()
  world.clock.jump(10 * HOUR)
  await runner.tick()
  await world.advance(MINUTE)
  expect(world.lines()).toBe(3)
})
