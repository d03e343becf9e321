import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { decide } from '@core/actions/runs'
import { callHost } from '@core/api/client'
import { effectiveAccess, withHostAccess } from '@core/policy/access'
import { openShell } from '../cli/shell'
import { call, HOUR, rounds, testWorld } from '../core/world'
import { tempFolder } from '../support/folder'
import { makeCertificate, PASSWORD, startDovecot, startMailpit, startRelay } from './support/mail'

/** This reaches the test's own servers, under a name that Zod does not know as loopback. */
const ELSEWHERE = '127.1'

let dovecot: Awaited<ReturnType<typeof startDovecot>>
let mailpit: Awaited<ReturnType<typeof startMailpit>>
beforeAll(async () => {
  ;[dovecot, mailpit] = await Promise.all([
    startDovecot(),
    startMailpit('--smtp-allowed-recipients', '\\.example$'),
  ])
})
afterAll(() => Promise.all([dovecot.close(), mailpit.close()]))

async function relayTo(port: number) {
  const relay = await startRelay(port)
  onTestFinished(relay.close)
  return relay
}

async function setUp() {
  const world = await testWorld()
  const box = dovecot.mailbox()
  const add = (more = {}) =>
    callHost(world.host.fetch, 'POST /api/mail/add', {
      ...{ name: 'work', password: PASSWORD, imap: box.url, smtp: mailpit.url, test: true },
      ...more,
    })
  const last = () => world.provider.requests.at(-1)!
  /** Has a task make one call, and gives its run and what the model got back. */
  async function use(tool: string, input: object, task = {}, options = {}) {
    world.state.script = rounds(call(tool, input), 'Done.')
    const { id } = await world.addTask({ name: crypto.randomUUID(), ...task })
    const run = await world.runNow(id, options)
    return { run, text: last().toolResults[0] ?? '' }
  }
  const idsIn = (text: string) => [...text.matchAll(/^id (.+?) \|/gm)].map(([, id]) => id)
  return { world, box, add, use, last, idsIn, sent: () => mailpit.messages(box.address) }
}

test('a wrong password replaces no account, and a server that is down is only a warning', async () => {
  const { world, box, add } = await setUp()
  expect((await add()).problems).toEqual([])
  await expect(add({ password: 'wrong' })).rejects.toThrow(`refused the login of ${box.address}`)
  await expect(add({ imap: box.url.replace('imap:', 'imaps:') })).rejects.toThrow('Write imap://')
  await expect(add({ smtp: mailpit.url.replace('smtp:', 'smtps:') })).rejects.toThrow(
    'Write smtp://',
  )
  const tested = await callHost(world.host.fetch, 'POST /api/mail/test', { name: 'work' })
  expect(tested.problems).toEqual([])

  const relay = await relayTo(mailpit.smtpPort)
  await relay.close()
  expect((await add({ smtp: `smtp://127.0.0.1:${relay.port}` })).problems).toEqual([
    `Could not reach 127.0.0.1:${relay.port} (ECONNREFUSED).`,
  ])
})

test('a password goes unencrypted only to loopback', async () => {
  const { box, add } = await setUp()
  const withLogin = await startMailpit('--smtp-auth-accept-any', '--smtp-auth-allow-insecure')
  onTestFinished(withLogin.close)
  const [imap, smtp] = [await relayTo(dovecot.port), await relayTo(withLogin.smtpPort)]
  await expect(add({ imap: `imap://${box.address}@${ELSEWHERE}:${imap.port}` })).rejects.toThrow(
    'offers no encryption',
  )
  await expect(add({ smtp: `smtp://${ELSEWHERE}:${smtp.port}` })).rejects.toThrow(
    'offers no encryption',
  )
  await add({ smtp: `smtp://@${ELSEWHERE}:${smtp.port}` })
  expect(imap.sent + smtp.sent).not.toMatch(/LOGIN|AUTH/)
  await add({ smtp: `smtp://127.0.0.1:${smtp.port}` })
  expect(smtp.sent).toContain('AUTH')
})

