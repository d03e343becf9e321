import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { cancelRun, decide, retryRun, runNow } from '@core/actions/runs'
import { unknownOutcome } from '@core/agent/tool-step'
import { callHost } from '@core/api/client'
import { pairChannel } from '@core/delivery/channels/manage'
import { saveHarness } from '@core/harness/save'
import type { ChannelMessage, Run } from '@core/schema'
import { transact } from '@core/store/transact'
import { exportProfile } from '@core/transfer/export'
import { approvalParts } from '@host/channels/buttons'
import { HTML } from '@host/channels/telegram/html'
import { call, rounds } from '../core/world'
import type { Script } from '../support/provider'
import { buttonsOf, STRANGER } from '../support/telegram'
import { openBot, until } from './phone'

type Bot = Awaited<ReturnType<typeof openBot>>

const append = (name: string) => ({
  name: 'write_file',
  arguments: { path: name, content: 'line\n', append: true },
})
const writes = (...names: string[]): Script => rounds({ toolCalls: names.map(append) }, 'Done.')
const start = async (bot: Bot, task = {}) => runNow(bot, (await bot.addTask(task)).id)
const edit = (bot: Bot, id: string, change: (waiting: NonNullable<Run['waiting']>) => void) =>
  transact(bot.store, async (tx) => {
    const run = (await tx.get('runs', id))!
    change(run.waiting!)
    tx.put('runs', run)
  })

test('a diff does not hide the commands that a new task would be allowed', () => {
  const input = { allow: ['run_command:make deploy'] }
  const ask = { kind: 'task', name: 'create_task', text: 'Write?', diff: '+a', arguments: input }
  const message = { asks: [ask] } as unknown as ChannelMessage
  const format = { markup: HTML, withTitle: false, maxDetailLength: 100 }
  expect(approvalParts(message, 'key', format)[0]?.text).toContain('run_command:make deploy')
})

