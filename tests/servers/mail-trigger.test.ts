import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { callHost } from '@core/api/client'
import { newDraft } from '@core/tasks/draft'
import { prepareMailTrigger } from '@core/tasks/mail-trigger'
import { saveTask } from '@core/tasks/save'
import { startEvents } from '@host/listeners'
import { openShell } from '../cli/shell'
import { DAY, testWorld } from '../core/world'
import { PASSWORD, startDovecot, startMailpit, startRelay } from './support/mail'

let dovecot: Awaited<ReturnType<typeof startDovecot>>
beforeAll(async () => void (dovecot = await startDovecot()))
afterAll(() => dovecot.close())

const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 30_000, interval: 20 })

/** The listeners' waits are a twentieth as long. */
const hurried = {
  now: Date.now,
  after(ms: number, callback: () => void) {
    const timer = setTimeout(callback, ms / 20)
    return () => clearTimeout(timer)
  },
}

/** Real listeners and no runner, so each event stays as the run that it queued. */
async function setUp() {
  const world = await testWorld()
  const box = dovecot.mailbox()
  const relay = await startRelay(dovecot.port)
  onTestFinished(relay.close)
  const imap = `imap://${box.address}@127.0.0.1:${relay.port}`
  const addAccount = (password = PASSWORD) =>
    callHost(world.host.fetch, 'POST /api/mail/add', { name: 'work', imap, password, test: false })
  await addAccount()

  async function addTask(filters = {}, { isMarked = true, ...more } = {}) {
    const id = crypto.randomUUID()
    const draft = {
      id,
      enabled: true,
      schedule: { kind: 'mail' as const, account: 'work', ...filters },
    }
    if (isMarked) await prepareMailTrigger(world.host.fetch, draft, undefined)
    const clock = hurried
    return saveTask(
      { ...world, clock },
      newDraft({ ...draft, name: id, prompt: 'File it.', ...more }),
    )
  }

  function listen() {
    const events = startEvents(world.host, { clock: hurried })
    onTestFinished(events.close)
    return events
  }

  /** Subjects in the order of arrival, each with its reason if it was skipped. */
  async function seen({ id }: { id: string }) {
    const order = world.host.context.db().prepare('SELECT run FROM inbox WHERE task = ? ORDER BY n')
    const runs = await Promise.all((order.pluck().all(id) as string[]).map(world.run))
    return runs.map((run) => {
      const subject = run?.event?.summary.replace(/^\S+: /, '')
      return run?.status === 'skipped' ? `${subject}: ${run.error?.message}` : subject
    })
  }
  const expectSeen = (task: { id: string }, subjects: unknown[]) =>
    eventually(async () => expect(await seen(task)).toEqual(subjects))
  const isIdle = () => eventually(() => expect(relay.sent).toMatch(/IDLE\r\n$/))
  return { world, box, relay, addAccount, addTask, listen, expectSeen, isIdle }
}

test('tasks share a connection, and each gets the new mail that passes its filters', async () => {
  const { world, box, relay, addTask, listen, expectSeen, isIdle } = await setUp()
  await box.deliver({ subject: 'Invoice 0' })
  const all = await addTask()
  const invoices = await addTask({ from: '@shop.example', subject: 'invoice' })
  // A message that is moved in keeps its old date.
  await box.deliver({ subject: 'Invoice 1' }, { at: new Date(Date.now() - 9 * DAY) })
  relay.connections = 0
  listen()
  await expectSeen(invoices, ['Invoice 1'])
  await isIdle()

  await box.deliver({ subject: 'Invoice 2', from: 'billing@other.example' })
  await box.deliver({ subject: 'A draft' }, { flags: ['\\Draft'] })
  await box.deliver({
    subject: 'Invoice 3',
    attachments: [{ filename: 'a.txt', content: '119.50' }],
  })
  await expectSeen(all, ['Invoice 1', 'Invoice 2', 'Invoice 3'])
  await expectSeen(invoices, ['Invoice 1', 'Invoice 3'])
  expect(relay.connections).toBe(1)
  const event = (await world.rows('events')).find(({ summary }) => summary.endsWith('3'))!
  expect(event.fields).toEqual({
    id: event.key,
    from: 'billing@shop.example',
    subject: 'Invoice 3',
  })
  expect(event.text).toContain('[Attachment: a.txt]\n119.50')
  expect((await box.messages()).some(({ flags }) => flags!.has('\\Seen'))).toBe(false)
})

