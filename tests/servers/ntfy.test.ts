import { existsSync, readFileSync } from 'node:fs'
import { request as httpRequest } from 'node:http'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { afterAll, beforeAll, describe, expect, test, type TestContext } from 'vitest'
import { runNow } from '@core/actions/runs'
import { addChannel } from '@core/delivery/channels/manage'
import { openDaemon, until } from '../channels/phone'
import { call, rounds } from '../core/world'
import type { Script } from '../support/provider'
import { listen } from '../support/site'
import { startNtfy, tap } from './support/ntfy'

type Ntfy = Awaited<ReturnType<typeof startNtfy>>
let open: Ntfy
let closed: Ntfy
let token: string

beforeAll(async () => {
  ;[open, closed] = await Promise.all([startNtfy(), startNtfy({ isPrivate: true })])
  token = closed.addUser('zod')
  for (const topic of ['both*', 'single', 'letterbox*', 'public*']) closed.allow('zod', topic, 'rw')
  closed.allow('zod', 'readonly', 'read-only')
  closed.allow('everyone', 'letterbox-reply', 'write-only')
  closed.allow('everyone', 'public', 'read-only')
}, 120_000)
afterAll(() => Promise.all([open.close(), closed.close()]))

const WRITE = rounds(call('write_file', { path: 'log', content: 'line\n', append: true }), 'Done.')

async function openTopic(context: TestContext, server: Ntfy, topic: string, script: Script) {
  const daemon = await openDaemon(context, script)
  const own = server === closed ? token : undefined
  const input = { url: `${server.origin}/${topic}`, ...(own && { token: own }) }
  const { extra } = await addChannel(daemon, { kind: 'ntfy', isDefault: true, input })
  await daemon.restartListeners()
  const all = () => server.read(topic, own)
  return {
    ...{ ...daemon, all, note: extra?.note, file: join(daemon.folder, 'log') },
    start: async (name = 'Brief') => runNow(daemon, (await daemon.addTask({ name })).id),
    find: (text: string) =>
      until(async () => (await all()).find(({ message }) => message.includes(text))),
  }
}

