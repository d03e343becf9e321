import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { takeNotices } from '@core/delivery/channels/notification'
import { keepGoing, runNow } from '@core/actions/runs'
import { allowCommands, userCommandPermission } from '@core/policy/commands'
import { saveTask } from '@core/tasks/save'
import { systemClock } from '@core/util/clock'
import type { TaskDraft } from '@core/tasks/draft'
import { call, MINUTE, rounds, testWorld } from '../core/world'
import { watching } from './support'

async function inbox(match?: string, more: Partial<TaskDraft> = {}) {
  const world = await testWorld()
  function put(name: string, text = name) {
    mkdirSync(dirname(join(world.folder, name)), { recursive: true })
    writeFileSync(join(world.folder, name), text)
  }
  const watch = await watching(world, { kind: 'path', path: world.folder, match }, more)
  /** Files have real times, so a run whose writes are to be recognised needs the real clock. */
  async function realCheck() {
    const asked = world.provider.requests.length
    const { id } = await runNow({ ...world, clock: systemClock }, watch.task.id)
    await world.runner({ runner: 'command', clock: systemClock }).start(id)
    expect((await world.run(id)).error).toBeNull()
    return namesIn(world.provider.requests[asked]?.prompt)
  }
  return { world, put, realCheck, ...watch }
}

const namesIn = (told?: string | null) => told?.match(/^[+-][^\t\n]*(?=\t)/gm) ?? null

test('a folder is compared by its files, at any depth, and only by those that fit its pattern', async () => {
  const { world, put, check } = await inbox('*.pdf')
  put('old.pdf')
  put('2026/kept.pdf')
  await check()
  for (const name of ['notes.txt', '~$draft.pdf', 'new.pdf.crdownload']) put(name)
  expect(await check()).toBeNull()
  put('2026/june/Scan.PDF')
  put('2026/kept.pdf', 'A longer text')
  rmSync(join(world.folder, 'old.pdf'))
  expect(namesIn(await check())).toEqual([
    '+2026/june/Scan.PDF',
    '-2026/kept.pdf',
    '+2026/kept.pdf',
    '-old.pdf',
  ])
})

test("a task's own writes do not wake it, but a file that came during its run does", async () => {
  const { world, put, realCheck } = await inbox(undefined, { grants: ['write_file'] })
  const write = rounds(
    call('write_file', { path: 'log.csv', content: 'b.txt', append: true }),
    'Done.',
  )
  world.state.script = write
  await realCheck()
  expect(await realCheck()).toBeNull()

  put('a.txt')
  world.state.script = (...input) => (put('b.txt'), write(...input))
  expect(await realCheck()).toEqual(['+a.txt'])
  world.state.script = write
  expect([await realCheck(), await realCheck()]).toEqual([['+b.txt'], null])
  put('log.csv', 'Edited by hand')
  expect(await realCheck()).toEqual(['-log.csv', '+log.csv'])
})

test('files that its tools or its command move away do not wake a task', async () => {
  const { world, put, realCheck } = await inbox(undefined, { grants: ['move_file'] })
  await realCheck()
  put('a.txt')
  world.state.script = rounds(call('move_file', { from: 'a.txt', to: 'done/1.txt' }), 'Done.')
  expect([await realCheck(), await realCheck()]).toEqual([['+a.txt'], null])
  put('b/c.txt')
  world.state.script = rounds(call('move_file', { from: 'b', to: 'done' }), 'Done.')
  expect([await realCheck(), await realCheck()]).toEqual([['+b/c.txt'], null])

  const byCommand = await commandInbox('mv *.txt done/; echo moved >> done/log')
  byCommand.put('done/log')
  byCommand.put('b.txt')
  expect(await byCommand.checks(3)).toEqual(['done', 'quiet', 'quiet'])
})

test('a command that keeps adding files under new names costs one more run, and a note', async () => {
  const { world, checks } = await commandInbox('mktemp out.XXXXXX')
  expect(await checks(4)).toEqual(['done', 'done', 'quiet', 'quiet'])
  const notes = (await world.runs()).flatMap((run) => run.notes)
  expect(notes.filter((note) => note.includes('out.'))).toEqual([
    expect.stringMatching(/perhaps its own work: out\./),
    expect.stringMatching(/not reported: out\./),
  ])
})

async function commandInbox(command: string) {
  const made = await inbox(undefined, { prompt: '', command })
  const { world, task, realCheck } = made
  await saveTask(world, { ...task, folders: [world.folder] })
  await allowCommands(world.host.fetch, [userCommandPermission(command)])
  async function checks(count: number) {
    for (let done = 0; done < count; done++) await realCheck()
    return (await world.runs()).map(({ status }) => status)
  }
  return { ...made, checks }
}

const ENDLESS = (_: unknown, index: number) => call('calculator', { expression: `${index} + 1` })

test('a file whose run hit the round limit is offered again', async () => {
  const { world, put, check } = await inbox(undefined, { rounds: 1 })
  await check()
  put('invoice.txt')
  world.state.script = ENDLESS
  await check()
  world.state.script = () => 'Filed.'
  const told = await check()
  expect(namesIn(told)).toEqual(['+invoice.txt'])
  expect(told).toContain('did not finish')
  expect(await check()).toBeNull()
})

test('a run that is told to keep going, and then finishes, has reported its change', async () => {
  const { world, put, task, check } = await inbox(undefined, { rounds: 1 })
  await check()
  put('invoice.txt')
  world.state.script = ENDLESS
  const stopped = await world.runNow(task.id)
  expect(stopped.notes).toContainEqual(expect.stringContaining('offer this change again'))
  world.state.script = () => 'Filed.'
  await keepGoing(world, stopped.id)
  expect(await world.finish(stopped)).toMatchObject({ reply: 'Filed.', flags: [], notes: [] })
  expect(await check()).toBeNull()
})

test('a change that three runs could not finish waits, says so, and comes with the next change', async () => {
  const { world, put, check } = await inbox(undefined, { rounds: 1 })
  await check()
  put('invoice.txt')
  world.state.script = ENDLESS
  await world.startRunner()
  await world.advance(10 * MINUTE)
  const scheduled = (await world.runs()).filter(({ trigger }) => trigger === 'schedule')
  expect(scheduled.map(({ status, count }) => `${count} ${status}`)).toEqual([
    ...Array(3).fill('1 done'),
    '7 quiet',
  ])
  const notices = await takeNotices(world.store)
  expect(notices.filter(({ body }) => body.includes('stopped offering'))).toHaveLength(1)

  world.state.script = () => 'Filed.'
  put('receipt.txt')
  await world.advance(MINUTE)
  expect(namesIn(world.provider.requests.at(-1)!.prompt)!.sort()).toEqual([
    '+invoice.txt',
    '+receipt.txt',
  ])
  expect(await check()).toBeNull()
})
