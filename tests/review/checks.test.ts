import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { failedChecks } from '@core/runs/checks'
import type { Checks } from '@core/schema'
import { call, rounds, testWorld } from '../core/world'

test.each<[Checks, string, string[]]>([
  [{ contains: ['total: 5'] }, '**Total:**\u00a05', []],
  [{ contains: ['Café'] }, 'CAFE\u0301', []],
  [{ contains: ['https://a.example'] }, '[A](https://a.example)', []],
  [{ contains: ['a.b', '(c'] }, 'axb (c', ['The answer lacks "a.b".']],
  [
    { lacks: ['sorry', '**'] },
    'I am **sorry**',
    ['The answer contains "sorry".', 'The answer contains "**".'],
  ],
  [{ minLength: 3, maxLength: 3 }, '**a😀c**', []],
  [{ minLength: 4 }, 'abc', ['The answer has 3 characters, and needs 4.']],
  [{ maxLength: 2 }, 'abc', ['The answer has 3 characters, and may have 2.']],
])('%j on %j', (checks, reply, failed) => {
  expect(failedChecks(checks, { status: 'done', reply, plan: null }, [])).toEqual(failed)
})

test('a run that fails a check is flagged, and says which', async () => {
  const world = await testWorld(rounds(call('calculator', { expression: '6*7' }), 'It is 42.'))
  const task = await world.addTask({ checks: { contains: ['42'], calls: ['calculator'] } })
  expect(await world.runNow(task.id)).toMatchObject({ status: 'done', flags: [], notes: [] })
  world.state.script = () => 'It is 41.'
  expect(await world.runNow(task.id)).toMatchObject({
    status: 'done',
    flags: ['check-failed'],
    notes: ['The answer lacks "42".', 'It made no call to calculator that worked.'],
  })
  const bodies = (await world.rows('notices')).map(({ body }) => body)
  expect(bodies).toContain('Finished with problems. It is 41.')
})

test('a quiet run is held only to its tools', async () => {
  const quiet = call('end_run', { outcome: 'quiet', reason: 'Same.' })
  const world = await testWorld(rounds(call('current_time'), quiet))
  const checks = { contains: ['price'], calls: ['current_time'] }
  const task = await world.addTask({ onlyIfNews: true, checks })
  expect((await world.runNow(task.id)).status).toBe('quiet')
  world.state.script = () => quiet
  expect(await world.runNow(task.id)).toMatchObject({ status: 'done', flags: ['check-failed'] })
})

test('a failed check does not have a watch offer its change again, and no change fails none', async () => {
  const world = await testWorld()
  const path = join(world.folder, 'watched.txt')
  writeFileSync(path, 'one')
  const watch = { source: { kind: 'path' as const, path }, stopAfterReport: false }
  const task = await world.addTask({ watch, checks: { calls: ['notify'] } })
  expect((await world.runNow(task.id)).flags).toEqual(['check-failed'])
  expect(await world.runNow(task.id)).toMatchObject({ status: 'quiet', flags: [] })
})

test.each<[Checks, string]>([
  [{ contains: [' '] }, 'needs a text'],
  [{ minLength: 5, maxLength: 4 }, 'above the longest'],
  [{ maxLength: NaN }, 'whole number'],
  [{ contains: ['no errors'], lacks: ['Error'] }, 'cannot contain "no errors"'],
])('checks that no run could pass are refused: %j', async (checks, message) => {
  await expect((await testWorld()).addTask({ checks })).rejects.toThrow(message)
})

test('a watch that stops after its report does so when that fails a check', async () => {
  const world = await testWorld()
  const path = join(world.folder, 'watched.txt')
  const watch = { source: { kind: 'path' as const, path }, stopAfterReport: true }
  const task = await world.addTask({ watch, checks: { contains: ['price'] } })
  for (const text of ['one', 'two']) {
    writeFileSync(path, text)
    await world.runNow(task.id)
  }
  expect((await world.progress(task.id)).finished).toBe(true)
})
