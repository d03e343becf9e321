// From the phone, with the real daemon: an approval that waits through a kill, and chat.
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, type TestContext } from 'vitest'
import { openShell, until } from '../cli/shell'
import { call, rounds } from '../core/world'
import { buttonsOf, startTelegram, STRANGER } from '../support/telegram'
import { startNtfy, tap } from './support/ntfy'

const WRITE = rounds(
  call('write_file', { path: 'log', content: 'line\n', append: true }),
  'Logged.',
)

async function openServer(context: TestContext) {
  const shell = await openShell(context, (request, index) =>
    request.prompt.startsWith('Log') ? WRITE(request, index) : 'Because.',
  )
  const folder = join(shell.folder, 'files')
  mkdirSync(folder)
  const file = join(folder, 'log')
  return {
    ...shell,
    written: () => (existsSync(file) ? readFileSync(file, 'utf8') : ''),
    async addChannel(token: string, ...args: string[]) {
      const command = shell.start('channel', 'add', ...args, '--name', 'phone', '--json')
      // With no token, standard input stays open, as a script's may.
      if (token) command.input.end(`${token}\n`)
      return JSON.parse((await command.ended).stdout)
    },
    scheduleWrite: () =>
      shell.json(
        ...['task', 'add', '--name', 'Diary', '--prompt', 'Log the day.', '--at', 'in 5 seconds'],
        ...['--folder', folder, '--send', 'phone'],
      ),
    /** Until then, a kill would make the next daemon wait for the attempt, and send it again. */
    allSent: () =>
      until(async () => (await shell.profile.rows('queues')).every(({ length }) => length === 0)),
  }
}

describe.concurrent('a scheduled write waits through a kill, and two presses write it once', () => {
  test('in Telegram, where a reply then continues the run', async (context) => {
    const telegram = await startTelegram()
    context.onTestFinished(telegram.close)
    const zod = await openServer(context)
    const find = (text: string) =>
      until(() => telegram.sent.find((sent) => sent.text.includes(text)))
    const { pairingCode } = await zod.addChannel(
      telegram.token,
      ...['telegram', '--api-root', telegram.origin],
    )
    const first = await zod.serve('daemon')
    await zod.scheduleWrite()
    telegram.say(`/start ${pairingCode}`)
    const approval = await find('+line')
    const shown = structuredClone(approval)
    await zod.allSent()
    await first.stop('SIGKILL')

    telegram.say('Log it all.', { from: STRANGER })
    telegram.press(shown, 'Approve', STRANGER)
    telegram.press(shown, { data: buttonsOf(shown).Approve!.replace(/^.{4}/, 'AAAA') })
    telegram.press(shown, 'Approve')
    telegram.press(shown, 'Approve')
    expect(zod.written()).toBe('')
    const second = await zod.serve('daemon')
    const result = await find('Logged.')
    await until(() => telegram.toasts.length === 3 && !approval.reply_markup)
    expect(telegram.toasts.map((toast) => toast.split(/[,.]/)[0])).toEqual([
      ...['That was no button of this channel', 'Approved', 'That request was answered already'],
    ])
    expect(zod.written()).toBe('line\n')

    // Killed once the update is confirmed, and so before or while it is handled.
    await zod.allSent()
    const question = telegram.say('Why?', { reply_to_message: result as never })
    await until(() => telegram.state.unconfirmed.length === 0)
    await second.stop('SIGKILL')
    telegram.repeat(question)
    const third = await zod.serve('daemon')
    await find('Because.')
    const chats = (await zod.profile.rows('runs')).filter(({ trigger }) => trigger === 'chat')
    expect(chats).toHaveLength(1)
    expect(JSON.stringify(zod.provider.requests.at(-1)!.messages)).toMatch(
      /Log the day.*write_file.*Logged\..*Why\?/,
    )

    await zod.json('export', 'profile.json')
    const exported = readFileSync(join(zod.folder, 'profile.json'), 'utf8')
    expect(exported).toContain('Logged.')
    const all = JSON.stringify([first.output, second.output, third.output, exported])
    for (const secret of [telegram.token, pairingCode, ...Object.values(buttonsOf(shown))])
      expect(all).not.toContain(secret)
  })

  test.for([false, true])('in ntfy, with access control: %s', async (isPrivate, context) => {
    const ntfy = await startNtfy({ isPrivate })
    context.onTestFinished(ntfy.close)
    const token = isPrivate ? ntfy.addUser('zod') : ''
    if (isPrivate) ntfy.allow('zod', 'diary*', 'rw')
    const zod = await openServer(context)
    const messages = async () => (await ntfy.read('diary', token)).map(({ message }) => message)
    const find = (text: string) =>
      until(async () => (await messages()).some((m) => m.includes(text)))
    await zod.addChannel(token, 'ntfy', `${ntfy.origin}/diary`)
    const first = await zod.serve('daemon')
    await zod.scheduleWrite()
    const approval = await until(async () => (await ntfy.read('diary', token))[0])
    await tap(approval, 'Approve', { body: `zod-answer ${'A'.repeat(32)}` })
    await find('no button of this channel')
    await zod.allSent()
    await first.stop('SIGKILL')

    expect([await tap(approval, 'Approve'), await tap(approval, 'Approve')]).toEqual([200, 200])
    expect(zod.written()).toBe('')
    await zod.serve('daemon')
    await find('Logged.')
    await find('answered already')
    expect(zod.written()).toBe('line\n')
    expect(await messages()).toHaveLength(5)
  })
})