test('a task that was saved without asking the server goes by the times of receipt', async () => {
  const { box, addTask, listen, expectSeen } = await setUp()
  await box.deliver({ subject: 'Old' }, { at: new Date(Date.now() - 5_000) })
  const task = await addTask({}, { isMarked: false })
  await box.deliver({ subject: 'New' }, { at: new Date() })
  listen()
  await expectSeen(task, ['New'])
})

test('mail that comes while the connection is down, or that IDLE misses, gives one run each', async () => {
  const intervals = vi.spyOn(globalThis, 'setInterval')
  onTestFinished(() => intervals.mockRestore())
  const poll = () => intervals.mock.calls.findLast(([, ms]) => ms === 60_000)![0]()
  const { world, box, relay, addTask, listen, expectSeen, isIdle } = await setUp()
  const task = await addTask()
  listen()
  await isIdle()

  relay.isDown = true
  relay.drop()
  await box.deliver({ subject: 'A' })
  await box.deliver({ subject: 'B' })
  await eventually(async () =>
    expect((await world.progress(task.id)).trouble).toContain('Could not reach'),
  )
  relay.isDown = false
  await expectSeen(task, ['A', 'B'])
  await eventually(async () => expect((await world.progress(task.id)).trouble).toBeUndefined())

  await isIdle()
  relay.onAnswer = (text) => text.replace(/^\* \d+ EXISTS\r\n/gm, '')
  await box.deliver({ subject: 'C' })
  poll()
  await expectSeen(task, ['A', 'B', 'C'])

  // A connection that has gone silent, as after a sleep.
  await isIdle()
  const before = relay.connections
  relay.onAnswer = (text) => (relay.connections === before ? '' : text)
  await box.deliver({ subject: 'D' })
  poll()
  poll()
  await expectSeen(task, ['A', 'B', 'C', 'D'])
})

test.each([
  ['a small mailbox', 3],
  ['one with more mail than Zod remembers', 210],
])('a changed UIDVALIDITY in %s replays nothing, and loses nothing', async (_, count) => {
  const { box, addTask, listen, expectSeen } = await setUp()
  const old = (n: number) => new Date(Date.now() - (count - n + 1) * DAY)
  const fill = (keepsDates: boolean) =>
    box.use(async (client) => {
      await client.mailboxCreate('Bills')
      for (const [n, source] of sources.entries())
        await client.append('Bills', source, [], keepsDates ? old(n) : undefined)
    })
  const sources = Array.from({ length: count }, (_, n) => message(`Old ${n}`, old(n)))
  await fill(true)
  const task = await addTask({ mailbox: 'bills' })
  const first = listen()
  sources.push(message('Seen', new Date()))
  await box.deliver(sources.at(-1)!, { folder: 'Bills' })
  await expectSeen(task, ['Seen'])
  await first.close()

  // As a careless move to another server does, this also renews every time of receipt.
  await box.use((client) => client.mailboxDelete('Bills'))
  sources.splice(1, 0, message('Meanwhile', new Date()))
  await fill(false)
  listen()
  const notice = expect.stringMatching(/renumbered.*It took 1 message as new/)
  await expectSeen(task, ['Seen', notice, 'Meanwhile'])
  await box.deliver({ subject: 'Later' }, { folder: 'Bills' })
  await expectSeen(task, ['Seen', notice, 'Meanwhile', 'Later'])
})

const message = (subject: string, date: Date) =>
  Buffer.from(`From: a@x.example\r\nSubject: ${subject}\r\nDate: ${date.toUTCString()}\r\n\r\nHi`)

