import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { readAttachment } from '@core/api/calls'
import { callHost } from '@core/api/client'
import { createHostTools } from '@core/api/tools'
import { createModels } from '@core/llm'
import { effectiveAccess, hostAccess } from '@core/policy/access'
import { createScheduler } from '@core/runner/scheduler'
import type { NewEvent } from '@core/schema'
import { everyRow } from '@core/store/transact'
import { noteExistingFiles } from '@core/tasks/file-trigger'
import { setTaskEnabled } from '@core/tasks/save'
import { planImport } from '@core/transfer/import'
import { systemClock } from '@core/util/clock'
import { dispatch } from '@host/events/dispatch'
import { createOutputTracker } from '@host/events/files/own-output'
import { createScanner } from '@host/events/files/scan'
import { admit } from '@host/events/inbox'
import type { TaskListener } from '@host/events/listener'
import { readCursor, readCursors, writeCursors } from '@host/events/listener-state'
import { openHost } from '@host/host'
import { makePdf } from '../support/documents'
import { tempFolder } from '../support/folder'
import { startProvider, type Script } from '../support/provider'

const LONG_AGO = new Date('2020-01-01')

interface Setup {
  /** The files that are there when the task is saved. */
  before?: string[]
  script?: Script
  withAccess?: boolean
  task?: object
}

/** A real host and folder. The test says when Zod looks, and how much time has passed. */
async function watching({ before = [], script, withAccess = true, task: keys }: Setup = {}) {
  const outside = fs.realpathSync(tempFolder())
  const folder = join(outside, 'in')
  const at = (name: string) => join(folder, name)
  function put(name: string, content: string | Buffer = `This is ${name}.`) {
    fs.mkdirSync(dirname(at(name)), { recursive: true })
    fs.writeFileSync(at(name), content)
  }
  fs.mkdirSync(folder)
  before.forEach((name) => put(name))

  const provider = await startProvider(script)
  const host = await openHost({
    ...{ home: join(outside, 'home'), holder: 'daemon', log: console },
    env: { ...provider.env, PATH: process.env.PATH, TERM: 'dumb', HOME: outside },
    confirm: async () => false,
    openExternal: async () => {},
  })
  onTestFinished(() => Promise.all([host.close(), provider.close()]).then())
  const { context, store, fetch: hostFetch } = host
  const { db } = context
  const ctx = { store, hostFetch, clock: systemClock }
  const spec = {
    name: 'Inbox',
    'on-file': folder,
    ...(keys && 'command' in keys ? {} : { prompt: 'Go' }),
    ...keys,
  }
  await (await planImport(ctx, JSON.stringify({ tasks: [spec] }))).apply({ withAccess })
  const task = (await everyRow(store, 'tasks'))[0]!

  const events: (NewEvent & { skip?: string })[] = []
  const listener = {
    ...{ context, hostFetch, task, schedule: task.schedule, since: task.anchorAt },
    report: vi.fn(),
    cursors: {
      get: (name) => readCursor(db(), task.id, name),
      all: () => readCursors(db(), task.id),
      set: (changes) => db().transaction(() => writeCursors(db(), task.id, changes))(),
    },
    readFile: (name, bytes) => readAttachment(hostFetch, new File([new Uint8Array(bytes)], name)),
    async accept(event, options) {
      const { status } = admit(db(), { task, event, ...options }, Date.now())
      if (status === 'accepted') events.push({ ...event, skip: options?.skip })
      return status
    },
  } as Partial<TaskListener<'file'>> as TaskListener<'file'>
  let elapsedMs = 0
  let scanner = createScanner(listener, () => elapsedMs)
  const scheduler = createScheduler({
    ...ctx,
    models: createModels(ctx),
    hostTools: createHostTools(hostFetch),
    runner: 'command',
    isPreferred: () => true,
    onError: (error) => expect.unreachable(String(error)),
  })

  /** Looks once, this much later, and gives the files that became events. */
  async function look(afterMs = 0) {
    const seen = events.length
    elapsedMs += afterMs
    await scanner.scan()
    return events.slice(seen).map(({ summary, skip }) => (skip ? `skipped ${summary}` : summary))
  }
  const settle = async () => [...(await look()), ...(await look(3_000))].sort()
  async function work() {
    await dispatch({ ...context, clock: systemClock, wake() {} }, task.id)
    const queued = (await store.get('progress', task.id))!.value.open.map(({ runId }) => runId)
    for (const id of queued) await scheduler.start(id)
    return Promise.all(queued.map(async (id) => (await store.get('runs', id))!.value))
  }
  const restart = () => void (scanner = createScanner(listener, () => elapsedMs))
  return {
    ...ctx,
    context,
    task,
    folder,
    outside,
    provider,
    events,
    at,
    put,
    look,
    settle,
    work,
    restart,
    report: listener.report,
  }
}