// Not side by side: to the server, they would all be one visitor.
describe('ntfy', () => {
  test('gets a long result as Markdown, in parts, under its own title', async (context) => {
    const lines = Array.from({ length: 150 }, (_, n) => `Größe ${n} 東京 ${'é'.repeat(20)}`)
    const reply = `**Look** at [this](https://example.com/a_(b)), snake_case and wow\\![pixel](https://example.com/p)\n\n${lines.join('\n')}\n\nEnd.`
    const topic = await openTopic(context, open, 'long', () => reply)
    await topic.start('Café ☕ 東京')
    await topic.find('End.')
    const parts = await topic.all()
    expect(parts.length).toBeGreaterThan(2)
    expect(parts[0]!.message.split('\n')[0]).toBe(
      '**Look** at [this](https://example.com/a_%28b%29), snake_case and wow\\![pixel](https://example.com/p)',
    )
    expect(parts.flatMap(({ message }) => message.match(/^Größe.*/gm) ?? [])).toEqual(lines)
    expect(parts.map(({ title, priority }) => [title, priority])).toEqual(
      parts.map((_, n) => [`Café ☕ 東京 (${n + 1}/${parts.length})`, n === 0 ? 3 : 2]),
    )
    for (const part of parts) expect(part).toMatchObject({ content_type: 'text/markdown' })
    expect(topic.note).toContain("Anyone who knows this topic's name")
  })

  test('tells the owner of forged presses, but only once a minute', async (context) => {
    const topic = await openTopic(context, open, 'forged', WRITE)
    const { id } = await topic.start()
    const approval = await topic.find('+line')
    expect(approval).toMatchObject({ title: 'Brief (waiting for you)', priority: 4 })
    for (const body of ['approve', `zod-answer ${id}`, `zod-answer ${'A'.repeat(32)}`])
      await tap(approval, 'Approve', { body })
    await tap(approval, 'Reject')
    await topic.find('Done.')
    expect((await topic.all()).slice(1).map(({ message }) => message)).toEqual([
      'That was no button of this channel. Nothing was done.',
      expect.stringMatching(/Rejected\.$/),
      'Done.',
    ])
    expect(existsSync(topic.file)).toBe(false)
  })

  test.for([
    { name: 'letterbox', replies: 'letterbox-reply', needsToken: false },
    { name: 'both', replies: 'both-reply', needsToken: true },
    { name: 'single', replies: 'single', needsToken: true },
  ])("buttons work on the private topic $name, without Zod's token", async (given, context) => {
    const topic = await openTopic(context, closed, given.name, WRITE)
    await topic.start()
    const approval = await topic.find('+line')
    const [{ url, headers = {} }] = approval.actions! as [NonNullable<typeof approval.actions>[0]]
    expect(url).toBe(`${closed.origin}/${given.replies}`)
    expect(JSON.stringify(approval)).not.toContain(token)
    expect(['authorization' in headers, !!topic.note]).toEqual(Array(2).fill(given.needsToken))
    expect(await tap(approval, 'Approve')).toBe(200)
    await topic.find('Done.')
    expect(readFileSync(topic.file, 'utf8')).toBe('line\n')
    if (!given.needsToken) return

    await topic.start('Again')
    const next = await until(async () => (await topic.all()).filter(({ actions }) => actions)[1])
    expect(next.actions![0]!.headers).toEqual(headers)
    const account = await (await fetch(`${closed.origin}/v1/account`, { headers })).json()
    const { expires } = account.tokens.find(({ token }: { token: string }) =>
      headers.authorization!.endsWith(token),
    )
    expect(Math.round((expires - Date.now() / 1_000) / 3_600)).toBe(36)
  })

  test('puts no token in a topic that anyone can read, and says what to do', async (context) => {
    const topic = await openTopic(context, closed, 'public', WRITE)
    await topic.start()
    const approval = await topic.find('+line')
    expect(approval.actions).toBeUndefined()
    for (const text of [approval.message, topic.note])
      expect(text).toContain('ntfy access everyone public-reply write-only')
  })

  test('sends again when the server takes its token for none', async (context) => {
    // Every request with a token loses it the first time.
    const stripped = new Set<string>()
    const front = await listen((request, response) => {
      const { method, url = '', headers } = request
      if (headers.authorization && !stripped.delete(url)) {
        stripped.add(url)
        delete headers.authorization
      }
      const onward = httpRequest(closed.origin + url, { method, headers }, (answer) =>
        pipeline(answer, response.writeHead(answer.statusCode!), () => undefined),
      )
      pipeline(request, onward, () => undefined)
    })
    context.onTestFinished(front.close)
    const daemon = await openDaemon(context, () => 'All well.')
    const input = { url: `${front.origin}/both-mixed`, token }
    await addChannel(daemon, { kind: 'ntfy', isDefault: true, input })
    await runNow(daemon, (await daemon.addTask({ name: 'Brief' })).id)
    await expect
      .poll(() => closed.read('both-mixed', token))
      .toMatchObject([{ message: 'All well.' }])
  })

  test('refuses an address or a token that cannot work', async (context) => {
    const daemon = await openDaemon(context)
    const refusal = (url: string, token = '') =>
      expect(addChannel(daemon, { kind: 'ntfy', input: { url, token } })).rejects
    await refusal(open.origin).toThrow('must end with a topic')
    await refusal(`${open.origin}/my topic`).toThrow('must end with a topic')
    await refusal(`${closed.origin}/both`).toThrow('needs an access token')
    await refusal(`${closed.origin}/readonly`, token).toThrow('does not let that token publish')
    await refusal(`${closed.origin}/both`, `tk_${'x'.repeat(29)}`).toThrow(
      'does not let that token',
    )
    expect(await daemon.rows('channels')).toEqual([])
  })
})