test('TLS and STARTTLS work, and a certificate is checked unless the server is on loopback', async (context) => {
  const { cert, key } = makeCertificate(tempFolder(), ELSEWHERE)
  const secured = ['--smtp-tls-cert', cert, '--smtp-tls-key', key, '--smtp-auth-accept-any']
  const [imap, smtps, smtp] = await Promise.all([
    startDovecot({ cert, key }),
    startMailpit(...secured, '--smtp-require-tls'),
    startMailpit(...secured, '--smtp-require-starttls'),
  ])
  for (const server of [imap, smtps, smtp]) onTestFinished(server.close)
  const accountsAt = (host: string) => [
    { imap: `imaps://me@${host}:${imap.tlsPort}`, smtp: `smtps://${host}:${smtps.smtpPort}` },
    { imap: `imap://me@${host}:${imap.port}`, smtp: `smtp://${host}:${smtp.smtpPort}` },
  ]
  const { add, use } = await setUp()
  const { start, profile } = await openShell(context)
  Object.assign(profile.env, { NODE_EXTRA_CA_CERTS: cert })

  for (const servers of accountsAt('127.0.0.1')) {
    expect((await add(servers)).problems).toEqual([])
    const mail = { to: 'ana@x.example', subject: 'Hi', text: 'Hi' }
    expect((await use('send_mail', mail, { grants: ['send_mail'] })).text).toBe(
      'Sent to ana@x.example.',
    )
  }
  for (const { imap, smtp } of accountsAt(ELSEWHERE)) {
    for (const server of [{ imap }, { smtp }])
      await expect(add(server)).rejects.toThrow('is not trusted')
    const trusting = start(
      'mail',
      'add',
      'a',
      '--imap',
      imap,
      '--smtp',
      smtp,
      '--address',
      'me@x.example',
    )
    trusting.input.end(PASSWORD)
    expect(await trusting.ended).toMatchObject({ status: 0, stderr: '' })
  }
})

test('the tools and their access appear with an account, and not for a task that may not read', async () => {
  const { world, add, use, last } = await setUp()
  const offered = () => last().toolNames.filter((name) => name.endsWith('_mail'))
  const task = await world.addTask()
  const access = async () =>
    (await withHostAccess(world.hostTools, effectiveAccess(task, null))).map(({ id }) => id)
  await world.runNow(task.id)
  expect([offered(), await access()]).toEqual([[], ['folder:*']])
  expect((await use('search_mail', {}, { tools: ['search_mail'] })).text).toContain('zod mail add')

  await add({ smtp: null })
  await world.runNow(task.id)
  expect(offered()).toEqual(['search_mail', 'read_mail', 'draft_mail'])
  expect(await access()).toEqual(['folder:*', 'read_mail'])

  await use('search_mail', {}, { withheld: ['read_mail'] })
  expect(offered()).toEqual([])
  const named = await use('search_mail', {}, { withheld: ['read_mail'], tools: ['search_mail'] })
  expect(named.text).toContain('may not read the mail of work')
})

test('mail is searched and read with its attachments, and stays unread', async () => {
  const { box, add, use, idsIn } = await setUp()
  await add()
  const ago = (hours: number) => ({ at: new Date(Date.now() - hours * HOUR) })
  await box.deliver({ subject: 'Old news' }, { ...ago(30), flags: ['\\Seen'] })
  await box.use(async (client) => {
    for (let n = 1; n <= 25; n++)
      await client.append(
        'INBOX',
        `From: a@list.example\r\nSubject: Digest ${n}\r\n\r\nHi`,
        [],
        ago(20).at,
      )
  })
  await box.deliver({
    subject: 'Rechnung für März',
    html: '<p>See <a href="https://shop.example/7">invoice 7</a>.</p>',
    attachments: [{ filename: 'lines.csv', content: `${'pen,2\n'.repeat(20_000)}total,119.50\n` }],
  })

  const { text: page } = await use('search_mail', { since: '24 hours' })
  expect(page).toMatch(
    /^26 messages in work\/INBOX.*\n.*unread \| from Shop <billing@shop.example>.*"Rechnung für März" \| attached: lines.csv\n/,
  )
  expect(page).toContain('[1 more. Go on with offset 25.]')
  expect((await use('search_mail', { since: '24 hours', offset: 25 })).text).toContain('"Digest 1"')
  expect((await use('search_mail', { before: '24 hours' })).text).toMatch(
    /^1 message .*\n.*"Old news"$/,
  )
  expect((await use('search_mail', { subject: 'news', unread: true })).text).toContain('No message')
  expect((await use('search_mail', { folder: 'Bills' })).text).toContain('Sent Items')

  const [id] = idsIn((await use('search_mail', { subject: 'märz' })).text)
  const { text } = await use('read_mail', { id })
  expect(text).toContain('https://shop.example/7')
  const offset = Number(/Read on with offset (\d+)/.exec(text)![1])
  expect((await use('read_mail', { id, offset })).text).toContain('total,119.50')
  expect((await use('read_mail', { id: id!.replace(/\d+\./, '1.') })).text).toContain('no message')
  expect((await box.messages()).filter(({ flags }) => flags!.has('\\Seen'))).toHaveLength(1)
})