test('a new file makes one run, with its path and its content', async () => {
  const { put, at, settle, work, provider, restart } = await watching({ before: ['old.txt'] })
  put('new.txt', 'Due in March')
  expect(await settle()).toEqual(['new.txt'])
  expect(await work()).toMatchObject([{ status: 'done' }])
  expect(provider.requests[0]!.prompt).toContain(`path: ${at('new.txt')}`)
  expect(provider.requests[0]!.prompt).toContain('Due in March')
  restart()
  expect(await settle()).toEqual([])
})

test('a file waits until it has stopped growing, and longer if its end is missing', async () => {
  const { put, at, look, events } = await watching()
  const pdf = makePdf(1)
  put('slow.txt', 'one')
  put('slow.pdf', pdf.subarray(0, 500))
  expect(await look()).toEqual([])
  fs.appendFileSync(at('slow.txt'), ' two')
  expect([await look(5_000), await look(2_000), await look(1_000)]).toEqual([[], [], ['slow.txt']])
  expect(await look(30_000)).toEqual([])
  fs.appendFileSync(at('slow.pdf'), pdf.subarray(500))
  expect([await look(), await look(3_000)]).toEqual([[], ['slow.pdf']])
  expect(events.map(({ attachments }) => attachments[0])).toMatchObject([
    { text: 'one two' },
    { text: expect.stringContaining('page 1') },
  ])
})

test('downloads and temporary files count only under their final names', async () => {
  const { put, at, look, settle } = await watching()
  const temporary = 'a.crdownload b.txt.part c.TMP d.txt~ .e.swp ~$f.docx #g# .DS_Store 4913'
  temporary.split(' ').forEach((name) => put(name))
  put('b.txt', '')
  expect([await settle(), await look(600_000)]).toEqual([[], []])
  fs.renameSync(at('a.crdownload'), at('a.txt'))
  fs.renameSync(at('b.txt.part'), at('b.txt'))
  expect(await settle()).toEqual(['a.txt', 'b.txt'])
})

test.each([
  [undefined, ['B.TXT', 'a.txt', 'c.md']],
  ['*.txt', ['B.TXT', 'a.txt']],
  ['.md, a.*', ['a.txt', 'c.md']],
  ['*.{md,csv}', ['c.md']],
  ['**/*.txt', ['B.TXT', 'a.txt', 'sub/d.txt', 'sub/deep/e.txt']],
  ['sub/*.txt', ['sub/d.txt']],
])('the pattern %s', async (match, names) => {
  const { put, settle } = await watching({ task: { match } })
  'a.txt B.TXT c.md sub/d.txt sub/deep/e.txt .git/f.txt g.download/g.txt'
    .split(' ')
    .forEach((name) => put(name))
  expect(await settle()).toEqual(names)
})

test.each(['pdf', '/in/*.pdf', '../*.pdf'])('the pattern %s is refused', (match) =>
  expect(watching({ task: { match } })).rejects.toThrow('is not a pattern'),
)

test('files that were there do not count, whatever is done to them', async () => {
  const before = ['touched', 'longer', 'renamed', 'locked']
  const { at, settle } = await watching({ before, task: { match: '**' } })
  fs.utimesSync(at('touched'), new Date(), new Date(Date.now() + 5_000))
  fs.appendFileSync(at('longer'), ' And more.')
  fs.mkdirSync(at('sub'))
  fs.renameSync(at('renamed'), at('sub/other'))
  fs.chmodSync(at('locked'), 0o444)
  expect([await settle(), await settle()]).toEqual([[], []])
})

test('with no baseline, what has come since the task was saved counts', async () => {
  const { context, outside, at, settle, task } = await watching({ before: ['old.txt'] })
  context.db().exec('DELETE FROM cursors')
  const moved = join(outside, 'moved.txt')
  fs.writeFileSync(moved, 'From an archive')
  await vi.waitUntil(
    () => (fs.utimesSync(moved, LONG_AGO, LONG_AGO), fs.statSync(moved).ctimeMs > task.anchorAt),
  )
  fs.renameSync(moved, at('moved.txt'))
  expect(await settle()).toEqual(['moved.txt'])
})