test('a huge message and automatic replies are recorded, and hold up nothing', async () => {
  const { box, addTask, listen, expectSeen } = await setUp()
  const task = await addTask()
  const ours = (n: number) => `<zod.${String(n).padStart(32, '0')}@example.com>`
  const generated = { 'Auto-Submitted': 'auto-generated' }
  await box.deliver(
    Buffer.concat([
      message('Huge', new Date()),
      Buffer.alloc(25_100_000, `${'x'.repeat(900)}\r\n`),
    ]),
  )
  await box.deliver({ subject: 'Away', headers: { 'Auto-Submitted': 'auto-replied' } })
  await box.deliver({ subject: 'Ticket', headers: generated, inReplyTo: ours(1) })
  await box.deliver({ subject: 'Robot', references: Array.from({ length: 10 }, (_, n) => ours(n)) })
  await box.deliver({ subject: 'CI failed', headers: generated })
  await box.deliver({ subject: 'Thanks', references: ours(1) })
  listen()
  await expectSeen(task, [
    expect.stringMatching(/^Huge: The message is 25.* MB, and the limit is 25.* MB/),
    'Away: This mail is an automatic reply.',
    'Ticket: This mail is an automatic reply.',
    expect.stringMatching(/^Robot: .*looks like a loop/),
    'CI failed',
    'Thanks',
  ])
})

test('a wrong password is tried once and reported once, and the right one catches up', async () => {
  const { world, box, relay, addAccount, addTask, expectSeen } = await setUp()
  const task = await addTask()
  await addAccount('wrong')
  await box.deliver({ subject: 'A' })
  relay.connections = 0
  let longestWaitMs = 0
  const after = (ms: number, callback: () => void) => (
    (longestWaitMs = Math.max(longestWaitMs, ms)),
    hurried.after(ms, callback)
  )
  onTestFinished(startEvents(world.host, { clock: { ...hurried, after } }).close)
  // The supervisor has started it four times.
  await eventually(() => expect(longestWaitMs).toBeGreaterThanOrEqual(8_000))
  expect(relay.connections).toBe(1)
  const alerts = (await world.rows('messages')).filter(({ text }) =>
    text.includes('refused the login'),
  )
  expect(alerts).toHaveLength(1)
  await addAccount()
  await expectSeen(task, ['A'])
})

test('a task whose access to the account was declined does not log in', async () => {
  const { world, relay, addTask, listen } = await setUp()
  const task = await addTask({}, { isMarked: false, withheld: ['read_mail:work'] } as object)
  listen()
  await eventually(async () =>
    expect((await world.progress(task.id)).trouble).toContain('may not read'),
  )
  expect(relay.connections).toBe(0)
})

test('a daemon answers each mail once across a kill, and never its own', async (context) => {
  const mailpit = await startMailpit()
  onTestFinished(mailpit.close)
  const box = dovecot.mailbox()
  const { start, zod, json, serve, provider, folder } = await openShell(
    context,
    ({ prompt, toolResults }) => {
      const reply = { reply_to_id: /work\/INBOX\/[\d.]+\d/.exec(prompt)![0], text: 'Received.' }
      return toolResults[0] ?? { toolCalls: [{ name: 'send_mail', arguments: reply }] }
    },
  )
  const adding = start('mail', 'add', 'work', '--imap', box.url, '--smtp', mailpit.url)
  adding.input.end(`${PASSWORD}\n`)
  expect(await adding.ended).toMatchObject({ status: 0, stderr: '' })
  const task = [
    'task',
    'add',
    '--name',
    'thank',
    '--prompt',
    'Answer it',
    '--allow',
    'send_mail:@shop.example',
  ]
  expect(await zod(...task, '--on-mail', 'home')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('These exist: work.'),
  })
  await box.deliver({ subject: 'Old' })
  await json(...task, '--on-mail', 'work')
  await box.deliver({ subject: 'Before' })

  const daemon = await serve('daemon')
  await eventually(() => expect(daemon.output.stdout).toMatch(/done/))
  await daemon.stop('SIGKILL')
  const [own] = await mailpit.messages()
  await box.deliver(Buffer.from(own.raw))
  await box.deliver({ subject: 'During' })
  const next = await serve('daemon')
  await eventually(() => expect(next.output.stdout).toMatch(/done/))
  await next.stop('SIGTERM')

  expect((await mailpit.messages()).map(({ Subject }) => Subject)).toEqual([
    'Re: Before',
    'Re: During',
  ])
  const statuses = (await json('runs')).map(({ status }: { status: string }) => status)
  expect(statuses.sort()).toEqual(['done', 'done', 'skipped'])
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.endsWith('secrets'))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
  const everything = [JSON.stringify([provider.requests, daemon.output]), ...files].join()
  expect(everything.includes(PASSWORD)).toBe(false)
})
