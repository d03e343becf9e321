import { expect, test } from 'vitest'
import { decide, retryRun } from '@core/actions/runs'
import { deleteHarness, saveHarness, undeleteHarness } from '@core/harness/save'
import { effectiveAccess } from '@core/policy/access'
import { changeTaskGrants } from '@core/policy/grants'
import { changesIn, goBackTo, readVersions } from '@core/review/versions'
import { describeVersion } from '@core/runs/report'
import type { Task } from '@core/schema'
import { read, transact } from '@core/store/transact'
import { draftOfTask, type TaskDraft } from '@core/tasks/draft'
import { deleteTask, saveTask, setTaskEnabled } from '@core/tasks/save'
import { exportProfile } from '@core/transfer/export'
import { planImport } from '@core/transfer/import'
import { call, DAY, every, rounds, testWorld, type World } from '../core/world'

const api = (world: World) => ({ ...world, hostFetch: world.host.fetch })
const current = async (world: World, { id }: Task) => (await read(world.store, 'tasks', id))!
const edit = async (world: World, task: Task, change: Partial<TaskDraft>) =>
  saveTask(world, { ...draftOfTask(await current(world, task)), ...change })
const load = async (world: World, text: string) =>
  (await planImport(api(world), text)).apply({ withAccess: true })

async function history(world: World, task: Task) {
  const versions = await readVersions(world.store, 'tasks', await current(world, task))
  const known = { harnesses: [], providers: [] }
  return versions.map((version, n) => ({
    ...version,
    ...changesIn(version, versions[n + 1], known),
  }))
}

test('each save that changes a task is a version, with who made it and a diff', async () => {
  const world = await testWorld()
  const task = await world.addTask({ name: 'Brief', prompt: 'One.\nTwo.' })
  await edit(world, task, {})
  await setTaskEnabled(world, task.id, false)
  await edit(world, task, { prompt: 'One.\nThree.' })
  world.state.script = rounds(call('edit_task', { id: task.id, prompt: 'By the agent.' }), 'Done.')
  await world.finish(await decide(world, (await world.chat('Change it.')).id, 'once'))
  await load(world, 'tasks:\n  - {name: Brief, prompt: From a file., every: 2h}')
  await changeTaskGrants(world, task.id, { add: ['write_file'] })

  const versions = await history(world, task)
  expect(versions.map(({ number, author }) => [number, author])).toEqual([
    [5, 'user'],
    [4, 'import'],
    [3, 'agent'],
    [2, 'user'],
    [1, 'user'],
  ])
  expect(versions[0]!.keys).toEqual(['allow'])
  expect(versions[3]!.diff).toBe(' prompt: |-\n   One.\n-  Two.\n+  Three.')
  expect(describeVersion(await world.runNow(task.id))).toBe('Version 5')

  await deleteTask(world, task.id)
  expect(await world.rows('versions')).toEqual([])
})

test('going back is a new version, which restores the schedule and no revoked grant', async () => {
  const world = await testWorld()
  const task = await world.addTask({ prompt: 'Old.', grants: ['write_file'] })
  await changeTaskGrants(world, task.id, { remove: ['write_file'] })
  const first = (await history(world, task)).at(-1)!
  await expect(goBackTo(api(world), first)).rejects.toThrow('differs only in its grants')
  await edit(world, task, { prompt: 'New.', schedule: every(DAY), instructions: 'Shout.' })

  expect(await goBackTo(api(world), first)).toEqual({
    number: 4,
    notes: ['Its grants stay as they are now.'],
  })
  expect(await current(world, task)).toEqual({ ...task, grants: [], version: 4 })
  expect((await world.progress(task.id)).nextDueAt).toBe(world.clock.now() + DAY / 24)
  expect((await history(world, task))[0]).toMatchObject({ restores: 1 })
})

test('a task from before versions keeps what it was as version 1', async () => {
  const world = await testWorld()
  const task = await world.addTask({ prompt: 'Old.' })
  await transact(world.store, async (tx) => {
    tx.put('tasks', { ...task, version: undefined })
    tx.delete('versions', (await world.rows('versions'))[0]!.id)
  })
  expect(await history(world, task)).toMatchObject([{ number: 1, author: 'unknown' }])
  expect(describeVersion(await world.runNow(task.id))).toBe('Version 1')
  await edit(world, task, { prompt: 'New.' })
  expect(await history(world, task)).toMatchObject([
    { number: 2, diff: '-prompt: Old.\n+prompt: New.' },
    { number: 1, author: 'unknown' },
  ])
})

test('a harness has versions too, which its runs name and an undone delete brings back', async () => {
  const world = await testWorld()
  const stepsOf = (prompt: string) => [{ name: 'a', kind: 'agent' as const, prompt }]
  const first = await saveHarness(world, { name: 'H', description: '', steps: stepsOf('One') })
  const second = await saveHarness(world, { ...first, steps: stepsOf('Two') })
  const restored = await undeleteHarness(world, second, await deleteHarness(world, second.id))
  expect(restored.version).toBe(2)

  await goBackTo(api(world), (await readVersions(world.store, 'harnesses', restored))[1]!)
  const run = await world.runNow((await world.addTask({ harnessId: first.id })).id)
  expect(describeVersion(run)).toBe('Version 1, harness version 3')
  expect(world.provider.requests[0]!.prompt).toMatch(/^One/)
})

test('an export carries the history, and loses none where both sides have edited', async () => {
  const [mine, theirs] = [await testWorld(), await testWorld()]
  const task = await edit(theirs, await theirs.addTask({ prompt: 'One.' }), { prompt: 'Two.' })
  await load(mine, await exportProfile(theirs.store, 0))
  expect(await history(mine, task)).toMatchObject(await history(theirs, task))

  await mine.advance(1_000)
  await edit(mine, task, { prompt: 'Mine.' })
  await theirs.advance(2_000)
  await edit(theirs, task, { prompt: 'Theirs.' })
  await load(mine, await exportProfile(theirs.store, 0))
  expect(
    (await history(mine, task)).map(({ number, author, content }) => [
      number,
      author,
      (content as Task).prompt,
    ]),
  ).toEqual([
    [4, 'import', 'Theirs.'],
    [3, 'user', 'Theirs.'],
    [3, 'user', 'Mine.'],
    [2, 'user', 'Two.'],
    [1, 'user', 'One.'],
  ])
})

test('going back to an imported version gives no access that the preview did not show', async () => {
  const [mine, theirs] = [await testWorld(), await testWorld()]
  const old = await theirs.addTask({ prompt: 'Read https://old.example', tools: ['fetch_url'] })
  const task = await edit(theirs, old, { prompt: 'Harmless.' })
  await load(mine, await exportProfile(theirs.store, 0))
  const { notes } = await goBackTo(api(mine), (await history(mine, task))[1]!)
  expect(notes).toEqual([expect.stringContaining('it may not fetch old.example')])
  expect(effectiveAccess(await current(mine, task), null)).toEqual([])
})

test('a run that is retried under new settings names their version', async () => {
  const world = await testWorld(() => ({ status: 400 }))
  const task = await world.addTask()
  const { id } = await world.runNow(task.id)
  expect(describeVersion(await world.finish(await retryRun(world, id)))).toBe('Version 1')
  await edit(world, task, { instructions: 'Shout.' })
  expect(describeVersion(await world.finish(await retryRun(world, id)))).toBe('Version 2')
})