test('a name that was used before counts again, even with the same size and time', async () => {
  const { put, at, outside, look, settle, restart } = await watching({ before: ['scan'] })
  const scan = async (content: string) => {
    put('scan', content)
    fs.utimesSync(at('scan'), LONG_AGO, LONG_AGO)
    restart()
    return settle()
  }
  expect([await scan('The first page.'), await scan('The other page.')]).toEqual([
    ['scan'],
    ['scan'],
  ])
  fs.renameSync(at('scan'), join(outside, 'scan'))
  await look()
  await vi.waitUntil(() => Date.now() > fs.statSync(join(outside, 'scan')).ctimeMs + 20)
  fs.renameSync(join(outside, 'scan'), at('scan'))
  expect(await settle()).toEqual(['scan'])
})

test('a file that cannot be read, or is too large, makes a run that says so', async () => {
  const { put, at, look, work, provider } = await watching()
  put('broken.png')
  put('empty.txt', '')
  put('huge.txt')
  fs.truncateSync(at('huge.txt'), 26_000_000)
  await look()
  await look(60_000)
  const notes = (await work()).flatMap((run) => run.notes).join('\n')
  for (const why of ['broken.png cannot be read', 'empty.txt is empty', 'the limit is 25 MB']) {
    expect(notes).toContain(why)
    expect(provider.requests.some(({ prompt }) => prompt.includes(why))).toBe(true)
  }
})

test('links are not followed, and one that matches is recorded as skipped', async () => {
  const { at, outside, settle, events } = await watching({ task: { match: '**/*.txt' } })
  fs.writeFileSync(join(outside, 'private.txt'), 'Not for the task')
  fs.symlinkSync(join(outside, 'private.txt'), at('link.txt'))
  fs.symlinkSync(outside, at('up'))
  expect(await settle()).toEqual(['skipped link.txt'])
  expect(events[0]!.attachments).toEqual([])
})

test.skipIf(process.platform !== 'linux')('a name that is not UTF-8 is reported', async () => {
  const { at, settle, report } = await watching()
  fs.writeFileSync(Buffer.from(at('caf\xe9.txt'), 'latin1'), 'From an old zip')
  expect(await settle()).toEqual([])
  expect(report).toHaveBeenLastCalledWith(expect.stringContaining('Rename these files'))
})

test('a folder that goes away is reported, and replays nothing when it is back', async () => {
  const { put, folder, look, settle } = await watching({ before: ['old.txt'] })
  put('done.txt')
  await settle()
  fs.renameSync(folder, `${folder}.away`)
  await expect(look()).rejects.toThrow('is missing')
  fs.mkdirSync(folder)
  await expect(look()).rejects.toThrow('mount that')
  put('stray.txt')
  expect([await settle(), await settle()]).toEqual([['stray.txt'], []])

  // A network drive comes back with other inodes.
  fs.rmSync(folder, { recursive: true })
  fs.mkdirSync(`${folder}.filler`)
  fs.cpSync(`${folder}.away`, folder, { recursive: true, preserveTimestamps: true })
  put('new.txt')
  expect(await settle()).toEqual(['new.txt'])
})

test('files that came while the task was switched off do not count', async () => {
  const world = await watching()
  const off = await setTaskEnabled(world, world.task.id, false)
  world.put('meanwhile.txt')
  await noteExistingFiles(world.hostFetch, await setTaskEnabled(world, off.id, true), off)
  world.put('after.txt')
  expect(await world.settle()).toEqual(['after.txt'])
})

test('among 10,000 files a new one is found, and a look that finds nothing writes nothing', async () => {
  const before = Array.from({ length: 10_000 }, (_, n) => `${n}.txt`)
  const { put, look, settle, context } = await watching({ before })
  put('new.txt')
  expect(await settle()).toEqual(['new.txt'])
  const changes = context.db().prepare('SELECT total_changes()').pluck()
  const written = changes.get()
  await look()
  expect(changes.get()).toBe(written)
}, 120_000)