describe.concurrent('a button', () => {
  test('approves once, and only for its owner', async (context) => {
    const bot = await openBot(context, writes('log.txt'))
    const file = join(bot.folder, 'log.txt')
    const { id } = await start(bot)
    const message = await bot.next()
    const { Approve: token = '' } = buttonsOf(message)
    expect(message.text).toMatch(/^Brief \(waiting for you\)\n.*log\.txt.*\+line$/s)
    expect(await exportProfile(bot.store, 0)).not.toContain(token)

    bot.telegram.press(message, 'Approve', STRANGER)
    const forged = (token[0] === 'A' ? 'B' : 'A') + token.slice(1)
    for (const data of [forged, 'approve', id])
      expect(await bot.press(message, { data })).toContain('no button of this channel')
    expect((await bot.run(id)).status).toBe('waiting')

    const buttons = structuredClone(message)
    expect(await bot.press(buttons, 'Approve')).toBe('Approved.')
    for (const label of ['Approve', 'Reject'])
      expect(await bot.press(buttons, label)).toContain('answered already')
    expect(await bot.verdict(message)).toBe('Approved.')
    expect((await bot.next()).text).toBe('Brief\n\nDone.')
    expect(readFileSync(file, 'utf8')).toBe('line\n')
  })

  test('answers one of several questions, and leaves the others to either side', async (context) => {
    const bot = await openBot(context, writes('a', 'b', 'c'))
    const { id } = await start(bot)
    const [a, b, c] = [await bot.next(), await bot.next(), await bot.next()]
    expect(b.text).toContain('2 of 3')
    expect(await bot.press(b, 'Reject')).toBe('Rejected.')
    await bot.press(a, 'Approve')
    expect((await bot.run(id)).waiting!.asks).toHaveLength(1)
    const stale = structuredClone(c)
    await decide(bot, id, 'reject')
    expect(await bot.verdict(c)).toBe('Rejected.')
    expect(await bot.press(stale, 'Approve')).toContain('answered already')
    await bot.ended(id)
    expect(['a', 'b', 'c'].filter((name) => existsSync(join(bot.folder, name)))).toEqual(['a'])
  })

  test('answers no later wait of the same step, and nothing that was changed or has expired', async (context) => {
    const bot = await openBot(context, writes('a'))
    const { id } = await start(bot)
    const first = await bot.next()
    const old = structuredClone(first)
    await cancelRun(bot, id)
    expect(await bot.verdict(first)).toBe('Cancelled. You cancelled it.')
    await retryRun(bot, id)
    const second = await bot.next()
    expect(await bot.press(old, 'Approve')).toContain('answered already')

    await edit(bot, id, ({ asks }) => (asks[0]!.arguments.path = 'b'))
    const current = structuredClone(second)
    expect(await bot.press(current, 'Approve')).toContain('Nothing was done')
    await edit(bot, id, (waiting) => {
      waiting.asks[0]!.arguments.path = 'a'
      waiting.expiresAt = Date.now() - 1
    })
    expect(await bot.press(current, 'Approve')).toContain('has expired')
    expect(await bot.verdict(second)).toBe('Cancelled. Nobody answered within a day.')
    expect(existsSync(join(bot.folder, 'a'))).toBe(false)
  })

  test("answers a chat's request for a task, and a harness's step", async (context) => {
    const setUp = call('schedule_task', {
      name: 'Plants',
      prompt: 'Water.',
      when: 'every day at 9',
    })
    const bot = await openBot(context, rounds(setUp, 'Scheduled.'))
    bot.telegram.say('Remind me')
    await bot.press(await bot.next(), 'Approve')
    expect((await bot.next()).text).toBe('Scheduled.')
    expect(await bot.rows('tasks')).toMatchObject([{ name: 'Plants' }])

    const steps = [
      { kind: 'approval', name: 'gate', prompt: 'Go on, @someone?' },
      { kind: 'agent', name: 'work', prompt: 'Work.' },
    ] as const
    const harness = await saveHarness(bot, { name: 'Gated', description: '', steps: [...steps] })
    const { id } = await start(bot, { harnessId: harness.id })
    const gate = await bot.next()
    expect(gate.entities.map(({ type }) => type)).toEqual(['bold', 'code'])
    expect(await bot.press(gate, 'Reject')).toContain('The run has stopped')
    expect((await bot.run(id)).status).toBe('cancelled')
  })

  test('can treat an action with an unknown outcome as done', async (context) => {
    const bot = await openBot(context, writes('a'))
    const { id } = await start(bot)
    await bot.next()
    const { stepKey } = (await bot.run(id)).waiting!.asks[0]!
    await cancelRun(bot, id)
    await transact(bot.store, async (tx) => {
      const step = (await tx.get('steps', `${id}/${stepKey}`))!
      if ('ask' in step) Object.assign(step.ask, unknownOutcome('write_file'))
      tx.put('steps', step)
    })
    await retryRun(bot, id)
    const message = await bot.next()
    expect(Object.keys(buttonsOf(message))).toEqual([
      'Run it again',
      'Treat as done',
      'Stop the run',
    ])
    // As after a crash between sending the message and noting it.
    const noted = bot.host.context.db().prepare('DELETE FROM cursors WHERE name = ?')
    await until(() => noted.run(`${message.chat.id}/${message.message_id}`).changes)
    await bot.press(message, 'Treat as done')
    expect(await bot.verdict(message)).toBe('Treated as done.')
    expect((await bot.ended(id)).status).toBe('done')
    expect(existsSync(join(bot.folder, 'a'))).toBe(false)
  })

  test('shows a whole command, and runs it with no dialog', async (context) => {
    const bot = await openBot(context)
    const file = join(bot.folder, 'out')
    const command = `# ${'long '.repeat(1_000)}\necho ran >> '${file}'`
    const { id } = await start(bot, { prompt: '', command, author: 'agent' })
    const [head, tail] = [await bot.next(), await bot.next()]
    const last = tail.reply_markup ? tail : await bot.next()
    expect([head.reply_markup, head.text]).toEqual([
      undefined,
      expect.stringContaining('your rights'),
    ])
    expect(last.text).toContain(`echo ran >> '${file}'`)
    await bot.press(last, 'Approve')
    expect((await bot.ended(id)).status).toBe('done')
    expect([readFileSync(file, 'utf8'), bot.dialogs.shown]).toEqual(['ran\n', []])
  })

  test("approves commands on a page's channel only after a confirmation outside the page", async (context) => {
    const bot = await openBot(context, undefined, { fromPage: true })
    const file = join(bot.folder, 'out')
    writeFileSync(file, '')
    const { id } = await start(bot, {
      prompt: '',
      command: `echo ran >> '${file}'`,
      author: 'agent',
    })
    const message = await bot.next()
    expect(await bot.press(message, 'Approve')).toContain('zod channel allow-commands telegram')
    const channel = { id: 'telegram', kind: 'telegram' } as const
    const allow = () => callHost(bot.page.hostFetch, 'POST /api/channels/allow-commands', channel)
    const isAllowed = () => callHost(bot.hostFetch, 'POST /api/channels/approves-commands', channel)
    await expect(allow()).rejects.toThrow('not confirmed')
    bot.dialogs.answer = true
    await allow()
    expect(await bot.press(message, 'Approve')).toBe('Approved.')
    await bot.ended(id)
    expect(readFileSync(file, 'utf8')).toBe('ran\n')

    expect(await isAllowed()).toBe(true)
    await pairChannel(bot.page, 'telegram')
    expect(await isAllowed()).toBe(false)
  })
})