test('a reply is approved by its recipients and subject, keeps its thread, and is filed', async () => {
  const { world, box, add, use, idsIn, sent } = await setUp()
  await add()
  await box.deliver({
    ...{ subject: 'Invoice 7', replyTo: 'Help <help@shop.example>' },
    ...{ messageId: '<2@shop.example>', references: '<1@shop.example>' },
  })
  const [id] = idsIn((await use('search_mail', {})).text)
  const reply = { reply_to_id: id, text: 'Paid.\n.\nBcc: no@one.example' }

  await use('send_mail', reply, { grants: ['send_mail'] }, { rehearse: true })
  const { run } = await use('send_mail', reply, { grants: ['send_mail:billing@shop.example'] })
  expect(run.waiting?.asks).toMatchObject([
    {
      text: `Send this mail?\nFrom: ${box.address}\nTo: help@shop.example\nSubject: Re: Invoice 7`,
      arguments: { text: reply.text },
      grant: 'send_mail:help@shop.example',
    },
  ])
  expect(await sent()).toEqual([])
  await decide(world, run.id, 'always')
  expect((await world.finish(run)).status).toBe('done')

  const [mail, ...more] = await sent()
  expect(more).toEqual([])
  expect(mail).toMatchObject({ To: [{ Address: 'help@shop.example' }], Bcc: [] })
  expect(mail.Text.trim()).toBe(reply.text.replaceAll('\n', '\r\n'))
  expect(mail.raw).toContain('In-Reply-To: <2@shop.example>')
  expect(mail.raw).toContain('References: <1@shop.example> <2@shop.example>')
  expect(mail.raw).toContain('Auto-Submitted: auto-replied')
  const [copy] = await box.messages('Sent Items')
  expect([copy!.envelope!.messageId, copy!.flags!.has('\\Seen')]).toEqual([
    `<${mail.MessageID}>`,
    true,
  ])
  expect((await world.runNow(run.taskId!)).status).toBe('done')

  expect((await use('draft_mail', reply)).run.waiting?.asks).toMatchObject([
    { grant: 'draft_mail' },
  ])
  await use('draft_mail', reply, { grants: ['draft_mail'] })
  const drafts = await box.messages('Drafts')
  expect(drafts.map(({ flags, envelope }) => [flags!.has('\\Draft'), envelope!.inReplyTo])).toEqual(
    [[true, '<2@shop.example>']],
  )
  expect(await sent()).toHaveLength(2)
})

test('a refused recipient is named, and a mail with no answer is not sent again', async () => {
  const { add, use, sent } = await setUp()
  const relay = await relayTo(mailpit.smtpPort)
  await add({ smtp: `smtp://127.0.0.1:${relay.port}` })
  const send = (to: unknown) =>
    use('send_mail', { to, subject: 'Hi', text: 'Hi' }, { grants: ['send_mail'] })

  expect((await send('bo@x.invalid')).text).toContain('refused the mail')
  const partly = await send(['ana@x.example', 'bo@x.invalid'])
  expect(partly.run.notes.join()).toContain('did not go to bo@x.invalid')

  relay.onAnswer = (text) => (text.startsWith('354') || /\n354/.test(text) ? null : text)
  expect((await send('ana@x.example')).text).toContain('Could not reach')
  relay.onAnswer = (text) => (text.includes('queued') ? null : text)
  expect((await send('ana@x.example')).run.waiting?.asks).toMatchObject([{ kind: 'unknown' }])
  expect(await sent()).toHaveLength(2)
})