describe('access', () => {
  test('the folder is read only while it is allowed', async () => {
    await expect((await watching({ withAccess: false })).look()).rejects.toThrow('declined')
    const { hostFetch, folder, look } = await watching()
    await callHost(hostFetch, 'POST /api/folders/remove', { path: folder })
    await expect(look()).rejects.toThrow('not an allowed folder')
  })

  test('the folder joins those that a task is kept to, and narrows no other task', async () => {
    const { task, folder } = await watching()
    expect(effectiveAccess(task, null).map(({ id }) => id)).toContain(`folder:${folder}`)
    expect(hostAccess(effectiveAccess(task, null))).toMatchObject({ folders: [] })
    const kept = hostAccess(effectiveAccess({ ...task, folders: ['/out'] }, null))
    expect(kept.folders).toEqual(['/out', folder])
  })
})

describe("the task's own output", () => {
  test('what its tools write, edit and move does not count, nor what Undo puts back', async () => {
    const toolCalls = [
      { name: 'write_file', arguments: { path: 'summary.txt', content: 'Short' } },
      { name: 'edit_file', arguments: { path: 'a.txt', old: 'This', new: 'That' } },
      { name: 'move_file', arguments: { from: 'a.txt', to: 'done/' } },
    ]
    const { put, at, settle, work, restart, hostFetch } = await watching({
      script: (_, index) => (index === 0 ? { toolCalls } : 'Done.'),
      task: { match: '**', allow: ['write_file', 'move_file'] },
    })
    put('a.txt')
    await settle()
    const [run] = await work()
    expect(fs.readFileSync(at('done/a.txt'), 'utf8')).toBe('That is a.txt.')
    put('b.txt')
    restart()
    expect(await settle()).toEqual(['b.txt'])
    await callHost(hostFetch, 'POST /api/undo', { runId: run!.id })
    expect([fs.existsSync(at('a.txt')), await settle()]).toEqual([true, []])
  })

  test('nor does a write whose end a crash cut off', async () => {
    const { put, settle, work, restart, context } = await watching()
    put('a.txt')
    await settle()
    const step = { runId: (await work())[0]!.id, key: 'main/0/0' }
    const access = { grants: [], folders: [] }
    const call = { name: 'write_file', arguments: { path: 'out.txt' }, access, step, key: 'k' }
    await new Promise<void>((crash) => {
      void createOutputTracker(context).during(
        call,
        () => (put('out.txt'), crash(), new Promise(() => {})),
      )
    })
    put('b.txt')
    restart()
    expect(await settle()).toEqual(['b.txt'])
  })

  /** Lets Zod look and work until nothing more happens. */
  async function playOut(command: string, names: string[]) {
    const { put, settle, work } = await watching({ task: { command: `cd in; ${command}` } })
    names.forEach((name) => put(name))
    const all: string[] = []
    for (let round = 0; round < 12; round++) {
      all.push(...(await settle()))
      for (const run of await work()) expect(run.status).toBe('done')
    }
    return all
  }

  test("nor a file that its command names, or makes from the run's file", async () => {
    const command = 'date >> log.txt; cp "$ZOD_EVENT_PATH"{,.bak}; echo more >> "$ZOD_EVENT_PATH"'
    expect(await playOut(command, ['a.txt'])).toEqual(['a.txt'])
  })

  test('a command that writes a new name each time is found out, and that is recorded', async () => {
    const output = expect.stringMatching(/^out/)
    expect(await playOut('date > "out$$"', ['a.txt'])).toEqual([
      ...['a.txt', output, output],
      expect.stringMatching(/^skipped out/),
    ])
  })

  test("someone else's files among such output are not left out with it", async () => {
    const others = '[ "$ZOD_EVENT_NAME" != a.txt ] || for n in 1 2 3 4; do echo $n > "n$n"; done'
    const all = await playOut(`${others}; date > "out$$"`, ['a.txt'])
    expect(all).toEqual(expect.arrayContaining(['n1', 'n2', 'n3', 'n4']))
    // Each run has written a file, and each of those has been run or skipped, so it has ended.
    const runs = all.filter((name) => !name.startsWith('skipped'))
    expect(all.filter((name) => name.includes('out'))).toHaveLength(runs.length)
  })

  test('files that someone else drops during a command all count', async () => {
    const command = '[ "$ZOD_EVENT_NAME" != a.txt ] || for n in 1 2 3; do echo $n > "n$n"; done'
    expect((await playOut(command, ['a.txt'])).sort()).toEqual(['a.txt', 'n1', 'n2', 'n3'])
  })
})
