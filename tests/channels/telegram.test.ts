import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { runNow } from '@core/actions/runs'
import { addChannel, pairChannel, testChannel } from '@core/delivery/channels/manage'
import type { ChannelMessage } from '@core/schema'
import type { Store } from '@core/store/port'
import { readSettings } from '@core/store/settings'
import { linesOf } from '@host/channels/content'
import { split } from '@host/channels/split'
import { asHtml, HTML } from '@host/channels/telegram/html'
import { listenerRows } from '@host/events/listener-state'
import { createSqliteStore } from '@host/sqlite/store'
import { call, rounds } from '../core/world'
import { gate } from '../support/gate'
import { contentOf, OWNER, STRANGER } from '../support/telegram'
import { openBot, until } from './phone'

const textOf = (request: { messages: unknown }) => JSON.stringify(request.messages)
const echo = ({ prompt }: { prompt: string }) => `You said ${/\w+/.exec(prompt)}.`

describe('formatting', () => {
  const shown = (text: string, format: ChannelMessage['format'] = 'reply') =>
    split(linesOf({ key: '', kind: 'done', title: '', text, format, createdAt: 0 }), HTML).map(
      (html) => contentOf(asHtml(html)),
    )
  const typesIn = (parts: ReturnType<typeof shown>) =>
    parts.flatMap(({ entities }) => entities.map(({ type }) => type))

  test("Markdown becomes Telegram's own formatting, and links keep their addresses", () => {
    const [part, ...more] = shown(
      '# News\n\n*a* < b & `c`, see [this](https://example.com/?a=1&b="2") or [write](mailto:a@example.com)\n\n> one\n> two\n\n```js\nx < 1\n```',
    )
    expect(more).toEqual([])
    expect(part!.text).toBe(
      'News\n\na < b & c, see this or write (mailto:a@example.com)\n\none\ntwo\n\nx < 1',
    )
    expect(typesIn([part!]).join(' ')).toBe('bold italic code text_link blockquote code pre')
    expect(part!.entities[3]).toMatchObject({ url: 'https://example.com/?a=1&b=%222%22' })
  })

  test('a long answer is split, and loses no word and no link', () => {
    const items = Array.from({ length: 400 }, (_, n) => `[😀${n}](https://e.co/${n})`)
    const code = 'let a = "<&>"\n'.repeat(600)
    const parts = shown(`${items.join(' ')}\n\n\`\`\`\n${code}\`\`\``)
    const whole = parts.map(({ text }) => text).join('\n')
    expect(whole.match(/😀\d+/g)).toHaveLength(400)
    expect(whole.match(/let a = "<&>"/g)).toHaveLength(600)
    expect(typesIn(parts).filter((type) => type === 'text_link')).toHaveLength(400)
  })

  test('whatever a model writes parses, mentions nobody and makes no command', () => {
    const pieces = [
      ...['@', '/', 'run', 'someone', ' ', '\n', '\n\n', '**', '_', '`', '```', '<b>', '&', '> '],
      ...[
        '[a](tg://user?id=1)',
        '[@bob](https://e.co)',
        '\ud83d',
        '|',
        '- ',
        '.',
        'x'.repeat(1_300),
      ],
    ]
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 25, size: 'max' })
    fc.assert(
      fc.property(texts, fc.constantFrom('reply', 'plain', 'output'), (text, format) => {
        const parts = shown(text.join(''), format)
        expect(typesIn(parts).filter((type) => /mention|command/.test(type))).toEqual([])
        expect(JSON.stringify(parts.map(({ entities }) => entities))).not.toContain('"url":"tg:')
      }),
      { numRuns: 400 },
    )
  })
})

