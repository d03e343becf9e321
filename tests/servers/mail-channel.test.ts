import { parseHTML } from 'linkedom'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { callHost } from '@core/api/client'
import { addChannel, testChannel } from '@core/delivery/channels/manage'
import { HOUR, testWorld } from '../core/world'
import { startMailpit, startRelay } from './support/mail'

let mailpit: Awaited<ReturnType<typeof startMailpit>>
beforeAll(async () => void (mailpit = await startMailpit()))
afterAll(() => mailpit.close())

const REPLY = `Two things need you **today**. See [the invoice](https://shop.example/7?a=1&b=2).

| Vendor | Total |
| --- | --: |
| Bücher & Co | 119.50 |

[todos]
[x] Read the feeds
[ ] Pay \`INV-7\`
[/todos]
[code:sh]
test 1 < 2
[/code]
<b onclick="go()">Raw</b> ![chart](https://img.example/c.png) [https://bank.example](https://other.example/)
[html]
<img src="https://img.example/d.png">
[/html]`

async function setUp() {
  const world = await testWorld(() => REPLY)
  const relay = await startRelay(mailpit.smtpPort)
  onTestFinished(relay.close)
  const ctx = { ...world, hostFetch: world.host.fetch }
  const sender = `${crypto.randomUUID()}@example.com`
  const addAccount = (name: string, smtp?: string) =>
    callHost(ctx.hostFetch, 'POST /api/mail/add', {
      ...{ name, smtp, address: sender, password: 'unused', test: false },
      imap: `imap://127.0.0.1:${relay.port}`,
    })
  await addAccount('work', `smtp://127.0.0.1:${relay.port}`)
  await addChannel(ctx, {
    kind: 'mail',
    input: { account: 'work', address: 'Me <me@home.example>' },
  })
  const task = await world.addTask({
    name: 'Morning brief',
    schedule: { kind: 'manual' },
    send: ['mail'],
  })
  return { world, ctx, relay, task, addAccount, sent: () => mailpit.messages(sender) }
}

test('a result is readable HTML with a text part, keeps its links and loads nothing', async () => {
  const { world, task, sent } = await setUp()
  await world.runNow(task.id)
  const [mail, ...more] = await sent()
  expect(more).toEqual([])
  expect(mail).toMatchObject({ Subject: 'Morning brief', To: [{ Address: 'me@home.example' }] })
  expect(mail.raw).toContain('Auto-Submitted: auto-generated')
  expect(mail.Text).toContain('the invoice (https://shop.example/7?a=1&b=2)')

  const { document } = parseHTML(mail.HTML)
  const all = (selector: string) => [...document.querySelectorAll(selector)]
  const texts = (selector: string) => all(selector).map(({ textContent }) => textContent)
  expect(all('a').map((link) => [link.textContent, link.getAttribute('href')])).toEqual([
    ['the invoice', 'https://shop.example/7?a=1&b=2'],
    ['chart', 'https://img.example/c.png'],
    ['https://other.example/', 'https://other.example/'],
  ])
  expect(texts('td')).toEqual(['Bücher & Co', '119.50'])
  expect(texts('li')).toEqual(['☑ Read the feeds', '☐ Pay INV-7'])
  expect(texts('pre')[0]).toBe('test 1 < 2')
  expect(document.body.textContent).toContain('<b onclick="go()">Raw</b>')
  expect(all('[src], [onclick], link, script, style')).toEqual([])
})

test('mail waits for a server that is down, and one whose answer was lost keeps its Message-ID', async () => {
  const { world, relay, task, sent } = await setUp()
  relay.isDown = true
  await world.runNow(task.id)
  await world.runNow(task.id)
  await world.startRunner()
  await world.advance(HOUR)
  expect(await sent()).toEqual([])

  let isLost = false
  relay.onAnswer = (text) => (text.includes('queued') && !isLost ? ((isLost = true), null) : text)
  relay.isDown = false
  await world.advance(HOUR)
  const ids = (await sent()).map(({ MessageID }) => MessageID)
  expect(ids).toEqual([ids[0], ids[0], expect.not.stringContaining(ids[0])])
})

test('a channel needs an account that can send and one address, and says when the account is gone', async () => {
  const { ctx, addAccount, sent } = await setUp()
  const add = (account: string, address: string) =>
    addChannel(ctx, { kind: 'mail', name: 'other', input: { account, address } })
  await addAccount('reader')
  await expect(add('home', 'me@home.example')).rejects.toThrow('no mail account named "home"')
  await expect(add('reader', 'me@home.example')).rejects.toThrow('has no SMTP server')
  await expect(add('work', 'a@x.example, b@x.example')).rejects.toThrow('not one mail address')

  expect(await testChannel(ctx, 'mail')).toBeUndefined()
  expect(await sent()).toHaveLength(1)
  await callHost(ctx.hostFetch, 'POST /api/mail/remove', { name: 'work' })
  expect(await testChannel(ctx, 'mail')).toContain('no mail account named "work"')
})