describe.concurrent('a Telegram bot', () => {
  test('pairs one person with a single-use code, and keeps what came before', async (context) => {
    const bot = await openBot(context, echo, { paired: false })
    const { telegram, code } = bot
    await bot.ended((await runNow(bot, (await bot.addTask()).id)).id)
    const group = { chat: { id: -100, type: 'group', title: 'Family' } } as const
    telegram.say('/start 0123456789ab', { from: STRANGER })
    telegram.say(`/start ${code}`, group)
    expect(await bot.ask(`/start ${code.toUpperCase()}`)).toBe('Brief\n\nYou said Report.')
    expect((await bot.next()).text).toContain('You are paired')

    telegram.say(`/start ${code}`, { from: STRANGER })
    telegram.say('Hello', { from: STRANGER })
    telegram.say('/pause', group)
    expect(await bot.ask('Mine')).toBe('You said Mine.')
    expect(telegram.sent.map(({ chat }) => chat.id)).toEqual(Array(3).fill(OWNER.id))
    expect(bot.provider.requests).toHaveLength(2)
    expect((await readSettings(bot.store)).pausedUntil).toBeNull()
    expect(telegram.state.commands.map(({ command }) => command)).toContain('tasks')

    const { extra } = await pairChannel(bot, 'telegram')
    telegram.say('Still here')
    telegram.say(`/start ${code}`)
    expect(await bot.ask(`/start ${extra!.pairingCode}`, { from: STRANGER })).toContain('paired')
    expect(await bot.rows('channels')).toMatchObject([
      { address: '@zod_test_bot, paired with Stranger' },
    ])
    expect(bot.provider.requests).toHaveLength(2)
  })

  test('keeps a chat and its history until /new, and answers in order', async (context) => {
    const held = gate()
    const bot = await openBot(context, async (request, index) => {
      if (index === 0) await held.opened
      return request.prompt.startsWith('Fail') ? { status: 401 } : echo(request)
    })
    bot.telegram.say('One')
    await until(() => bot.provider.requests.length === 1)
    bot.telegram.say('Two')
    expect(await bot.ask('/tasks')).toBe('There are no tasks.')
    bot.telegram.say('/new')
    bot.telegram.say('Three')
    held.open()
    const answers = []
    while (answers.length < 4) answers.push((await bot.next()).text)
    expect(answers.filter((text) => text.startsWith('You said')).sort()).toEqual([
      ...['You said One.', 'You said Three.', 'You said Two.'],
    ])
    const request = (word: string) =>
      textOf(bot.provider.requests.find(({ prompt }) => prompt.startsWith(word))!)
    expect(request('Two')).toContain('You said One.')
    expect(request('Three')).not.toContain('You said')
    expect(bot.telegram.calls).toContain('sendChatAction')
    expect(await bot.ask('Fail')).toMatch(/key/)
  })

  test('a reply to a brief has that brief and what it read in context', async (context) => {
    let day = 'Monday'
    const bot = await openBot(context, (request, index) =>
      request.prompt.startsWith('Report')
        ? rounds(call('read_file', { path: join(bot.folder, 'news.txt') }), `${day} brief.`)(
            request,
            index,
          )
        : echo(request),
    )
    const task = await bot.addTask({ delivery: { kind: 'kept' } })
    const briefs = []
    for (day of ['Monday', 'Tuesday']) {
      writeFileSync(join(bot.folder, 'news.txt'), `Secret of ${day}`)
      await runNow(bot, task.id)
      briefs.push(await bot.next())
    }
    const lastTurn = () => bot.provider.requests.at(-1)!
    const replyTo = (message: object) => ({ reply_to_message: message as never })

    expect(await bot.ask('Why?', replyTo(briefs[1]!))).toBe('You said Why.')
    expect(textOf(lastTurn())).toMatch(/Secret of Tuesday.*Tuesday brief/)
    expect(textOf(lastTurn())).not.toContain('Secret of Monday')
    await bot.ask('Earlier?', replyTo(briefs[0]!))
    expect(lastTurn().prompt).toMatch(/Monday brief.*Secret of Monday/s)
    await bot.ask('More?', replyTo(bot.telegram.sent.at(-1)!))
    expect(textOf(lastTurn())).toContain('You said Why.')
    expect(await bot.rows('sessions')).toHaveLength(1)
  })

  test('lists, runs, pauses and resumes tasks', async (context) => {
    const bot = await openBot(context, ({ prompt }) =>
      prompt.startsWith('Check') ? call('end_run', { outcome: 'quiet' }) : 'All is well.',
    )
    await bot.addTask({ name: 'Morning brief', send: [] })
    await bot.addTask({ name: 'Morning check', prompt: 'Check.', onlyIfNews: true })
    expect(await bot.ask('/tasks')).toMatch(/^Morning brief\n.+\n\nMorning check\n.+$/)
    expect(await bot.ask('/run morning')).toContain('"Morning brief", "Morning check"')
    expect(await bot.ask('/run nothing')).toContain('No task has "nothing"')
    expect(await bot.ask('/run@zod_test_bot brief\nOn Oslo')).toBe('Running "Morning brief".')
    expect((await bot.next()).text).toBe('Morning brief\n\nAll is well.')
    expect(bot.provider.requests[0]!.prompt).toContain('On Oslo')
    await bot.ask('/run check')
    expect((await bot.next()).text).toContain('Nothing to report.')

    expect(await bot.ask('/pause 2h')).toContain('paused until')
    expect((await readSettings(bot.store)).pausedUntil).toBeGreaterThan(Date.now() + 7_000_000)
    await bot.ask('/resume')
    expect((await readSettings(bot.store)).pausedUntil).toBeNull()
    expect(await bot.ask('/pause brief')).toBe('"Morning brief" is off.')
    expect(await bot.ask('/tasks brief')).toContain('off')
    expect(await bot.ask('/resume brief')).toBe('"Morning brief" is on.')
    expect(await bot.ask('/constructor')).toContain('There is no command')
  })

  test('reads files, refuses what it cannot, and trusts no forwarded host', async (context) => {
    const bot = await openBot(context, () => 'Seen.')
    const { telegram, provider } = bot
    const sample = (name: string) => telegram.upload(readFileSync(`tests/readers/samples/${name}`))
    const photo = [{ ...sample('meter.jpg'), width: 64, height: 64 }]
    const document = { ...telegram.upload(Buffer.from('Total: 42')), file_name: 'bill.txt' }
    telegram.say(undefined, { photo, caption: 'Compare with mine.example', media_group_id: '1' })
    await bot.ask(undefined, { document, media_group_id: '1' })
    expect(provider.requests.map(textOf)).toEqual([expect.stringMatching(/Total: 42.*image_url/)])

    const voice = { ...telegram.upload(Buffer.from('x')), duration: 1 }
    expect(await bot.ask(undefined, { voice })).toContain('cannot read a voice message')
    expect(await bot.ask(undefined, { document: { ...document, file_size: 3e7 } })).toContain(
      '20 MB',
    )
    const archive = { ...telegram.upload(Buffer.from([0, 1, 2, 0, 255, 0])), file_name: 'a.bin' }
    expect(await bot.ask(undefined, { document: archive })).toContain('a.bin')

    const forward_origin = { type: 'user', date: 1, sender_user: STRANGER } as const
    expect(await bot.ask('/pause and open https://theirs.example', { forward_origin })).toBe(
      'Seen.',
    )
    expect(provider.requests.at(-1)!.prompt).toMatch(/Forwarded from Stranger.*theirs.example/s)
    const [session] = await bot.rows('sessions')
    expect(session!.typedHosts).toEqual(['mine.example', 'www.mine.example'])
  })

  test('an update makes one turn: sent twice, or after an answer that was lost', async (context) => {
    const bot = await openBot(context, echo)
    const { telegram, host } = bot
    const first = telegram.say('One')
    telegram.repeat(first)
    await bot.next()
    await bot.restartListeners(() => telegram.repeat(first))

    // The commit goes through, and the listener does not learn of it, as in a crash.
    const sqlite = createSqliteStore(host.context.db)
    const commit: Store['commit'] = async (batch) => {
      const result = await sqlite.commit(batch)
      if (!batch.writes.some(({ table }) => table === 'messages')) return result
      detach()
      throw new Error('The page closed.')
    }
    const detach = host.attach({ ...sqlite, commit })
    telegram.renumber(5)
    telegram.say('Two')
    await until(() => telegram.sent.some(({ text }) => text === 'You said Two.'))
    telegram.say('Three')
    await until(() => telegram.sent.some(({ text }) => text === 'You said Three.'))
    expect(bot.provider.requests.map(({ prompt }) => prompt)).toEqual(['One', 'Two', 'Three'])
  })

  test('an update that cannot be saved is not confirmed', async (context) => {
    const bot = await openBot(context, echo)
    const db = bot.host.context.db()
    db.exec(
      `CREATE TRIGGER full BEFORE INSERT ON cursors BEGIN SELECT RAISE(FAIL, 'disk full'); END`,
    )
    const update = bot.telegram.say('One')
    await until(() => bot.log.some((line) => line.includes('disk full')))
    const polls = bot.telegram.calls.length
    await until(() => bot.telegram.calls.length > polls)
    expect(bot.telegram.state.unconfirmed).toEqual([update])
    db.exec('DROP TRIGGER full')
    expect((await bot.next()).text).toBe('You said One.')
  })

  test('says what is wrong, and never shows the token', async (context) => {
    const bot = await openBot(context)
    const { telegram } = bot
    const add = (token: string, root = telegram.origin) =>
      addChannel(bot, { kind: 'telegram', name: 'second', input: { token, 'api-root': root } })
    await expect(add('my token')).rejects.toThrow('not a bot token')
    await expect(add('1:wrong')).rejects.toThrow("does not know the bot's token")
    await expect(add(`${telegram.token}\r\n`)).rejects.toThrow('uses this bot already')
    await expect(add(telegram.token, bot.provider.baseUrl)).rejects.toThrow(
      'no answer of the Bot API',
    )

    telegram.throttle('sendMessage', 120)
    telegram.say('/help')
    const queue = await until(async () => (await bot.rows('queues')).find(({ failure }) => failure))
    expect(queue.nextAt! - queue.setAt).toBe(120_000)
    telegram.state.blocked = true
    expect(await testChannel(bot, 'telegram')).toContain('You have blocked the bot')

    const problem = () => listenerRows(bot.host.context.db())[0]?.problem ?? ''
    const poll = { method: 'POST', body: '{}' }
    while (!problem().includes('Another program listens'))
      await fetch(`${telegram.origin}/bot${telegram.token}/getUpdates`, poll).then(() => sleep(100))
    await bot.restartListeners(() => (telegram.state.revoked = true))
    const alert = await until(async () => (await bot.rows('messages'))[0])
    expect(alert.text).toContain("Telegram does not know the bot's token")
    await bot.restartListeners(() =>
      Object.assign(telegram.state, { revoked: false, webhook: 'https://example.com' }),
    )
    await until(() => problem().includes('webhook is active'))
    const everything = [bot.log, alert, await bot.rows('queues'), await bot.rows('channels')]
    expect(JSON.stringify(everything)).not.toContain(telegram.token.split(':')[1])
  })
})
